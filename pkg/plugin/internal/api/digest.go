package api

import (
	"encoding/hex"
	"hash/fnv"
	"slices"
	"strings"
)

// digestsVariable holds Digests among the variables of a Cluster that was saved at revision 2.
const digestsVariable = "kubectl-vks/digests"

// Digests is what a snapshot of revision 2 has in place of Leaves: for each variable that it
// does not keep whole, a hash of each value, and nothing that tells which value is which.
type Digests map[string][]string

// undigested are the variables that have no Digests.
var undigested = []string{
	"vmClass", "storageClass", "volumes", "nodePoolVolumes", "controlPlaneVolumes", "nodePoolLabels", "nodePoolTaints", "node", "TKR_DATA",
}

// CompareTrimmed compares a leaf of a manifest with a Cluster that was saved without Leaves.
// The stored leaf is zero if the snapshot does not have it.
func (l Leaf) CompareTrimmed(stored Leaf, digests Digests) Comparison {
	value, _, inVariable := splitVariable(l.path)
	switch {
	case inVariable && digests != nil && !slices.Contains(undigested, value.Parent().LastToken()):
		return digests.compare(l)
	// Some annotations are kept without their values.
	case stored.path == "", stored.value == "" && l.value != "":
		return NotComparable
	}
	return l.Compare(stored)
}

func (d Digests) compare(leaf Leaf) Comparison {
	value, rest, _ := splitVariable(leaf.path)
	if rest.LastToken() == lengthToken {
		rest = rest.Parent()
	}
	// These hashes leave out empty values, all that is named like a secret, and all before an at sign.
	text := leaf.value[strings.LastIndexByte(leaf.value, '@')+1:]
	if hasSecretWord(string(rest)) {
		text = ""
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(strings.ToLower(string(rest)) + "=" + text)) // it never fails

	switch {
	case leaf.value == "":
		return NotComparable
	case !slices.Contains(d[value.Parent().LastToken()], hex.EncodeToString(hash.Sum(nil))):
		return Different
	case text != leaf.value:
		return NotComparable
	}
	return Same
}

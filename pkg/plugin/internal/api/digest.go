package api

import (
	"bytes"
	"encoding/hex"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// digestsVariable holds Digests among a saved cluster's variables.
const digestsVariable = "kubectl-vks/digests"

// Digests has, for each variable, a short hash of each value within it. They show that
// a manifest would change a variable, though the variable itself is not kept.
type Digests map[string][]string

// Within reports whether a variable has all the values of another's. Admission may have added more.
func (d Digests) Within(other Digests, name string) bool {
	return !slices.ContainsFunc(d[name], func(digest string) bool { return !slices.Contains(other[name], digest) })
}

var secretWords = []string{"password", "token", "secret", "credential", "privatekey"}

// digest leaves out what is named like a secret, and a URL's credentials, as a guess could be tried against a hash.
func digest(value jsontext.Value) []string {
	var digests []string
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), Lenient)
	for {
		_, length := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			return digests
		}
		var text string
		switch parent, n := dec.StackIndex(dec.StackDepth()); {
		case token.Kind() == ']':
			text = strconv.FormatInt(length, 10)
		case token.Kind() == '{', token.Kind() == '[', token.Kind() == '}', token.Kind() == 'n', parent == '{' && n%2 == 1:
			continue
		default:
			text = token.String()
		}
		// A server drops empty values, and fills them with defaults.
		if text == "" || (token.Kind() == ']' && length == 0) {
			continue
		}
		path := strings.ToLower(string(dec.StackPointer()))
		if slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(path, word) }) {
			text = ""
		}
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(path + "=" + text[strings.LastIndexByte(text, '@')+1:])) // it never fails
		digests = append(digests, hex.EncodeToString(hash.Sum(nil)))
	}
}

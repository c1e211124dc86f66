package input

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Gap is why an input is not known, in whole or in part.
type Gap struct {
	Reason string
	// Kinds are those that were not read, in Namespace or else across namespaces.
	Kinds     []*api.Kind
	Namespace string
	// Cluster is the one for which they were wanted, if any. Inside is true if they are within it.
	Cluster types.NamespacedName
	Inside  bool
	// Detail is what the server, the decoder or the reader of the files said.
	Detail  string
	Objects []api.Ref
	// Login is the command that logs in to a workload cluster that was not reached.
	Login string
	// Added is true if the first release did not read any of this.
	Added bool
}

// The reasons of a Gap, besides the snapshot's states and why a workload cluster was not reached.
const (
	NoWorkload      = "NoWorkload"
	Malformed       = "MalformedObject"
	NotFound        = "NotFound"
	NoVersion       = "NoVersion"
	NoReleases      = "NoReleases"
	NoManagedFields = "NoManagedFields"
	LegacyRelease   = "LegacyRelease"
	// AddonFramework is the ClusterBootstrap of a cluster whose add-ons have all left it.
	AddonFramework = "AddonFramework"
	// OlderRevision is a snapshot from before a field was kept.
	OlderRevision = "OlderRevision"
	// NotNeeded is an input that follows another, which gave no reason to read it.
	NotNeeded = "NotNeeded"
	// Undeclared is a bug: something read an input that it did not declare.
	Undeclared = "UndeclaredInput"
)

// Effect is what a Gap does to whatever rests on it.
type Effect int

// The effects, the mildest first.
const (
	// Absent means that there is known to be nothing to read.
	Absent Effect = iota
	// LeftOut is never a pass, and makes a report partial. It does not change the verdict.
	LeftOut
	// Assumed is a warning.
	Assumed
	// Unknown rules out the verdict ready.
	Unknown
)

// Effect is the one policy on which gaps may be ignored.
func (g *Gap) Effect() Effect {
	switch g.Reason {
	case string(snapshot.NotServed), LegacyRelease, AddonFramework, NotNeeded:
		return Absent
	case NoWorkload, OlderRevision:
		return LeftOut
	case string(snapshot.Missing), string(snapshot.Forbidden), string(snapshot.AssumedEmpty):
		// What worked with the first release must go on working.
		if g.Added {
			return LeftOut
		}
		if g.Reason == string(snapshot.AssumedEmpty) {
			return Assumed
		}
	}
	return Unknown
}

// Gaps is a list of gaps, in the order in which they were met.
type Gaps []*Gap

// First returns the first gap of an effect, or nil.
func (gaps Gaps) First(effect Effect) *Gap {
	for _, g := range gaps {
		if g.Effect() == effect {
			return g
		}
	}
	return nil
}

// Unread reports whether a better login or dump would close the gap, unlike one in the objects themselves.
func (g *Gap) Unread() bool {
	return g.Effect() == Unknown && g.Reason != NotFound && g.Reason != NoVersion && g.Reason != NoReleases
}

// Has reports whether any of the gaps has a reason.
func (gaps Gaps) Has(reason string) bool {
	return slices.ContainsFunc(gaps, func(g *Gap) bool { return g.Reason == reason })
}

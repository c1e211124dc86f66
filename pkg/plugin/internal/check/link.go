package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// identify gives each result an id from what it is about, and not from its wording.
func identify(supervisor string, all []outcome, findingsOnly bool) {
	taken := map[string]bool{}
	for i := range all {
		o := &all[i]
		if findingsOnly && !o.Status.IsFinding() {
			continue
		}
		parts := []string{supervisor, o.Namespace, o.Cluster, o.Check, o.Reason, o.finding.Key}
		if len(o.Objects) > 0 {
			parts = append(parts, o.Objects[0].String())
		}
		for o.ID == "" || taken[o.ID] {
			sum := sha256.Sum256([]byte(strings.Join(append(parts, o.ID), "\x00")))
			o.ID = hex.EncodeToString(sum[:8])
		}
		taken[o.ID] = true
	}
}

// mayFollowFrom reports whether a finding is of one of o's Causes, and about the same thing.
func (o outcome) mayFollowFrom(cause outcome) bool {
	if !slices.Contains(o.finding.Causes, cause.Check) {
		return false
	}
	// A cause in the cluster as a whole may explain any part, and any part a symptom of the whole.
	clusterWide := (len(cause.parts()) == 0 && cause.finding.Symptom == 0) || (len(o.parts()) == 0 && o.finding.Symptom == Stuck)
	return cause.stage == NewNode || clusterWide || slices.ContainsFunc(o.finding.Objects, cause.covers)
}

// parts are the objects that a finding is about. It has none if it is about the cluster as a whole.
func (o outcome) parts() []api.Ref {
	return lists.Filter(slices.Concat(o.finding.Objects, o.finding.Covers), func(obj api.Ref) bool {
		return obj.Kind != api.Clusters.Name && obj.Kind != api.TKCs.Name
	})
}

// promoteSuspects makes blockers of the warnings that explain a step which is stuck.
func promoteSuspects(all []outcome) {
	for _, stuck := range lists.Filter(all, func(o outcome) bool { return o.finding.Symptom == Stuck && o.Lasting() }) {
		for i := range all {
			if stuck.mayFollowFrom(all[i]) {
				all[i].promote()
			}
		}
	}
}

func (o *outcome) promote() {
	if o.finding.Suspect && o.Status == Warning {
		o.Status = Blocker
	}
}

// linkCauses links each blocker to those that explain it.
func linkCauses(all []outcome) {
	blockers := lists.Filter(all, func(o outcome) bool { return o.Status == Blocker })
	for i := range all {
		o := &all[i]
		if o.Status != Blocker || o.finding.Causes == nil {
			continue
		}
		if o.excusedBy(all) {
			continue
		}
		causes := lists.Filter(blockers, o.mayFollowFrom)
		for _, cause := range causes {
			o.CausedBy = append(o.CausedBy, cause.ID)
		}
		// What may clear by itself does not explain what will not.
		o.deferTo(lists.Filter(causes, func(cause outcome) bool { return !cause.Transient || o.Transient }))
	}
}

// excusedBy makes a warning of a blocker that a check which knows more says the rollout gets past.
func (o *outcome) excusedBy(all []outcome) bool {
	i := slices.IndexFunc(all, func(other outcome) bool {
		return other.finding.Excuses && other.Objects[0] == o.Objects[0] && slices.Contains(o.finding.Causes, other.Check)
	})
	if i >= 0 {
		o.Status, o.Transient, o.CausedBy = Warning, false, []string{all[i].ID}
	}
	return i >= 0
}

func (o outcome) covers(obj api.Ref) bool {
	return slices.Contains(o.finding.Objects, obj) || slices.Contains(o.finding.Covers, obj)
}

// deferTo keeps one cause from being reported twice, if the causes leave nothing unexplained.
func (o *outcome) deferTo(causes []outcome) {
	unexplained := func(part api.Ref) bool {
		return !slices.ContainsFunc(causes, func(cause outcome) bool { return cause.covers(part) })
	}
	if len(causes) == 0 || o.finding.Stands || slices.ContainsFunc(o.finding.Parts, unexplained) {
		return
	}
	cause := causes[0]
	shared := o.finding.Objects[max(slices.IndexFunc(o.finding.Objects, cause.covers), 0)]
	o.Status, o.Reason, o.Transient = report.Skipped, "ReportedElsewhere", false
	o.Message = plain.Line(fmt.Sprintf("What holds %s is reported by %s.", shared, cause.Check))
	o.Remedy, o.Command = "See the finding of "+cause.Check+".", cause.Command
}

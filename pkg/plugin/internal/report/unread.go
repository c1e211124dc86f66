package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// NewerInput is the reason of a result that rests on something which older snapshots, dumps and roles lack.
const NewerInput = "NewerInput"

// Unread words a gap: what is not known, and how to get it.
func Unread(inv *input.Index, g *input.Gap) Result {
	w := gapWords{g, inv}
	r := Result{Status: Unknown, Reason: g.Reason, Objects: g.Objects}
	r.Message, r.Remedy, r.Command = w.explain()
	switch g.Effect() {
	case input.Absent:
		return Result{Status: Skipped, Reason: g.Reason, Message: r.Message}
	case input.LeftOut:
		if g.Reason == input.NoWorkload {
			return Result{Status: Skipped, Reason: g.Reason, Message: r.Message}
		}
		r.Status, r.Reason = Skipped, NewerInput
	case input.Assumed:
		r.Status = Warning
	case input.Unknown:
		if g.Reason == input.NoManagedFields {
			r.Reason = string(snapshot.Missing)
		}
	}
	return r
}

// UnreadError words a gap as the reason that a command cannot go on.
func UnreadError(inv *input.Index, g *input.Gap) error {
	r := Unread(inv, g)
	text := strings.TrimSpace(r.Message + " " + r.Remedy)
	if r.Command != "" {
		text += "\n  " + r.Command
	}
	return errors.New(text)
}

// GapOf is the gap of a list that failed.
func GapOf(r snapshot.Reading) *input.Gap {
	return &input.Gap{Reason: string(r.State), Kinds: []*api.Kind{api.KindNamed(r.Kind)}, Namespace: r.Namespace, Detail: r.Message}
}

type gapWords struct {
	*input.Gap
	inv *input.Index
}

func (w gapWords) explain() (message, remedy, command string) {
	switch {
	case w.Reason == input.NoWorkload:
		return "Left out by --no-workload.", "", ""
	case w.Inside && w.Kinds == nil:
		return w.unreached()
	}
	switch w.Reason {
	case input.LegacyRelease:
		return "The cluster runs a legacy release, which has no packages.", "", ""
	case input.AddonFramework:
		return "The cluster's add-ons are the add-on framework's, so it uses no ClusterBootstrap.", "", ""
	case input.NotNeeded:
		return "It does not apply to the cluster.", "", ""
	case input.Undeclared:
		return "The check read " + w.Detail + " without declaring it.", "Report this as a bug in kubectl-vks.", ""
	case string(snapshot.NotServed):
		return w.notServed(), "", ""
	case input.NoReleases:
		return w.notServed(), "Check that --context names a Supervisor on which VKS is installed.", ""
	case input.Malformed:
		return fmt.Sprintf("%s cannot be read: %s.", w.Objects[0], w.Detail),
			"Correct the object. If it comes from a file, dump it again.", ""
	case input.NoVersion:
		return fmt.Sprintf("The %s names no release or version that can be read.", w.Objects[0].Kind),
			"Check that it is a VKS cluster, and that the object is whole.", w.to().On("get", w.Objects[0], "-o", "yaml")
	case input.NotFound:
		return w.notFound()
	case input.NoManagedFields:
		w.Gap = &input.Gap{Kinds: []*api.Kind{api.Clusters, api.ControlPlanes}, Namespace: w.Namespace}
		return "The files have no managedFields, which kubectl get hides by default.",
			"Dump the objects again with --show-managed-fields.", w.dump()
	case input.OlderRevision:
		return "The snapshot is from a version that kept less of each " + w.names() + ".", "Take a new snapshot.", w.snapshot()
	case string(snapshot.AssumedEmpty):
		return "The files have no " + w.names() + ", and a cluster cannot be upgraded without any.",
			"Add what this prints to the files. If it prints nothing, that must be fixed first.", w.dump()
	case string(snapshot.Missing):
		return w.missing()
	}
	return w.failed()
}

func (w gapWords) to() command.Destination {
	if w.Inside {
		return w.inv.Inside(w.Cluster)
	}
	return w.inv.Destination
}

func (w gapWords) names() string {
	names := make([]string, len(w.Kinds))
	for i, kind := range w.Kinds {
		names[i] = kind.Name
	}
	return strings.Join(names, " or ")
}

func (w gapWords) notServed() string {
	return "This Supervisor does not serve " + w.Kinds[0].Name + "."
}

func (w gapWords) notFound() (message, remedy, command string) {
	if w.Inside {
		return fmt.Sprintf("%s was not found, though objects in it were.", w.Objects[0]), "Read the cluster again.", w.dump()
	}
	return "The Supervisor has no " + w.names() + " for this cluster.",
		"If the cluster is still being created, wait for that to finish.", w.to().On("describe", w.Objects[0])
}

const withoutWorkload = " To go without these checks, add --no-workload."

func (w gapWords) unreached() (message, remedy, command string) {
	// A snapshot gives the very report of the run that took it.
	if w.inv.Source != snapshot.Dump {
		return cmp.Or(w.Detail, "The snapshot holds nothing from inside the cluster."),
			"Log in to the cluster, or name its context with --workload-context, and read it again." + withoutWorkload, w.Login
	}
	w.Gap = &input.Gap{Kinds: input.WorkloadKinds(), Cluster: w.Cluster, Inside: true, Detail: w.Detail}
	return cmp.Or(w.Detail, "The files hold nothing from inside the cluster."),
		"Save what this prints in workload/NAMESPACE/CLUSTER/ of a directory for -f." + withoutWorkload, w.dump()
}

func (w gapWords) missing() (message, remedy, command string) {
	if w.inv.Source != snapshot.Dump {
		return "The snapshot has no " + w.names() + " for it.", "Take a new snapshot that covers it.", w.snapshot()
	}
	if w.Kinds[0] == api.DeprecatedAPIs {
		return "The files lack the API server's metrics.", "Save what this prints as metrics.txt in the cluster's directory.",
			w.to().Kubectl("get", "--raw", "/metrics")
	}
	remedy = "Add what this prints to the files."
	if w.Detail == "" && !w.inv.AssumeComplete && !w.Kinds[0].Essential {
		remedy += " If there are no such objects, pass --assume-complete."
	}
	if other := w.Kinds[0].Alternative(); slices.Contains(w.Kinds, other) {
		remedy += " A Supervisor without that kind has " + other.FullName() + "."
	}
	return cmp.Or(w.Detail, "The files have no "+w.names()+" for it."), remedy, w.dump()
}

// dump is the command that prints the gap's kinds.
func (w gapWords) dump() string {
	var resources, scope []string
	for i, kind := range w.Kinds {
		// kubectl would refuse the whole command over a kind that is not served.
		if !slices.Contains(w.Kinds[:i], kind.Alternative()) {
			resources = append(resources, kind.FullName())
		}
		if !kind.ClusterScoped {
			scope = w.scope(kind)
		}
	}
	args := slices.Concat([]string{"get", strings.Join(resources, ",")}, scope, []string{"-o", "yaml"})
	if slices.Contains(w.Kinds, api.ControlPlanes) || (w.Inside && slices.Contains(w.Kinds, api.Nodes)) {
		args = append(args, "--show-managed-fields")
	}
	return w.to().Kubectl(args...)
}

func (w gapWords) scope(kind *api.Kind) []string {
	switch {
	case kind.ClusterScoped:
		return nil
	case w.Namespace == "":
		return []string{"-A"}
	}
	return []string{"-n", w.Namespace}
}

func (w gapWords) snapshot() string {
	if w.Cluster.Name == "" {
		return w.inv.Destination.VKS("snapshot", "-A", "--supervisor", "--output-dir", "new-snapshot")
	}
	return w.inv.Destination.VKS("snapshot", w.Cluster.Name, "--output-dir", "new-snapshot", "-n", w.Cluster.Namespace)
}

// failed words a list that failed.
func (w gapWords) failed() (message, remedy, command string) {
	kind := w.Kinds[0]
	what := "list " + kind.FullName()
	check, try := []string{"auth", "can-i", "list", kind.FullName()}, []string{"get", kind.FullName()}
	if kind == api.DeprecatedAPIs {
		what, check, try = "read /metrics", []string{"auth", "can-i", "get", "/metrics"}, []string{"get", "--raw", "/metrics"}
	}
	switch {
	case w.Inside:
		what += " inside the cluster"
	case w.Namespace != "":
		what += " in namespace " + w.Namespace
	case !kind.ClusterScoped:
		what += " across namespaces"
	}
	again := map[snapshot.Source]string{snapshot.Dump: " Then dump it again."}[w.inv.Source]
	switch w.Reason {
	case string(snapshot.Forbidden):
		return "This login may not " + what + ".",
			"Use a login with that right. kubectl vks checks --rbac prints the roles to ask for." + again,
			w.to().Kubectl(append(check, w.scope(kind)...)...)
	case string(snapshot.Expired):
		return "Could not " + what + ": the login has expired.", "Log in again." + again, ""
	}
	message = fmt.Sprintf("Could not %s: %s.", what, strings.TrimSuffix(w.Detail, "."))
	if w.inv.Source == snapshot.Dump {
		return message, "Upgrade kubectl-vks, or dump the kind at a version that this one knows.",
			w.to().Kubectl(slices.Concat([]string{"get", kind.Versioned(kind.Versions[0])}, w.scope(kind), []string{"-o", "yaml"})...)
	}
	return message, "Read the cluster again once the API answers.", w.to().Kubectl(append(try, w.scope(kind)...)...)
}

// NewerInputs words, for a report's leftOut, what older snapshots, dumps and roles lacked.
func NewerInputs(inv *input.Index, gaps input.Gaps) []string {
	var outside, inside []string
	for _, g := range gaps {
		for _, kind := range g.Kinds {
			if g.Inside {
				inside = append(inside, kind.FullName())
			} else {
				outside = append(outside, kind.FullName())
			}
		}
	}
	var notes []string
	for i, kinds := range [][]string{plain.Sorted(outside), plain.Sorted(inside)} {
		if len(kinds) == 0 {
			continue
		}
		what := plain.ListOf(kinds, len(kinds)) + []string{" on the Supervisor", " inside workload clusters"}[i]
		notes = append(notes, map[snapshot.Source]string{
			snapshot.Live:  "this login may not list " + what + " (apply the roles of kubectl vks checks --rbac)",
			snapshot.Saved: "the snapshot lacks some or all of " + what + " (take a new one, with the roles of kubectl vks checks --rbac)",
			snapshot.Dump:  "the files lack " + what + " (add them, with kubectl get -A -o yaml)",
		}[inv.Source])
	}
	return notes
}

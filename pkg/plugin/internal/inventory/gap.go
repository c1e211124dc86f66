package inventory

import (
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Gap is why an Input is not in the model, and how to get it.
type Gap struct {
	Reason, Message, Remedy, Command string
	Objects                          []api.Ref
}

// The reasons of a Gap, besides the snapshot's states.
const (
	NoWorkload = "NoWorkload"
	Malformed  = "MalformedObject"
	NotFound   = "NotFound"
	noVersion  = "NoVersion"
)

// NotServed reports whether the input does not exist on this Supervisor.
func (g *Gap) NotServed() bool { return g != nil && g.Reason == string(snapshot.NotServed) }

// LeftOut reports whether --no-workload left the input out.
func (g *Gap) LeftOut() bool { return g != nil && g.Reason == NoWorkload }

// Unread reports whether there is something that a better run would have read.
func (g *Gap) Unread() bool {
	return g != nil && !g.NotServed() && !g.LeftOut() && g.Reason != NotFound && g.Reason != noVersion
}

// Gap returns why an input is not known for a cluster, or nil if it is. For the
// Supervisor's own inputs, c is nil.
func (inv *Inventory) Gap(in *Input, c *Cluster) *Gap {
	switch {
	case in.Source == InsideCluster:
		return inv.workloadGap(in, c)
	case in.Source == WholeSupervisor:
		return inv.supervisorGap(in)
	case in == DesiredRelease:
		return inv.desiredGap(c)
	}
	namespaces := []string{c.Namespace}
	if in.namespaces != nil {
		namespaces = in.namespaces(c)
	}
	for _, namespace := range namespaces {
		if g := inv.readingGap(in, inv.set, namespace, nil); g != nil {
			return g
		}
	}
	if g := inv.damageGap(in, inv.set, func(h *api.Header) bool {
		if owner := inv.ClusterOf(h); owner != nil && BelongsToCluster(api.KindNamed(h.Kind)) {
			return owner == c
		}
		return h.Namespace == "" || slices.Contains(namespaces, h.Namespace)
	}); g != nil {
		return g
	}
	switch {
	case in.lacking != nil && in.lacking(c) && inv.handMade():
		return inv.missing(in.Kinds, c.Namespace, nil)
	case in.lacking != nil && in.lacking(c):
		return &Gap{
			Reason: NotFound, Objects: []api.Ref{c.Object.Ref()},
			Message: fmt.Sprintf("The Supervisor has no %s for this cluster.", in.Kinds[0].Name),
			Remedy:  "If the cluster is still being created, wait for that to finish.",
			Command: inv.Destination.Kubectl("describe", c.Resource(), c.Name, "-n", c.Namespace),
		}
	case in == Ownership && inv.set.OwnershipHidden:
		g := inv.missing(kinds(api.Clusters, api.ControlPlanes), c.Namespace, nil)
		g.Message = "The files have no managedFields, which kubectl get hides by default."
		g.Remedy = "Dump the objects again with --show-managed-fields."
		return g
	}
	return nil
}

func (inv *Inventory) handMade() bool { return inv.FromFiles && inv.Scope == nil }

func (inv *Inventory) desiredGap(c *Cluster) *Gap {
	if g := inv.damageGap(DesiredRelease, inv.set, func(h *api.Header) bool { return inv.ClusterOf(h) == c }); g != nil {
		return g
	}
	// A Cluster follows its TanzuKubernetesCluster, so a dump may do without the latter.
	if c.TKC && c.tkc == nil && (!inv.handMade() || c.Desired.IsZero()) {
		if g := inv.readingGap(&Input{Kinds: kinds(api.TKCs)}, inv.set, c.Namespace, nil); g != nil && !g.NotServed() {
			return g
		}
	}
	if c.Desired.IsZero() {
		return &Gap{
			Reason: noVersion, Objects: []api.Ref{c.Object.Ref()},
			Message: fmt.Sprintf("The %s names no release or version that can be read.", c.Object.Kind),
			Remedy:  "Check that it is a VKS cluster, and that the object is whole.",
			Command: inv.Destination.Kubectl("get", c.Resource(), c.Name, "-n", c.Namespace, "-o", "yaml"),
		}
	}
	return nil
}

func (inv *Inventory) supervisorGap(in *Input) *Gap {
	// A hand-made dump cannot show that it covers every namespace: it is taken
	// to, once it has the kind.
	dumped := inv.handMade() && slices.ContainsFunc(inv.set.Readings, func(r snapshot.Reading) bool {
		return r.State == snapshot.Read && slices.Contains(in.Kinds, api.KindNamed(r.Kind)) &&
			(in.namespaces == nil || slices.Contains(in.namespaces(nil), r.Namespace))
	})
	if g := inv.readingGap(in, inv.set, "", nil); g != nil && !dumped {
		return g
	}
	return inv.damageGap(in, inv.set, func(*api.Header) bool { return true })
}

func (inv *Inventory) workloadGap(in *Input, c *Cluster) *Gap {
	w := c.Workload.source
	switch {
	case inv.NoWorkload:
		return &Gap{Reason: NoWorkload, Message: "Left out by --no-workload."}
	case w.Unreached != nil:
		return &Gap{
			Reason: w.Unreached.Reason, Message: w.Unreached.Message, Command: w.Unreached.Command,
			Remedy: "Log in to the cluster, or name its context with --workload-context. To go without these checks, add --no-workload.",
		}
	case w.Set == nil:
		return &Gap{
			Reason:  string(snapshot.Missing),
			Message: "The files hold nothing from inside the cluster.",
			Remedy:  "Save what this prints in workload/NAMESPACE/CLUSTER/ of a directory for -f. To go without these checks, add --no-workload.",
			Command: inv.missing(workloadKinds, "", c).Command,
		}
	}
	if g := inv.readingGap(in, w.Set, "", c); g != nil {
		return g
	}
	return inv.damageGap(in, w.Set, func(*api.Header) bool { return true })
}

var workloadKinds = slices.Concat(Namespaces.Kinds, Pods.Kinds, Controllers.Kinds, Budgets.Kinds, Webhooks.Kinds, Endpoints.Kinds)

// readingGap judges the readings of an input's kinds. inside is the cluster
// that set was read from, or nil for the Supervisor.
func (inv *Inventory) readingGap(in *Input, set *snapshot.Set, namespace string, inside *Cluster) *Gap {
	var missing []*api.Kind
	read := false
	for _, kind := range in.Kinds {
		switch r := set.Reading(kind, namespace); r.State {
		case snapshot.Read:
			read = true
		case snapshot.NotServed:
		case snapshot.Missing:
			missing = append(missing, kind)
		default:
			if kind.ClusterScoped {
				return inv.Failure(r, "", inside)
			}
			return inv.Failure(r, namespace, inside)
		}
	}
	excused := inv.handMade() && (in.supplement || in.alternatives && read)
	switch {
	case len(missing) > 1 && !excused && in.alternatives:
		// kubectl would refuse the whole command over a kind that is not served.
		g := inv.missing(missing[:1], namespace, inside)
		g.Remedy += " A Supervisor without that kind has " + missing[1].FullName() + "."
		return g
	case len(missing) > 0 && !excused:
		return inv.missing(missing, namespace, inside)
	case !read && len(missing) == 0:
		return &Gap{Reason: string(snapshot.NotServed), Message: fmt.Sprintf("This Supervisor does not serve %s.", in.Kinds[0].Name)}
	}
	return nil
}

// Failure words a list that failed, in a namespace or across them.
func (inv *Inventory) Failure(r snapshot.Reading, namespace string, inside *Cluster) *Gap {
	kind := api.KindNamed(r.Kind)
	what, scope := "list "+kind.FullName(), scopeFlags(kind, namespace)
	check := []string{"auth", "can-i", "list", kind.FullName()}
	try := []string{"get", kind.FullName()}
	if kind == api.DeprecatedAPIs {
		what, check, try = "read /metrics", []string{"auth", "can-i", "get", "/metrics"}, []string{"get", "--raw", "/metrics"}
	}
	switch {
	case inside != nil:
		what += " inside the cluster"
	case namespace != "":
		what += " in namespace " + namespace
	case !kind.ClusterScoped:
		what += " across namespaces"
	}
	to := inv.destination(inside)
	g := &Gap{Reason: string(r.State)}
	switch r.State {
	case snapshot.Forbidden:
		g.Message, g.Command = fmt.Sprintf("This login may not %s.", what), to.Kubectl(append(check, scope...)...)
		g.Remedy = "Use a login with that right. kubectl vks checks --rbac prints the roles to ask for."
	case snapshot.Expired:
		g.Message, g.Remedy = fmt.Sprintf("Could not %s: the login has expired.", what), "Log in again."
	default:
		g.Message, g.Command = fmt.Sprintf("Could not %s: %s.", what, strings.TrimSuffix(r.Message, ".")), to.Kubectl(append(try, scope...)...)
		g.Remedy = "Run this again once the API answers."
	}
	return g
}

func (inv *Inventory) missing(absent []*api.Kind, namespace string, inside *Cluster) *Gap {
	var names, resources []string
	scope := []string{}
	for _, kind := range absent {
		names, resources = append(names, kind.Name), append(resources, kind.FullName())
		if !kind.ClusterScoped {
			scope = scopeFlags(kind, namespace)
		}
	}
	args := slices.Concat([]string{"get", strings.Join(resources, ",")}, scope, []string{"-o", "yaml"})
	if slices.Contains(absent, api.ControlPlanes) {
		args = append(args, "--show-managed-fields")
	}
	g := &Gap{
		Reason:  string(snapshot.Missing),
		Message: fmt.Sprintf("The files have no %s for it.", strings.Join(names, " or ")),
		Remedy:  "Add what this prints to the files. If there are no such objects, pass --assume-complete.",
	}
	if absent[0] == api.DeprecatedAPIs {
		args = []string{"get", "--raw", "/metrics"}
		g.Message, g.Remedy = "The files lack the API server's metrics.", "Save what this prints as metrics.txt in the cluster's directory."
	}
	g.Command = inv.destination(inside).Kubectl(args...)
	return g
}

func scopeFlags(kind *api.Kind, namespace string) []string {
	switch {
	case kind.ClusterScoped:
		return nil
	case namespace == "":
		return []string{"-A"}
	}
	return []string{"-n", namespace}
}

func (inv *Inventory) damageGap(in *Input, set *snapshot.Set, concerns func(*api.Header) bool) *Gap {
	for _, d := range set.Damaged {
		if slices.Contains(in.Kinds, api.KindNamed(d.Object.Kind)) && concerns(d.Object) {
			return &Gap{
				Reason: Malformed, Objects: []api.Ref{d.Object.Ref()},
				Message: fmt.Sprintf("%s cannot be read: %s.", d.Object.Ref(), d.Problem),
				Remedy:  "Correct the object. If it comes from a file, dump it again.",
			}
		}
	}
	return nil
}

func (inv *Inventory) destination(inside *Cluster) command.Destination {
	if inside == nil {
		return inv.Destination
	}
	return inv.Inside(inside)
}

// Inside is the destination of a command for a workload cluster. When no context
// was used, it is the one that logging in would make: a command with none
// would act on whichever cluster is current.
func (inv *Inventory) Inside(c *Cluster) command.Destination {
	d := command.Destination{Kubeconfig: inv.Destination.Kubeconfig, Context: c.Workload.Context}
	if d.Context == "" {
		d.Context = c.Name
	}
	return d
}

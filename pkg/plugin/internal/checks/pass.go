package checks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/report"
)

// gracePeriod is how long a state that a healthy rollout passes through is taken
// to be just that.
const gracePeriod = 15 * time.Minute

// Finding is what a check has to say. Keep the cluster's name out of Message and
// Remedy, so that a fleet's report can say once what repeats.
type Finding struct {
	Status    report.Status
	Reason    string
	Message   string
	Transient bool
	Objects   []api.Ref
	Remedy    string
	Command   string
	// ManagedBy names the tool, if any, that would undo the remedy.
	ManagedBy string
	// Causes are checks that know the root cause. If one of them blocks on any of
	// the same Objects, this finding only points to it.
	Causes []*Check
}

// The statuses of a Finding.
const (
	blocker = report.Blocker
	warning = report.Warning
	unknown = report.Unknown
)

func skip(reason, message string) []Finding {
	return []Finding{{Status: report.Skipped, Reason: reason, Message: message}}
}

func unread(g *inventory.Gap) []Finding {
	if g.NotServed() || g.LeftOut() {
		return skip(g.Reason, g.Message)
	}
	return []Finding{{Status: unknown, Reason: g.Reason, Message: g.Message, Remedy: g.Remedy, Command: g.Command, Objects: g.Objects}}
}

func noTarget() []Finding { return skip("NoTarget", "There is no upgrade available to judge.") }

func noTopology(p *Pass) []Finding {
	if p.Cluster.HasTopology() || p.Gap(inventory.ClusterObject, p.Cluster) != nil {
		return nil
	}
	return skip("NoTopology", "No ClusterClass defines the cluster.")
}

// Pass is one run of one check.
type Pass struct {
	*inventory.Inventory
	*Options
	// Cluster is nil for a check of the Supervisor.
	Cluster *inventory.Cluster
	Target  inventory.Target

	gaps []*inventory.Gap
}

// Read reports whether an input is in the model. If it exists but is unread,
// the check can no longer pass.
func (p *Pass) Read(in *inventory.Input) bool {
	g := p.Gap(in, p.Cluster)
	if g != nil && !g.NotServed() {
		p.gaps = append(p.gaps, g)
	}
	return g == nil
}

// HasTarget reports whether there is a target. If that cannot be told, the check
// can no longer pass.
func (p *Pass) HasTarget() bool {
	if g := p.targetGap(); g != nil {
		p.gaps = append(p.gaps, g)
		return false
	}
	return !p.Target.Version.IsZero()
}

// targetGap is why the target is not known, or nil.
func (p *Pass) targetGap() *inventory.Gap {
	if g := p.Gap(inventory.DesiredRelease, p.Cluster); g != nil || !p.To.IsZero() || p.Cluster.Upgrading {
		return g
	}
	return p.releasesGap()
}

// releasesGap is never a reason to skip: without releases nothing can be said
// about an upgrade.
func (p *Pass) releasesGap() *inventory.Gap {
	g := p.Gap(inventory.Releases, p.Cluster)
	if g.NotServed() {
		g.Reason, g.Remedy = "NoReleases", "Check that --context names a Supervisor on which VKS is installed."
	}
	return g
}

// Age is the time from t to the moment that was read.
func (p *Pass) Age(t time.Time) time.Duration { return p.Time.Sub(t) }

// Recent reports whether a state that began at since may still pass by itself.
// For a state with no date, it goes by when the cluster last changed.
func (p *Pass) Recent(since time.Time) bool {
	if !since.IsZero() {
		return p.Age(since) <= gracePeriod
	}
	if pause := p.Cluster.Conditions.Get(clusterv1.PausedCondition); !pause.Since.IsZero() && p.Recent(pause.Since) {
		return true
	}
	return slices.ContainsFunc(p.Cluster.Machines, func(m *inventory.Machine) bool {
		return p.Age(cmp.Or(m.Deleted, m.Created)) <= gracePeriod
	})
}

// Kubectl returns a command for the Supervisor, in the cluster's namespace.
func (p *Pass) Kubectl(args ...string) string {
	return p.Destination.Kubectl(append(args, "-n", p.Cluster.Namespace)...)
}

// VKS returns one of this plugin's commands for the cluster.
func (p *Pass) VKS(args ...string) string {
	flags := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if flags < 0 {
		flags = len(args)
	}
	return p.Kubectl(slices.Concat([]string{"vks"}, args[:flags], []string{p.Cluster.Name}, args[flags:])...)
}

// On returns the command that applies a verb to an object on the Supervisor.
func (p *Pass) On(verb string, obj api.Ref, flags ...string) string {
	return p.Destination.Kubectl(objectArgs(verb, obj, flags)...)
}

// Within is On for an object inside the workload cluster.
func (p *Pass) Within(verb string, obj api.Ref, flags ...string) string {
	return p.Inside(p.Cluster).Kubectl(objectArgs(verb, obj, flags)...)
}

func objectArgs(verb string, obj api.Ref, flags []string) []string {
	args := append([]string{verb, api.KindNamed(obj.Kind).FullName(), obj.Name}, flags...)
	if obj.Namespace != "" {
		args = append(args, "-n", obj.Namespace)
	}
	return args
}

// SnapshotCommand returns the command that collects a support case.
func (p *Pass) SnapshotCommand() string {
	return p.VKS("snapshot", "--output-dir", p.Cluster.Name+"-snapshot")
}

func refsOf[T api.Object](objects []T) []api.Ref {
	refs := make([]api.Ref, len(objects))
	for i, obj := range objects {
		refs[i] = obj.Head().Ref()
	}
	return refs
}

func namesOf[T api.Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = obj.Head().Name
	}
	return names
}

// poolsBy groups the cluster's pools by a key, leaving out empty keys.
func poolsBy(c *inventory.Cluster, keys func(inventory.Pool) []string) (order []string, pools map[string][]string) {
	pools = map[string][]string{}
	for _, pool := range c.Pools {
		for _, key := range keys(pool) {
			if key == "" || slices.Contains(pools[key], pool.String()) {
				continue
			}
			if pools[key] == nil {
				order = append(order, key)
			}
			pools[key] = append(pools[key], pool.String())
		}
	}
	return order, pools
}

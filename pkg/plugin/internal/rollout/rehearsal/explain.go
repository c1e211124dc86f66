package rehearsal

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// Absence is a pod that does not come back, and why.
type Absence struct {
	// Pod has no name if it is a replica that is missing today.
	Pod *api.Pod
	// Workload is the object to change: its Deployment, ReplicaSet or StatefulSet, or else the pod.
	Workload *api.Header
	Cause    Cause
	// Why is a clause about the pod, such as "it has no controller to make another".
	Why string
	// Doubt is what may bring it back all the same.
	Doubt Doubt
}

// Cause is what keeps a pod from coming back.
type Cause int

// The causes. From NoNode on they are in the order of the filters, so that the
// greatest is of the node that came nearest to taking the pod.
const (
	NoController Cause = iota + 1
	MissingObject
	PodSecurity
	CreationFails
	NodeName
	LostLabel
	NoNode
	NodeSelector
	Taint
	VolumeAffinity
	NodeTooSmall
	Resources
	HostPort
	PodAffinity
	AntiAffinity
	Spread
)

// Refused reports whether the replacement is not even made.
func (c Cause) Refused() bool { return c < NodeName }

// explain says why a pod has no node at this moment of the play.
func (p *play) explain(pod *pod) Absence {
	a := p.admission(pod)
	a.Doubt = p.doubtAbout(pod)
	if p.refused[pod] {
		return a
	}
	// What rules out every node to come is the root, whatever else rules out those of the moment.
	nodes, filter := p.final[p.outlook], misfit
	if p.fitsAny(pod, nodes) {
		nodes, filter = p.open, p.filter
	}
	a.Cause = NoNode
	var nearest *node
	for _, n := range nodes {
		p.work++
		cause := filter(pod, n)
		if cause == Taint && hasTaint(n.Spec.Taints, controlPlaneTaint) && len(pod.selected.labels()) == 0 {
			continue // that is not why
		}
		if cause >= a.Cause {
			a.Cause, nearest = cause, n
		}
		if cause >= Resources && p.mayPreempt(pod, n) {
			a.Doubt = cmp.Or(a.Doubt, Preemption)
		}
	}
	a.Why = p.why(pod, a.Cause, nearest)
	if why := p.whyLabel(pod); why != "" && (a.Cause <= Taint || a.Cause == Spread) {
		a.Cause, a.Why = LostLabel, why
	}
	return a
}

var controlPlaneTaint = corev1.Taint{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}

func (s *nodeSet) labels() []string {
	if s == nil {
		return nil
	}
	return s.keys
}

func (p *play) why(pod *pod, cause Cause, n *node) string {
	switch cause {
	case NodeSelector:
		return fmt.Sprintf("no node that is left matches its node selector or affinity (%s)",
			cmp.Or(plain.List(plain.Sorted(pod.selected.labels())), "on the node's name"))
	case Taint:
		taint, _ := untolerated(n, pod.Spec.Tolerations)
		return "it does not tolerate taint " + taint.ToString() + ", and no other node takes it"
	case VolumeAffinity:
		v := pod.volumes[slices.IndexFunc(pod.volumes, func(v volume) bool { return !v.nodes.has(n) })]
		return fmt.Sprintf("PersistentVolume %s ties it by %s to nodes that are drained", v.Name, plain.List(plain.Sorted(v.nodes.keys)))
	case NodeTooSmall:
		return "it requests " + p.request(pod, short(pod, n, nil)) + ", which is more than any node for it has"
	case Resources:
		return "no node for it has " + p.request(pod, short(pod, n, p.used[n.id])) + " free"
	case HostPort:
		return fmt.Sprintf("host port %s is taken on every node for it", p.portTaken(pod, n))
	case PodAffinity:
		return "no node for it has the pods that its pod affinity requires"
	case AntiAffinity:
		return "pod anti-affinity by " + p.repelled(pod, n).topology.label + " keeps it off every node that is left"
	case Spread:
		return "its topology spread constraint on " + p.skewed(pod, n).topology.label + " keeps it off every node that is left"
	}
	return "no worker is left to take it"
}

func (c *cluster) request(p *pod, i int) string {
	switch name := c.resources[i]; name {
	case corev1.ResourcePods:
		return "a slot for a pod"
	case corev1.ResourceCPU:
		return fmt.Sprint(resource.NewMilliQuantity(p.requests[i], resource.DecimalSI), " ", name)
	default:
		return fmt.Sprint(resource.NewQuantity(p.requests[i], resource.BinarySI), " ", name)
	}
}

// whyLabel tells of a label that a pod goes by, and that its node's successor has not. Else it returns "".
func (p *play) whyLabel(pod *pod) string {
	home := pod.home
	// A pod that is Pending today had a node like one of those that are left.
	if i := slices.IndexFunc(p.nodes, func(n *node) bool { return n.outdated && pod.selected.has(n) }); home == nil && i >= 0 {
		home = p.nodes[i]
	}
	if home == nil || !home.outdated {
		return ""
	}
	next := home.next[p.outlook]
	var keys []string
	if !pod.selected.has(next) {
		keys = slices.Clone(pod.selected.labels())
	}
	for _, s := range pod.spread {
		if _, ok := next.Labels[s.topology.label]; !ok {
			keys = append(keys, s.topology.label)
		}
	}
	key, f := lostLabel(keys, next)
	label := key + "=" + home.Labels[key]
	switch f {
	case setByHand:
		return "it needs node label " + label + ", which was set with kubectl, so new nodes do not get it"
	case inDoubt:
		return "it needs node label " + label + ", which its pool does not declare"
	case namesNode:
		return "it needs node label " + label + ", and a new node has a new name"
	case namesRelease:
		return "it needs node label " + label + ", which changes with the release"
	}
	return ""
}

// doubtAbout returns what may bring a pod back, wherever the others are.
func (c *cluster) doubtAbout(p *pod) Doubt {
	cause := c.admission(p).Cause
	switch {
	case p.OfOperator():
		return Operator
	case cause == CreationFails:
		return MayPass
	case cause != 0:
		return NoDoubt
	case cmp.Or(p.Spec.Scheduler, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName:
		return OtherScheduler
	}
	for _, pool := range c.pools {
		if !pool.MayGrow() {
			continue
		}
		// Of a pool with no node, nothing tells what its nodes would take.
		models := slices.Concat(pool.upToDate, pool.successors(pool.outdated, hoped))
		if len(models) == 0 || c.fitsAny(p, models) {
			return Autoscaler
		}
	}
	return NoDoubt
}

func (l *layout) mayPreempt(p *pod, n *node) bool {
	return p.Spec.PreemptionPolicy != string(corev1.PreemptNever) &&
		slices.ContainsFunc(l.hosted[n.id], func(other *pod) bool { return other.Spec.Priority < p.Spec.Priority })
}

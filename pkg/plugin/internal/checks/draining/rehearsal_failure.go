package draining

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/simulate"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// explanation words a simulate.Failure. The remedy is for the cause: a looser budget would only let the last pods go as well.
type explanation struct{ why, remedy string }

var doubts = map[simulate.Doubt]string{
	simulate.Order:          "That depends on the order of the nodes, and on where the scheduler puts pods.",
	simulate.Autoscaler:     "The autoscaler may add a node in time.",
	simulate.Preemption:     "The pod may preempt others of lower priority.",
	simulate.DrainTimeout:   "The drain will wait for its timeout, and then the pods are deleted with their node.",
	simulate.Operator:       "The operator that owns the pod may work around that.",
	simulate.OtherScheduler: "The pod has its own scheduler, which may decide otherwise.",
	simulate.UnknownOrigin:  "Nothing shows whether new nodes get the labels and taints of the present ones.",
	simulate.MayRecover:     "That error may be temporary.",
}

// outcomeOf is what happens to the replacement.
func outcomeOf(f simulate.Failure) string {
	if f.Cause.NotCreated() {
		return "is not created"
	}
	return "cannot be scheduled"
}

func explain(f simulate.Failure, c *change.Change) explanation {
	switch f.Cause {
	case simulate.NoController:
		return explanation{
			"the pod has no controller",
			"Run the pods from a Deployment or a StatefulSet, or create each again by hand when it is evicted.",
		}
	case simulate.MissingObject:
		return explanation{
			fmt.Sprintf("it needs %s %s, which has been deleted", f.Object.Kind, f.Object.Name),
			fmt.Sprintf("Create %s again, or remove its name from the workload.", f.Object),
		}
	case simulate.PodSecurityViolation:
		return explainViolation(f.Violation, f.Pod.Namespace)
	case simulate.CreationFails:
		return explanation{
			fmt.Sprintf("%s %s already fails to create pods: %s", f.Object.Kind, f.Object.Name, f.Condition.Why()),
			fmt.Sprintf("Remove the cause of that error, and check that %s can create pods again.", f.Object),
		}
	case simulate.NodeName:
		return explanation{
			fmt.Sprintf("its template has nodeName %s, so it can run only on the node that is being removed", f.Object.Name),
			"Remove the nodeName from the workload's template.",
		}
	case simulate.NodeLabelLost:
		return explainLostLabel(f.Label)
	case simulate.NoWorkers:
		if c.Workers() == 0 {
			return explanation{"the cluster will have no worker", "Keep at least one worker, or move the workload to another cluster first."}
		}
		return explanation{"no worker is schedulable at that time", "Let the pool surge, with a maxSurge of 1, or add a worker."}
	}
	return explainRejection(f.Reason)
}

var levelSources = map[simulate.LevelSource]string{
	simulate.NamespaceLabel: "which its namespace enforces",
	simulate.ClusterDefault: "which the Cluster sets for a namespace without a label",
	simulate.VersionDefault: "which v1.26 brings to a namespace without a label",
}

func explainViolation(v *simulate.Violation, namespace string) explanation {
	return explanation{
		fmt.Sprintf("it violates Pod Security level %s, %s (%s)", v.Level, levelSources[v.SetBy], plain.ListOf(v.Reasons, 3)),
		fmt.Sprintf("Make the pod meet that level, or set the label pod-security.kubernetes.io/enforce of namespace %s to a level that it meets.",
			namespace),
	}
}

var labelOrigins = map[change.Origin]string{
	change.SetByHand:       "which was set with kubectl, so new nodes do not get it",
	change.FromUnknown:     "which its pool does not declare",
	change.RemovedFromSpec: "which its pool no longer declares",
	change.FromSpec:        "and its pool gives new nodes another value",
	change.FromNodeName:    "and a new node has a new name",
	change.FromRelease:     "which changes with the release",
}

func explainLostLabel(l simulate.LostLabel) explanation {
	label := l.Key + "=" + l.Value
	e := explanation{why: "it needs node label " + label + ", " + labelOrigins[l.Origin]}
	switch l.Origin {
	case change.FromNodeName, change.FromRelease:
		e.remedy = fmt.Sprintf("Remove %s from the pod's nodeSelector or node affinity.", l.Key)
	case change.FromSpec, change.RemovedFromSpec:
		e.remedy = fmt.Sprintf("Keep %s on the nodes of %s, or change the pod's nodeSelector or node affinity first.", label, l.Pool)
	default:
		e.remedy = fmt.Sprintf("Add %s to the node labels of %s, or remove it from the pod's nodeSelector or node affinity.", label, l.Pool)
	}
	return e
}

func explainRejection(r *scheduling.Reason) explanation {
	labels := plain.List(r.Labels)
	switch {
	case r.Filter == scheduling.NodeAffinity:
		return explanation{
			fmt.Sprintf("no remaining node matches its nodeSelector or node affinity (%s)", cmp.Or(labels, "on the node's name")),
			"Change the selector, or give a pool the labels that it asks for.",
		}
	case r.Filter == scheduling.TaintToleration:
		return explanation{
			"it does not tolerate taint " + r.Taint.ToString() + ", and fits on no other node",
			"Add a toleration for that taint, or let a pool without it surge.",
		}
	case r.Filter == scheduling.VolumeBinding:
		return explanation{
			fmt.Sprintf("the node affinity of PersistentVolume %s, on %s, matches none of the remaining nodes", r.Volume.Name, labels),
			"Move the data to a volume that the new nodes can use, or keep a node where the volume is.",
		}
	case r.ExceedsAllocatable:
		return explanation{
			"it requests " + describeRequest(r) + ", which is more than any eligible node has",
			"Lower the pod's requests, or give a pool a larger VM class.",
		}
	case r.Filter == scheduling.NodeResourcesFit:
		return explanation{"no eligible node has " + describeRequest(r) + " free", "Let the pool surge, add a worker, or lower the requests."}
	case r.Filter == scheduling.NodePorts:
		return explanation{fmt.Sprintf("host port %s is in use on every eligible node", r.Port), "Let the pool surge, or add a worker."}
	case r.AntiAffinity:
		return explanation{
			"pod anti-affinity by " + labels + " keeps it off every remaining node",
			"Let the pool surge, add a worker in another domain, or make the anti-affinity a preferred one.",
		}
	case r.Filter == scheduling.InterPodAffinity:
		return explanation{
			"no eligible node has the pods that its pod affinity requires",
			"Make the affinity a preferred one, or add room beside those pods.",
		}
	}
	return explanation{
		"its topology spread constraint on " + labels + " keeps it off every remaining node",
		"Set nodeTaintsPolicy: Honor on the constraint, so that a cordoned node does not count, or raise its maxSkew.",
	}
}

func describeRequest(r *scheduling.Reason) string {
	if r.Resource == corev1.ResourcePods {
		return "a slot for a pod"
	}
	return r.Request.String() + " " + string(r.Resource)
}

// replacementOf names the pod that a Failure is about.
func replacementOf(pod *api.Pod) string {
	if pod.Name == "" {
		return "a replica that is already missing"
	}
	return "the replacement of pod " + pod.Name
}

package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

var replicated = input.Objects[*api.Workload](input.Definition{
	Name: "workloads", Resources: input.At(input.WorkloadCluster, api.Deployments, api.StatefulSets),
})

// CountNeeds are enough to count the ready pods of Deployments, StatefulSets and DaemonSets. They are a small part of a cluster.
var CountNeeds = input.Needs{replicated, inventory.DaemonSets}

// Needs add the reasons, the pods of other controllers, the Services and the claims.
var Needs = slices.Concat(CountNeeds, input.Needs{inventory.Pods, inventory.Warnings, inventory.Services, inventory.ClaimPhases})

// Controller is what the server says of a controller of pods whose kind the tool does not read.
type Controller struct {
	Exists bool
	// Replicas is nil if its spec does not say how many pods it should have.
	Replicas *int
}

// Comparison is the question how a cluster compares with a baseline.
type Comparison struct {
	// Before may be empty. Workloads that are short of ready pods are then only listed.
	Before *report.ClusterImpact
	// Namespaces, if there are any, are the only ones that the baseline covers.
	Namespaces []string
	// CountsOnly is true if only the CountNeeds were read.
	CountsOnly bool
	// Ask, if set, looks up a controller that has lost pods, to tell whether that was on purpose.
	Ask func(api.Ref) (Controller, error)
}

type comparer struct {
	Comparison
	Contents
	view   *input.View
	inside command.Destination
	result report.Health
	// outcomes has that of each workload of the baseline that has one, by its namespace and title.
	outcomes map[[2]string]report.Outcome
}

// Compare judges a View of Needs. It records the gaps that the result depends on, and means nothing if there are any.
func (q Comparison) Compare(v *input.View) report.Health {
	c := &comparer{Comparison: q, view: v, outcomes: map[[2]string]report.Outcome{}}
	_, c.inside = v.Destinations()
	var pods []*api.Pod
	if !q.CountsOnly {
		pods = input.Partial(v, inventory.Pods)
	}
	daemonSets := slices.Collect(maps.Values(input.Partial(v, inventory.DaemonSets)))
	c.Contents = NewContents(input.Partial(v, replicated), daemonSets, pods, input.Optional(v, inventory.Warnings))

	for i := range q.Before.Workloads {
		c.compareWorkload(&q.Before.Workloads[i])
	}
	c.listOthers()
	if !q.CountsOnly {
		c.compareServices()
		c.compareClaims()
	}
	slices.SortStableFunc(c.result.Items, func(a, b report.HealthItem) int {
		return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Object.Namespace, b.Object.Namespace),
			cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(a.Object.Kind, b.Object.Kind))
	})
	return c.result
}

func (c *comparer) add(item report.HealthItem) {
	item.Message = plain.Line(item.Message)
	c.result.Items = append(c.result.Items, item)
	c.outcomes[keyOf(item.Object)] = item.Outcome
}

func keyOf(ref api.Ref) [2]string {
	return [2]string{ref.Namespace, report.WorkloadTitle(ref.Kind, ref.Name)}
}

func isBuiltin(ref api.Ref) bool {
	owner := api.Owner{APIVersion: ref.APIVersion, Kind: ref.Kind}
	return slices.ContainsFunc(builtinKinds, owner.Is)
}

func (c *comparer) compareWorkload(w *report.Workload) {
	ref := api.Ref{APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
	before := count{w.Ready, w.Replicas}
	switch {
	case w.RunsToCompletion, w.Kind == api.Jobs.Name:
		c.outcomes[keyOf(ref)] = report.Removed
	case w.Kind == api.Pods.Name, before.desired == 0, c.CountsOnly && !isBuiltin(ref):
	case before.ready < before.desired:
		if _, now := c.countOf(ref); isBuiltin(ref) && now.desired == 0 {
			c.outcomes[keyOf(ref)] = report.Removed
		}
		c.mentionIfShort(ref, fmt.Sprintf("and was not healthy before the upgrade either, with %d of %d", before.ready, before.desired))
	case isBuiltin(ref):
		c.result.Workloads++
		c.compareBuiltin(ref, before)
	default:
		c.result.Workloads++
		c.compareOther(ref, before)
	}
}

func (c *comparer) compareBuiltin(ref api.Ref, before count) {
	obj, now := c.countOf(ref)
	isDaemonSet := ref.Kind == api.DaemonSets.Name
	switch {
	case obj == nil || obj.Deleting():
		c.add(report.HealthItem{Object: ref, Outcome: report.Removed, Message: "has been deleted"})
	case isDaemonSet && now.desired == 0 && now.ready == 0:
		c.add(report.HealthItem{
			Object: ref, Outcome: report.Broken, IsDown: true, Command: c.inside.On("describe", ref),
			Message: fmt.Sprintf("has no pod, and had %d before the upgrade. No Node matches its selector and tolerations", before.ready),
		})
	// Replicas that were added since need not be ready, but a DaemonSet must run on the Nodes that were.
	case now.ready < now.desired && (now.ready < before.desired || isDaemonSet):
		c.addBroken(ref, before, now)
	case now.desired < before.desired && now.ready < before.desired:
		message := fmt.Sprintf("has been scaled from %d to %d", before.desired, now.desired)
		if isDaemonSet {
			message = fmt.Sprintf("runs on %s, and ran on %d before the upgrade", plain.Count(now.desired, "Node"), before.desired)
		}
		c.add(report.HealthItem{Object: ref, Outcome: outcomeOfScaling(now.desired), Message: message})
	}
}

// compareOther is for a controller that is known only by its pods.
func (c *comparer) compareOther(ref api.Ref, before count) {
	now := c.countPods(ref)
	switch {
	case now.ready >= before.desired:
		return
	case now.ready < now.desired:
		c.addBroken(ref, before, now)
		return
	case c.Ask == nil:
		c.addBroken(ref, before, count{now.ready, before.desired})
		return
	}
	item := report.HealthItem{Object: ref, Outcome: report.Removed}
	switch controller, err := c.Ask(ref); {
	case err != nil:
		item.Outcome, item.Command = report.Unverified, c.inside.On("describe", ref)
		item.Message = fmt.Sprintf("has %s, and had %d before the upgrade. It could not be read, to tell whether that is on purpose: %s",
			plain.Count(now.ready, "pod"), before.ready, err)
	case !controller.Exists:
		item.Message = "has been deleted"
	case controller.Replicas != nil && *controller.Replicas <= now.ready:
		item.Outcome = outcomeOfScaling(*controller.Replicas)
		item.Message = fmt.Sprintf("has been scaled from %d to %d", before.desired, *controller.Replicas)
	default:
		item = c.describeShort(ref, count{now.ready, before.desired}, "and has not created the others again")
		item.Outcome = report.Broken
	}
	c.add(item)
}

func outcomeOfScaling(replicas int) report.Outcome {
	if replicas == 0 {
		return report.Removed
	}
	return report.ScaledDown
}

func (c *comparer) countPods(ref api.Ref) count {
	pods := lists.Filter(c.PodsOf(ref), func(pod *api.Pod) bool { return isActive(pod) && !pod.RunsToCompletion() })
	return count{len(lists.Filter(pods, (*api.Pod).Healthy)), len(pods)}
}

func (c *comparer) addBroken(ref api.Ref, before, now count) {
	item := c.describeShort(ref, now, fmt.Sprintf("and had %d before the upgrade", before.ready))
	item.Outcome = report.Broken
	c.add(item)
}

// describeShort describes a workload that is short of ready pods, with a remark about its past.
func (c *comparer) describeShort(ref api.Ref, now count, remark string) report.HealthItem {
	item := report.HealthItem{Object: ref, IsDown: now.ready == 0, Message: "has " + now.String(), Command: c.inside.On("describe", ref)}
	if remark != "" {
		item.Message += ", " + remark
	}
	for _, step := range c.Explain(ref) {
		item.Message += fmt.Sprintf(". %s %s %s", step.Object.Kind, step.Object.Name, step.Message)
		item.Command = c.inside.On("describe", step.Object)
	}
	return item
}

func (c *comparer) mentionIfShort(ref api.Ref, remark string) {
	_, now := c.countOf(ref)
	if !isBuiltin(ref) {
		now = c.countPods(ref)
	}
	if now.ready < now.desired {
		item := c.describeShort(ref, now, remark)
		item.Outcome = report.NotHealthy
		c.add(item)
	}
}

// listOthers mentions the workloads that are short of ready pods, and of which the baseline expects nothing.
func (c *comparer) listOthers() {
	refs := slices.Concat(slices.Collect(maps.Keys(c.workloads)), slices.Collect(maps.Keys(c.daemonSets)))
	for ref, pods := range c.controlled {
		if pods[0].OfOperator() {
			ref.APIVersion = pods[0].Controller().APIVersion
			refs = append(refs, ref)
		}
	}
	for _, ref := range refs {
		_, listed := c.outcomes[keyOf(ref)]
		if !listed && (len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, ref.Namespace)) {
			c.mentionIfShort(ref, "")
		}
	}
}

func (c *comparer) compareServices() {
	if len(c.Before.Services) == 0 {
		return
	}
	services := input.Partial(c.view, inventory.Services)
	for _, s := range c.Before.Services {
		c.result.Services++
		item := report.HealthItem{Object: api.Ref{Kind: api.Services.Name, Namespace: s.Namespace, Name: s.Name}, Outcome: report.Removed}
		remains := func(workload string) bool { return c.outcomes[[2]string{s.Namespace, workload}] != report.Removed }
		switch {
		case services.Get(s.Namespace, s.Name) == nil:
			item.Message = "has been deleted"
		case !services.IsDown(s.Namespace, s.Name):
			continue
		case len(s.Workloads) > 0 && !slices.ContainsFunc(s.Workloads, remains):
			item.Message = "has no ready endpoint, because " + plain.List(s.Workloads) + " no longer runs"
		default:
			item.Outcome, item.Command = report.Broken, c.inside.On("describe", item.Object)
			item.Message = "has no ready endpoint, and had one before the upgrade"
			if len(s.Workloads) > 0 {
				item.Message += ", in " + plain.List(s.Workloads)
			}
		}
		c.add(item)
	}
}

func (c *comparer) compareClaims() {
	if len(c.Before.Claims) == 0 {
		return
	}
	claims := input.Partial(c.view, inventory.ClaimPhases)
	for _, before := range c.Before.Claims {
		c.result.Claims++
		ref := api.Ref{Kind: api.Claims.Name, Namespace: before.Namespace, Name: before.Name}
		switch claim := claims[ref.Key()]; {
		case claim == nil:
			c.add(report.HealthItem{Object: ref, Outcome: report.Removed, Message: "has been deleted"})
		case claim.Status.Phase != corev1.ClaimBound:
			c.add(report.HealthItem{
				Object: ref, Outcome: report.Broken, Command: c.inside.On("describe", ref),
				Message: fmt.Sprintf("is %s, and was Bound before the upgrade", claim.Status.Phase),
			})
		}
	}
}

// IsCounted reports whether the CountNeeds are enough to judge an item.
func IsCounted(item report.HealthItem) bool { return isBuiltin(item.Object) }

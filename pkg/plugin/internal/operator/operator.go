// Package operator knows the operators that manage PodDisruptionBudgets, and whether they let a drain end.
package operator

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/webhook"
)

//go:embed operators.yaml
var operatorsYAML []byte

// Operator is an entry of operators.yaml, which explains the fields.
type Operator struct {
	Name         string            `json:"name"`
	Groups       []string          `json:"groups"`
	Kinds        []string          `json:"kinds"`
	PodLabels    map[string]string `json:"podLabels"`
	Deployment   map[string]string `json:"deployment"`
	Reaction     string            `json:"reaction"`
	Advice       string            `json:"advice"`
	StandbyLabel string            `json:"standbyLabel"`
	Webhook      string            `json:"webhook"`
	Lacking      Obstacle          `json:"lacking"`
}

// Obstacle is why an operator will not let a drain end.
type Obstacle struct {
	// Problem is a clause that has the operator as its subject.
	Problem string `json:"problem"`
	Advice  string `json:"advice"`
	// AwaitsPod is true if a pod that becomes ready removes the obstacle.
	AwaitsPod bool `json:"-"`
	// Since is when that pod stopped being ready. It is zero if nothing shows that, as when the pod does not exist.
	Since time.Time `json:"-"`
}

var known = sync.OnceValue(func() []Operator {
	var all []Operator
	if err := yaml.UnmarshalStrict(operatorsYAML, &all); err != nil {
		panic("operators.yaml: " + err.Error())
	}
	return all
})

// Of returns the operator that manages a PodDisruptionBudget or one of its pods, if one does.
func Of(pdb *api.PodDisruptionBudget, pod *api.Pod) (Operator, bool) {
	var owners []api.Owner
	if pod.OfOperator() {
		owners = append(owners, pod.Controller())
	}
	if owner, found := pdb.CustomOwner(); found {
		owners = append(owners, owner)
	}
	for _, o := range known() {
		if slices.ContainsFunc(owners, o.defines) || hasLabels(pod.Labels, o.PodLabels) {
			return o, true
		}
	}
	if len(owners) == 0 {
		return Operator{}, false
	}
	return Operator{
		Name:     "The operator of " + owners[0].String(),
		Reaction: "may let the pod go when its node is cordoned, or when its work is done",
		Advice: "Look up in that operator's documentation how it handles the drain of a node. " +
			"Change a PodDisruptionBudget that it manages through its own resource, or it undoes the change.",
	}, true
}

func (o Operator) defines(owner api.Owner) bool {
	if owner.APIVersion == "" {
		return slices.Contains(o.Kinds, owner.Kind)
	}
	return slices.ContainsFunc(o.Groups, func(group string) bool { return strings.HasSuffix("."+owner.Group(), "."+group) })
}

func hasLabels(set, wanted map[string]string) bool {
	return len(wanted) > 0 && labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(set))
}

// Evidence is what shows whether an operator can react.
type Evidence struct {
	// Neighbours are the pods of the held pod's namespace.
	Neighbours []*api.Pod
	Workloads  inventory.WorkloadIndex
	// Webhooks is nil if they are not known.
	Webhooks []*api.WebhookConfiguration
}

// ObstacleTo returns why the operator will not let a pod go, if anything shows that.
func (o Operator) ObstacleTo(pod *api.Pod, e Evidence) (Obstacle, bool) {
	switch {
	case o.Reaction == "":
		return Obstacle{Problem: "does not move the pod by default", Advice: o.Advice}, true
	case o.Webhook != "" && e.Webhooks != nil && !slices.ContainsFunc(e.Webhooks, o.hasWebhook):
		return o.Lacking, true
	}
	if stopped := o.stoppedDeployment(e.Workloads); stopped != nil {
		return Obstacle{
			Problem:   fmt.Sprintf("is not running: %s has no available pod", stopped.Ref()),
			Advice:    "Start the operator again before the upgrade.",
			AwaitsPod: stopped.Replicas() > 0,
			Since:     stopped.Status.Conditions.Get(string(appsv1.DeploymentAvailable)).Since,
		}, true
	}
	return o.lackOfStandby(pod, e.Neighbours)
}

// lackOfStandby accepts a standby on the pod's own node, because the drain moves it to another.
func (o Operator) lackOfStandby(pod *api.Pod, neighbours []*api.Pod) (Obstacle, bool) {
	if o.StandbyLabel == "" || !pod.HasLabel(o.StandbyLabel) {
		return Obstacle{}, false
	}
	standbys := lists.Filter(neighbours, func(other *api.Pod) bool {
		return other.Name != pod.Name && other.Controller() == pod.Controller() &&
			other.Labels[o.StandbyLabel] == pod.Labels[o.StandbyLabel]
	})
	if slices.ContainsFunc(standbys, (*api.Pod).Healthy) {
		return Obstacle{}, false
	}
	obstacle := o.Lacking
	obstacle.AwaitsPod = true
	if len(standbys) > 0 {
		latest := slices.MaxFunc(standbys, func(a, b *api.Pod) int { return a.UnhealthySince().Compare(b.UnhealthySince()) })
		obstacle.Since = latest.UnhealthySince()
		obstacle.Advice = fmt.Sprintf("Wait until pod %s is ready, or find out why it is not.", latest.Name)
	}
	return obstacle, true
}

func (o Operator) hasWebhook(config *api.WebhookConfiguration) bool {
	return slices.ContainsFunc(config.Webhooks, func(hook api.Webhook) bool {
		return strings.Contains(config.Name+hook.Name, o.Webhook) && webhook.EvictionRequest.SentTo(hook)
	})
}

// stoppedDeployment returns the operator's own Deployment, if it is found and no instance of it is available.
func (o Operator) stoppedDeployment(workloads inventory.WorkloadIndex) *api.Workload {
	var stopped *api.Workload
	if len(o.Deployment) == 0 {
		return nil
	}
	for _, w := range workloads {
		switch {
		case w.Kind != api.Deployments.Name || !hasLabels(w.Spec.Template.Metadata.Labels, o.Deployment):
		case w.Status.AvailableReplicas > 0:
			return nil
		case stopped == nil || w.Key() < stopped.Key():
			stopped = w
		}
	}
	return stopped
}

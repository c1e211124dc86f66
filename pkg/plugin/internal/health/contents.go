// Package health says whether a cluster's workloads are ready, why not, and how that compares with an earlier record.
package health

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Contents are some workloads, with their pods and Events. The zero value has none.
type Contents struct {
	// These are by references without an API version.
	workloads  map[api.Ref]*api.Workload
	daemonSets map[api.Ref]*api.DaemonSet
	controlled map[api.Ref][]*api.Pod

	// pods is nil if they were not read.
	pods   *api.Index[*api.Pod]
	events []*api.Event
}

// NewContents indexes Deployments and StatefulSets, DaemonSets, pods and Events. Any of them may be missing.
func NewContents(workloads []*api.Workload, daemonSets []*api.DaemonSet, pods []*api.Pod, events []*api.Event) Contents {
	c := Contents{
		workloads: map[api.Ref]*api.Workload{}, daemonSets: map[api.Ref]*api.DaemonSet{}, controlled: map[api.Ref][]*api.Pod{},
		events: events,
	}
	if pods != nil {
		c.pods = api.NewIndex(pods)
	}
	for _, w := range workloads {
		c.workloads[unversioned(w.Ref())] = w
	}
	for _, set := range daemonSets {
		c.daemonSets[unversioned(set.Ref())] = set
	}
	for _, pod := range pods {
		c.controlled[pod.ControllerRef()] = append(c.controlled[pod.ControllerRef()], pod)
	}
	return c
}

// ContentsOf is NewContents for objects of all those kinds in one list.
func ContentsOf(objects []api.Object) Contents {
	return NewContents(only[*api.Workload](objects), only[*api.DaemonSet](objects), only[*api.Pod](objects), only[*api.Event](objects))
}

func only[T api.Object](objects []api.Object) []T {
	var found []T
	for _, obj := range objects {
		if typed, ok := obj.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func unversioned(ref api.Ref) api.Ref {
	ref.APIVersion = ""
	return ref
}

// DaemonSet returns one, or nil.
func (c Contents) DaemonSet(ref api.Ref) *api.DaemonSet { return c.daemonSets[unversioned(ref)] }

// PodsOf returns the pods of a workload, or of any other controller.
func (c Contents) PodsOf(ref api.Ref) []*api.Pod {
	// The selector saves reading the ReplicaSets.
	if w := c.workloads[unversioned(ref)]; w != nil && w.Kind == api.Deployments.Name && c.pods != nil {
		return c.pods.Select(w.Namespace, api.Selector(w.Spec.Selector))
	}
	return c.controlled[unversioned(ref)]
}

// count is how many pods of a workload are ready, and how many it should have.
type count struct{ ready, desired int }

func (n count) String() string { return fmt.Sprintf("%d of %d pods ready", n.ready, n.desired) }

// countOf returns nil if a Deployment, StatefulSet or DaemonSet does not exist. It goes by its status only if the pods were not read.
func (c Contents) countOf(ref api.Ref) (obj *api.Header, n count) {
	if w := c.workloads[unversioned(ref)]; w != nil {
		obj, n = w.Head(), count{int(w.Status.ReadyReplicas), int(w.Replicas())}
	} else if set := c.DaemonSet(ref); set != nil {
		obj, n = set.Head(), count{int(set.Status.Ready), int(set.Status.Desired)}
	}
	if obj != nil && c.pods != nil {
		n.ready = len(lists.Filter(c.PodsOf(ref), (*api.Pod).Healthy))
	}
	return obj, n
}

// Explain follows a workload to the reason why it is short of ready pods. It returns nothing if no object gives one.
func (c Contents) Explain(ref api.Ref) []report.Step {
	if pod := MostTellingPod(c.PodsOf(ref)); pod != nil {
		return []report.Step{{Object: pod.Ref(), Message: WhyNotReady(pod, c.events)}}
	}
	obj, n := c.countOf(ref)
	if obj == nil {
		return nil
	}
	var refusal api.Message
	if w := c.workloads[unversioned(ref)]; w != nil {
		refusal = w.Failure().Message
	}
	if e := api.LastWarning(c.events, obj); e != nil && n.ready < n.desired {
		refusal = cmp.Or(refusal, e.Message)
	}
	if refusal == "" {
		return nil
	}
	return []report.Step{{Object: obj.Ref(), Message: "cannot create a pod: " + refusal.Quoted()}}
}

var kappResource = regexp.MustCompile(`\b(deployment|statefulset|daemonset)/(\S+) \(apps/v1\) namespace: ([a-z0-9-]+)`)

// NamedByKapp returns the workloads in an error of kapp, which deploys the add-ons.
func NamedByKapp(message api.Message) []api.Ref {
	var refs []api.Ref
	for _, match := range kappResource.FindAllStringSubmatch(string(message), -1) {
		for _, kind := range builtinKinds {
			if strings.EqualFold(kind.Name, match[1]) {
				refs = append(refs, api.Ref{APIVersion: kind.APIVersion("v1"), Kind: kind.Name, Namespace: match[3], Name: match[2]})
			}
		}
	}
	return refs
}

// builtinKinds are the workloads whose own status counts their ready pods.
var builtinKinds = []*api.Kind{api.Deployments, api.StatefulSets, api.DaemonSets}

// Package oracle compares the product's scheduling filters with kube-scheduler's own plugins.
//
// It is a module of its own, because k8s.io/kubernetes needs replace lines, which would break go install of the product.
// Its module path is below pkg/plugin so that it may import the internal packages.
package oracle

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	schedulerapi "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

const seeds, placedPods, newPods = 1000, 10, 6

// cluster has pods that are on Nodes, wherever they fell, and then some that are to be scheduled.
type cluster struct {
	nodes []*corev1.Node
	pods  []*corev1.Pod
}

func generate(seed uint64) cluster {
	r := random{rand.New(rand.NewPCG(seed, 0))}
	var c cluster
	for i := range nodeCount {
		c.nodes = append(c.nodes, r.node(i))
	}
	// The first Node is being drained in some clusters. No pod tolerates that.
	if r.chance(30) {
		c.nodes[0].Spec.Unschedulable = true
		c.nodes[0].Spec.Taints = append(c.nodes[0].Spec.Taints, api.Cordon)
	}
	for i := range placedPods + newPods {
		c.pods = append(c.pods, r.pod(i))
		if i < placedPods {
			c.pods[i].Spec.NodeName = nodeName(r.IntN(nodeCount))
		}
	}
	return c
}

func TestFiltersAgreeWithTheScheduler(t *testing.T) {
	metrics.Register()
	scheduler := startScheduler(t)
	counts := map[scheduling.Filter]int{}
	for seed := range uint64(seeds) {
		c := generate(seed)
		ours, theirs := ourFilter(t, c), scheduler.pluginsFor(t, c)
		for p := placedPods; p < len(c.pods); p++ {
			for n, node := range c.nodes {
				if node.Spec.Unschedulable {
					continue
				}
				got, rejecting := ours(p, n), theirs.rejecting(t, c.pods[p], node.Name)
				counts[got]++
				if agrees := slices.Contains(rejecting, got) || (got == 0 && len(rejecting) == 0); !agrees {
					t.Fatalf("seed %d, %s: our filter is %d, and the scheduler's are %v, for\n%s", seed, node.Name, got, rejecting, marshal(t, c.pods[p]))
				}
			}
		}
	}
	t.Logf("pairs of a pod and a Node, by the filter that rejects them, with 0 for none: %v", counts)
	for filter := range scheduling.PodTopologySpread + 1 {
		if counts[filter] < 500 {
			t.Errorf("only %d pairs have the outcome %d", counts[filter], filter)
		}
	}
}

func marshal(t *testing.T, obj any) []byte {
	t.Helper()
	text, err := json.Marshal(obj)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// trimmed passes an object through the product's decoder, as one from a server would.
func trimmed[T api.Object](t *testing.T, kind *api.Kind, obj any) T {
	t.Helper()
	decoded, err := kind.Decode(marshal(t, obj), "v1")
	if err != nil {
		t.Fatal(err)
	}
	return decoded.(T)
}

// ourFilter returns the filter that rejects a pod on a Node, by their indexes, or zero.
func ourFilter(t *testing.T, c cluster) func(pod, node int) scheduling.Filter {
	volumes := map[string]*api.PersistentVolume{}
	for namespace := range namespaces {
		for i := range volumeCount {
			volumes[namespace+"/"+volumeName(namespace, i)] = trimmed[*api.PersistentVolume](t, api.PersistentVolumes, newVolume(namespace, i))
		}
	}
	model := scheduling.NewCluster(namespaces)
	var nodes []*scheduling.Node
	for i, node := range c.nodes {
		obj := trimmed[*api.Node](t, api.Nodes, node)
		// The simulation cordons a Node itself.
		taints := slices.DeleteFunc(obj.Spec.Taints, func(taint corev1.Taint) bool { return taint == api.Cordon })
		nodes = append(nodes, model.AddNode(obj.Name, obj.Labels, taints, obj.Status.Allocatable.List()))
		if limit, limited := volumeLimit(i); limited {
			nodes[i].VolumeLimits = map[string]int{driver: limit}
		}
	}
	var pods []*scheduling.Pod
	for _, pod := range c.pods {
		obj := trimmed[*api.Pod](t, api.Pods, pod)
		var own []*api.PersistentVolume
		for _, claim := range obj.Claims() {
			own = append(own, volumes[claim])
		}
		pods = append(pods, model.AddPod(obj, own...))
	}

	snapshot := model.NewSnapshot()
	for i, node := range nodes {
		snapshot.AddNode(node)
		for _, pod := range pods {
			if pod.Spec.NodeName == node.Name {
				snapshot.Bind(pod, node)
			}
		}
		if c.nodes[i].Spec.Unschedulable {
			snapshot.Cordon(node)
		}
	}
	return func(pod, node int) scheduling.Filter {
		if reason := snapshot.Filter(pods[pod], nodes[node]); reason != nil {
			return reason.Filter
		}
		return 0
	}
}

// scheduler has what the plugins share. Its client only feeds their informers with the fixed objects.
type scheduler struct {
	options []runtime.Option
	// storage are the plugins that read informers, and not the snapshot.
	storage map[scheduling.Filter]schedulerapi.Plugin
}

var features = feature.Features{
	EnableNodeInclusionPolicyInPodTopologySpread: true, EnableMatchLabelKeysInPodTopologySpread: true, EnableSidecarContainers: true,
}

func startScheduler(t *testing.T) *scheduler {
	client := fake.NewClientset(fixedObjects()...)
	factory := informers.NewSharedInformerFactory(client, 0)
	factory.Core().V1().Namespaces().Informer()
	s := &scheduler{options: []runtime.Option{
		runtime.WithClientSet(client), runtime.WithInformerFactory(factory), runtime.WithParallelism(1),
		runtime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(factory.Storage().V1().CSINodes().Lister())),
	}}
	handle, made := s.handle(t, cache.NewEmptySnapshot()), mustMake(t)
	s.storage = map[scheduling.Filter]schedulerapi.Plugin{
		scheduling.VolumeBinding:    made(volumebinding.New(t.Context(), &config.VolumeBindingArgs{}, handle, features)),
		scheduling.NodeVolumeLimits: made(nodevolumelimits.NewCSI(t.Context(), nil, handle, features)),
	}
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	return s
}

func mustMake(t *testing.T) func(schedulerapi.Plugin, error) schedulerapi.Plugin {
	return func(plugin schedulerapi.Plugin, err error) schedulerapi.Plugin {
		if err != nil {
			t.Fatal(err)
		}
		return plugin
	}
}

func (s *scheduler) handle(t *testing.T, snapshot *cache.Snapshot) schedulerapi.Handle {
	handle, err := runtime.NewFramework(t.Context(), nil, nil, append(s.options, runtime.WithSnapshotSharedLister(snapshot))...)
	if err != nil {
		t.Fatal(err)
	}
	return handle
}

// plugins are the scheduler's, for one cluster, by the filter of ours that stands for each.
type plugins struct {
	snapshot *cache.Snapshot
	byFilter map[scheduling.Filter]schedulerapi.Plugin
}

func (s *scheduler) pluginsFor(t *testing.T, c cluster) plugins {
	snapshot := cache.NewSnapshot(c.pods[:placedPods], c.nodes)
	ctx, handle, made := t.Context(), s.handle(t, snapshot), mustMake(t)
	fit := &config.NodeResourcesFitArgs{ScoringStrategy: &config.ScoringStrategy{Type: config.LeastAllocated}}
	spread := &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting}
	return plugins{snapshot, map[scheduling.Filter]schedulerapi.Plugin{
		scheduling.NodeAffinity:      made(nodeaffinity.New(ctx, &config.NodeAffinityArgs{}, handle, features)),
		scheduling.TaintToleration:   made(tainttoleration.New(ctx, nil, handle, features)),
		scheduling.VolumeBinding:     s.storage[scheduling.VolumeBinding],
		scheduling.NodeResourcesFit:  made(noderesources.NewFit(ctx, fit, handle, features)),
		scheduling.NodePorts:         made(nodeports.New(ctx, nil, handle, features)),
		scheduling.NodeVolumeLimits:  s.storage[scheduling.NodeVolumeLimits],
		scheduling.InterPodAffinity:  made(interpodaffinity.New(ctx, &config.InterPodAffinityArgs{}, handle, features)),
		scheduling.PodTopologySpread: made(podtopologyspread.New(ctx, spread, handle, features)),
	}}
}

// rejecting returns each filter whose plugin rejects a pod on a Node.
func (p plugins) rejecting(t *testing.T, pod *corev1.Pod, name string) []scheduling.Filter {
	all, _ := p.snapshot.NodeInfos().List()
	node, err := p.snapshot.NodeInfos().Get(name)
	if err != nil {
		t.Fatal(err)
	}
	var filters []scheduling.Filter
	for filter, plugin := range p.byFilter {
		state := framework.NewCycleState()
		var status *schedulerapi.Status
		if pre, has := plugin.(schedulerapi.PreFilterPlugin); has {
			_, status = pre.PreFilter(t.Context(), state, pod, all)
		}
		if status.IsSuccess() {
			status = plugin.(schedulerapi.FilterPlugin).Filter(t.Context(), state, pod, node)
		}
		if status.Code() == schedulerapi.Error {
			t.Fatalf("%s: %v", plugin.Name(), status)
		}
		if status.IsRejected() {
			filters = append(filters, filter)
		}
	}
	return filters
}

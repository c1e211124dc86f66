package replay

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
)

// App is an application with its PodDisruptionBudget.
type App struct {
	rollout.App
	PDB *policyv1.PodDisruptionBudgetSpec `json:",omitzero"`
	// LeftPending keeps the pods that do not fit. Otherwise the app is scaled down to those that do, as its owner would.
	LeftPending bool `json:",omitzero"`
	// Later is what changes around the app once it runs.
	Later Drift `json:",omitzero"`
}

func (c *Cluster) generateApp(d random, name string) App {
	a := App{App: rollout.App{Name: name, Replicas: int32(d.between(2, 6))}, LeftPending: d.chance(8)}
	if d.chance(30) {
		a.StatefulSet = oneOf(d, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
	}
	var container corev1.Container
	if d.chance(85) {
		container.Resources.Requests = corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(oneOf(d, "50m", "100m", "250m", "500m", "800m")),
			corev1.ResourceMemory: resource.MustParse(oneOf(d, "128Mi", "256Mi", "512Mi", "1Gi", "1500Mi")),
		}
	}
	if d.chance(12) {
		port := oneOf[int32](d, 80, 443)
		container.Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port}}
	}
	a.Pod.Containers = []corev1.Container{container}
	if d.chance(50) {
		a.Pod.Tolerations = []corev1.Toleration{oneOf(d,
			corev1.Toleration{Key: dedicatedTaint, Operator: corev1.TolerationOpExists},
			corev1.Toleration{Key: dedicatedTaint, Value: oneOf(d, c.Spec.Pools...).Name},
		)}
	}
	affinity := corev1.Affinity{}
	c.chooseNodes(d, &a, &affinity)
	c.choosePeers(d, &a, &affinity)
	if affinity != (corev1.Affinity{}) {
		a.Pod.Affinity = &affinity
	}
	if d.chance(75) {
		a.PDB = generatePDB(d, a)
	}
	return a
}

// chooseNodes may tie an app to a label that some worker has today.
func (c *Cluster) chooseNodes(d random, a *App, affinity *corev1.Affinity) {
	pool := oneOf(d, c.Spec.Pools...)
	node := nodeName(pool.Name, d.between(1, int(pool.Replicas)))
	labels := map[string]string{rollout.PoolLabel: pool.Name, corev1.LabelTopologyZone: zoneOf(pool)}
	maps.Copy(labels, pool.Labels)
	maps.Copy(labels, c.LabelsByHand[node])
	if d.chance(15) {
		labels[corev1.LabelHostname] = node
	}
	key := oneOf(d, slices.Sorted(maps.Keys(labels))...)

	switch {
	case d.chance(25):
		a.Pod.NodeSelector = map[string]string{key: labels[key]}
	case d.chance(25): //nolint:gocritic // each call is a new draw
		requirement := corev1.NodeSelectorRequirement{Key: key, Operator: oneOf(d,
			corev1.NodeSelectorOpIn, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpExists)}
		if requirement.Operator != corev1.NodeSelectorOpExists {
			requirement.Values = []string{labels[key]}
		}
		affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}},
		}}
	}
}

// choosePeers may place an app by its own pods, or by those of an earlier app.
func (c *Cluster) choosePeers(d random, a *App, affinity *corev1.Affinity) {
	peer := *a
	if len(c.Apps) > 0 {
		peer = oneOf(d, c.Apps...)
	}
	term := func(app App) []corev1.PodAffinityTerm {
		key := oneOf(d, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone)
		return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: app.Selector()}}
	}
	if d.chance(22) {
		apart := term(oneOf(d, *a, *a, peer))
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: apart}
	}
	if d.chance(12) {
		affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term(peer)}
	}
	if d.chance(22) {
		spread := corev1.TopologySpreadConstraint{
			MaxSkew: oneOf[int32](d, 1, 1, 2), LabelSelector: a.Selector(),
			TopologyKey:       oneOf(d, corev1.LabelHostname, corev1.LabelTopologyZone),
			WhenUnsatisfiable: oneOf(d, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		}
		if d.chance(30) {
			spread.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
		}
		a.Pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{spread}
	}
}

func generatePDB(d random, a App) *policyv1.PodDisruptionBudgetSpec {
	budget := &policyv1.PodDisruptionBudgetSpec{Selector: a.Selector()}
	switch {
	case d.chance(2):
		budget.MaxUnavailable = new(intstr.FromInt32(0))
	case d.chance(50):
		budget.MaxUnavailable = new(intstr.Parse(oneOf(d, "1", "1", "1", "2", "25%", "50%")))
	case d.chance(25):
		budget.MinAvailable = new(intstr.FromString("50%"))
	default:
		budget.MinAvailable = new(intstr.FromInt32(oneOf(d, 1, a.Replicas-1, a.Replicas-1)))
	}
	return budget
}

// shrink scales the app down, and its PDB with it, so that it still allows an eviction.
func (a *App) shrink(replicas int32) {
	a.Replicas = replicas
	switch {
	case replicas == 0:
		a.PDB = nil
	case a.PDB == nil || a.PDB.MinAvailable == nil:
	case replicas == 1:
		a.PDB = nil
	case a.PDB.MinAvailable.Type == intstr.Int:
		a.PDB.MinAvailable.IntVal = min(a.PDB.MinAvailable.IntVal, replicas-1)
	}
}

func (a App) pdb() client.Object {
	name := metav1.ObjectMeta{Namespace: rollout.AppNamespace, Name: a.Name + "-budget"}
	return &policyv1.PodDisruptionBudget{ObjectMeta: name, Spec: *a.PDB.DeepCopy()}
}

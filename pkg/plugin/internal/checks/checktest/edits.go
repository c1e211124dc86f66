package checktest

import (
	"fmt"
	"strings"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
)

// Values for the Generations and Options of a Scene.
var (
	Beta1 = []madeup.Generation{madeup.V1beta1}
	Beta2 = []madeup.Generation{madeup.V1beta2}
	AsTKC = []madeup.Option{madeup.AsTKC}
)

// Globs of the made-up cluster's objects.
const (
	Shop      = "Cluster/shop"
	CP1       = "Machine/shop-cp-1"
	NP1       = "Machine/shop-np-1"
	Bootstrap = "ClusterBootstrap/shop"
	Pool      = "MachineDeployment/shop-np"
	KCP       = "KubeadmControlPlane/shop-cp"
	Kapp      = "PackageInstall/shop-kapp-controller"
)

// Patch merges YAML into the Supervisor's objects that match a glob such as Machine/shop-*.
func Patch(glob, yaml string, args ...any) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Patch(glob, yaml, args...) }
}

// PatchInside is Patch for the workload cluster.
func PatchInside(glob, yaml string, args ...any) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside.Patch(glob, yaml, args...) }
}

// SetPath reaches into lists, as a JSON patch's add.
func SetPath(glob, path, yaml string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		s.Edit(glob, `[{op: add, path: %q, value: %s}]`, path, yaml)
	}
}

// Add adds objects to the Supervisor.
func Add(yaml string, args ...any) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Add(yaml, args...) }
}

// AddInside adds objects to the workload cluster.
func AddInside(yaml string, args ...any) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside.Add(yaml, args...) }
}

// Remove removes the Supervisor's objects that match a glob.
func Remove(glob string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Remove(glob) }
}

// Annotate sets an annotation.
func Annotate(glob, key, value string) Edit {
	return Patch(glob, `metadata: {annotations: {%q: %q}}`, key, value)
}

// Label sets a label.
func Label(glob, key, value string) Edit {
	return Patch(glob, `metadata: {labels: {%q: %q}}`, key, value)
}

// Ago returns the timestamp of an age such as 1h.
func Ago(age string) string { return (&madeup.Supervisor{Now: Now}).Ago(age) }

// Condition sets a condition that last changed age ago.
func Condition(glob, age, conditionType, status, reason, message string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		s.SetCondition(glob, s.Since(age, conditionType, status, reason, message))
	}
}

// OtherGeneration sets a condition where an object keeps those of the other API version.
func OtherGeneration(glob, age, conditionType, status, reason string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		list := fmt.Sprintf(`{conditions: [{type: %s, status: %q, reason: %s, lastTransitionTime: %q}]}`,
			conditionType, status, reason, s.Ago(age))
		if s.Beta2() {
			s.Patch(glob, `status: {deprecated: {v1beta1: %s}}`, list)
		} else {
			s.Patch(glob, `status: {v1beta2: %s}`, list)
		}
	}
}

// Desire sets the cluster's desired version, and nothing else.
func Desire(version string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Desire(version) }
}

// Upgrade is past its pause, with no Machine replaced yet.
func Upgrade(version string) Edit {
	return All(Desire(version), func(_ *madeup.Supervisor, c *madeup.Cluster) { c.MoveAddons(version) })
}

// Pause starts an upgrade whose add-ons have not moved yet.
func Pause(version, age string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Pause(version, age) }
}

// Machine adds a running Machine.
func Machine(suffix, version, age string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddMachine(suffix, version, age) }
}

// Moved has Machines replaced by ones of another version.
func Moved(glob, version string) Edit {
	return Patch(glob, `spec: {version: %s}`, madeup.ReleaseOf(version).Kubernetes)
}

// Starting adds a Machine that has no node yet.
func Starting(suffix, age, phase string) Edit {
	return func(s *madeup.Supervisor, c *madeup.Cluster) {
		c.AddMachine(suffix, c.Release.Version, age)
		s.Patch("Machine/shop-"+suffix, `status: {phase: %s, nodeRef: null, certificatesExpiryDate: null}`, phase)
	}
}

// Deleting marks Machines as being deleted.
func Deleting(glob, age string) Edit {
	return Patch(glob, `{metadata: {deletionTimestamp: %q}, status: {phase: Deleting}}`, Ago(age))
}

// Draining starts the drain of a Machine, with a line for its condition's message.
func Draining(suffix, age, line string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Drain(suffix, age, line) }
}

// DrainRule adds a MachineDrainRule.
func DrainRule(spec string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { AddRule(s, "by-hand", spec) }
}

// Pod adds a pod on a Machine's node.
func Pod(namespace, name, machine, labels string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddPod(namespace, name, machine, labels) }
}

// Neighbour adds another cluster.
func Neighbour(namespace, name, version string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.AddCluster(namespace, name, version) }
}

// NoWorkloadAccess leaves the workload cluster unread.
func NoWorkloadAccess(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside = nil }

// ReleaseOf is the glob of a release, in both its kinds.
func ReleaseOf(version string) string { return "*Release/" + version + "-*" }

// FailedInstall makes PackageInstalls fail.
func FailedInstall(glob, message string) Edit {
	return Patch(glob, `status: {usefulErrorMessage: %q, conditions: [{type: ReconcileFailed, status: "True"}]}`, message)
}

// FirstTKC rewrites the TanzuKubernetesCluster with the fields of v1alpha1.
func FirstTKC(version, class, storage string) Edit {
	return Patch("TanzuKubernetesCluster/shop", `
apiVersion: run.tanzu.vmware.com/v1alpha1
spec:
  distribution: {version: %s, fullVersion: %s}
  topology:
    controlPlane: {count: 1, class: best-effort-small, storageClass: gold, tkr: null, vmClass: null, replicas: null}
    nodePools: null
    workers: {count: 2, class: %s, storageClass: %s}`, version[:5], madeup.ReleaseOf(version).Version, class, storage)
}

// FromArgo marks the Cluster as managed by Argo CD.
var FromArgo = Annotate(Shop, "argocd.argoproj.io/tracking-id", "fleet:cluster.x-k8s.io/Cluster:team-a/shop")

// App adds a workload with its pods and PodDisruptionBudget.
func App(a madeup.App) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddApp(a) }
}

// Strategy sets the pool's rollout strategy, where its MachineDeployment has it.
func Strategy(yaml string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		if s.Beta2() {
			s.Patch(Pool, `spec: {rollout: {strategy: {%s}}}`, yaml)
		} else {
			s.Patch(Pool, `spec: {strategy: {%s}}`, yaml)
		}
	}
}

// NoSurge makes the pool delete a Machine before it creates one.
var NoSurge = Strategy("type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}")

// DrainTimeout gives Machines a drain timeout of ten minutes.
func DrainTimeout(glob string) Edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		if s.Beta2() {
			s.Patch(glob, `spec: {deletion: {nodeDrainTimeoutSeconds: 600}}`)
		} else {
			s.Patch(glob, `spec: {nodeDrainTimeout: 10m}`)
		}
	}
}

// Variable sets one of the Cluster's variables.
func Variable(name, value string) Edit {
	return SetPath(Shop, "/spec/topology/variables/-", fmt.Sprintf("{name: %s, value: %s}", name, value))
}

// Event adds a warning Event.
func Event(kind, suffix, age, reason, message string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddEvent(kind, suffix, age, reason, message) }
}

// PowerOn stalls an upgrade on a VM that cannot be powered on.
func PowerOn(_ *madeup.Supervisor, c *madeup.Cluster) { c.StallOnPowerOn("v1.33.1") }

// Begun has the control plane replaced ten minutes after the start, and nothing since.
func Begun(age string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Begin("v1.33.1", age) }
}

// Addon adds a ClusterAddon.
func Addon(name, ready string) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddAddon(name, ready, "no such package") }
}

// Budget adds one over the pods with app=web, with the status that its controller would give it.
func Budget(name, spec string, healthy, desired, expected int) Edit {
	return AddInside(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %s, namespace: web, generation: 1}
spec: {selector: {matchLabels: {app: web}}, %s}
status: {observedGeneration: 1, currentHealthy: %d, desiredHealthy: %d, expectedPods: %d, disruptionsAllowed: %d}`,
		name, spec, healthy, desired, expected, max(healthy-desired, 0))
}

// HeldPod is the pod web/web-1 on np-1, under a budget that never lets it go.
var HeldPod = All(Pod("web", "web-1", "np-1", "app: web"), Budget("web", "minAvailable: 1", 1, 1, 1))

// Velero adds Velero, which uses a host port, to the Supervisor.
func Velero(s *madeup.Supervisor, _ *madeup.Cluster) { s.AddVelero() }

// StallOnPort stalls a rollout of the VKS service on a host port.
func StallOnPort(s *madeup.Supervisor, _ *madeup.Cluster) { s.StallOnPort() }

// ShareFields gives the control plane's old settings a second field manager.
func ShareFields(manager string, version madeup.Generation) Edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.ShareFields(manager, version) }
}

// AddRule adds a named MachineDrainRule.
func AddRule(s *madeup.Supervisor, name, spec string) {
	s.Add(`{apiVersion: cluster.x-k8s.io/%s, kind: MachineDrainRule, metadata: {name: %s, namespace: team-a}, spec: %s}`,
		s.Generation, name, spec)
}

// Service is the glob of the VKS service's PackageInstall.
const Service = "PackageInstall/svc-tkg.vsphere.vmware.com"

// Reading changes how a snapshot was read.
type Reading func(*snapshot.Snapshot)

// Forbidden records that listing a kind was forbidden.
func Forbidden(kind *api.Kind) Reading {
	return func(snap *snapshot.Snapshot) { snapshottest.Unread(snap, false, kind, snapshot.Forbidden) }
}

const shopManifest = `apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: shop, namespace: team-a}
spec:
  topology:
    class: builtin-generic-v3.3.0
    version: v1.32.3+vmware.1-fips
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
      - {name: np, class: node-pool, replicas: 2}
    variables:
    - {name: vmClass, value: best-effort-small}
    - {name: storageClass, value: gold}
    - {name: ntp, value: time.example.com}
    - {name: nodePoolVolumes, value: [{name: containerd, mountPath: /var/lib/containerd, capacity: {storage: 50Gi}}]}
`

// Propose returns the manifest of a scene's cluster, with each old text replaced by the new one that follows it.
func Propose(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(shopManifest)
}

// DaemonSet adds one, with more of its metadata as YAML without braces, and makes it the controller of the pods that match a glob.
func DaemonSet(namespace, name, metadata, pods string) Edit {
	add := AddInside(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: %s, name: %s, %s}}`, namespace, name, metadata)
	if pods == "" {
		return add
	}
	return All(add, OwnedBy(pods, "apps/v1", "DaemonSet", name))
}

// OwnedBy gives the objects inside the cluster that match a glob a controller.
func OwnedBy(glob, apiVersion, kind, name string) Edit {
	return PatchInside(glob, `metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}]}`,
		apiVersion, kind, name)
}

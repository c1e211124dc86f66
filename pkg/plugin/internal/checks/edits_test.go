package checks

import (
	"fmt"

	"kubectl-vks/internal/madeup"
)

// The edits that scenes are made of.

var (
	beta1 = []madeup.Generation{madeup.V1beta1}
	beta2 = []madeup.Generation{madeup.V1beta2}
	asTKC = []madeup.Option{madeup.AsTKC}
)

const (
	shop      = "Cluster/shop"
	cp1       = "Machine/shop-cp-1"
	np1       = "Machine/shop-np-1"
	bootstrap = "ClusterBootstrap/shop"
	pool      = "MachineDeployment/shop-np"
	kcp       = "KubeadmControlPlane/shop-cp"
	kapp      = "PackageInstall/shop-kapp-controller"
)

func patch(glob, yaml string, args ...any) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Patch(glob, yaml, args...) }
}

func patchInside(glob, yaml string, args ...any) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside.Patch(glob, yaml, args...) }
}

// set reaches into lists, as a JSON patch's add.
func set(glob, path, yaml string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		s.Edit(glob, `[{op: add, path: %q, value: %s}]`, path, yaml)
	}
}

func add(yaml string, args ...any) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Add(yaml, args...) }
}

func addInside(yaml string, args ...any) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside.Add(yaml, args...) }
}

func remove(glob string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.Remove(glob) }
}

func annotate(glob, key, value string) edit {
	return patch(glob, `metadata: {annotations: {%q: %q}}`, key, value)
}

func label(glob, key, value string) edit {
	return patch(glob, `metadata: {labels: {%q: %q}}`, key, value)
}

func ago(age string) string { return (&madeup.Supervisor{Now: now}).Ago(age) }

func condition(glob, age, conditionType, status, reason, message string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		s.SetCondition(glob, s.Since(age, conditionType, status, reason, message))
	}
}

// otherGeneration sets a condition where an object keeps those of the other API version.
func otherGeneration(glob, age, conditionType, status, reason string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		list := fmt.Sprintf(`{conditions: [{type: %s, status: %q, reason: %s, lastTransitionTime: %q}]}`, conditionType, status, reason, s.Ago(age))
		if s.Beta2() {
			s.Patch(glob, `status: {deprecated: {v1beta1: %s}}`, list)
		} else {
			s.Patch(glob, `status: {v1beta2: %s}`, list)
		}
	}
}

func desire(version string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Desire(version) }
}

// upgrade is past its pause, with no Machine replaced yet.
func upgrade(version string) edit {
	return all(desire(version), func(_ *madeup.Supervisor, c *madeup.Cluster) { c.MoveAddons(version) })
}

func pause(version, age string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Pause(version, age) }
}

func machine(suffix, version, age string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddMachine(suffix, version, age) }
}

// moved has Machines replaced by ones of another version.
func moved(glob, version string) edit {
	return patch(glob, `spec: {version: %s}`, madeup.ReleaseOf(version).Kubernetes)
}

// starting adds a Machine that has no node yet.
func starting(suffix, age, phase string) edit {
	return func(s *madeup.Supervisor, c *madeup.Cluster) {
		c.AddMachine(suffix, c.Release.Version, age)
		s.Patch("Machine/shop-"+suffix, `status: {phase: %s, nodeRef: null, certificatesExpiryDate: null}`, phase)
	}
}

func deleting(glob, age string) edit {
	return patch(glob, `{metadata: {deletionTimestamp: %q}, status: {phase: Deleting}}`, ago(age))
}

func draining(suffix, age, line string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Drain(suffix, age, line) }
}

func drainRule(spec string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { addRule(s, "by-hand", spec) }
}

func pod(namespace, name, machine, labels string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddPod(namespace, name, machine, labels) }
}

func neighbour(namespace, name, version string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) { s.AddCluster(namespace, name, version) }
}

func noWayIn(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside = nil }

// releaseOf is the glob of a release, in both its kinds.
func releaseOf(version string) string { return "*Release/" + version + "-*" }

func failedInstall(glob, message string) edit {
	return patch(glob, `status: {usefulErrorMessage: %q, conditions: [{type: ReconcileFailed, status: "True"}]}`, message)
}

// firstTKC rewrites the TanzuKubernetesCluster with the fields of v1alpha1.
func firstTKC(version, class, storage string) edit {
	return patch("TanzuKubernetesCluster/shop", `
apiVersion: run.tanzu.vmware.com/v1alpha1
spec:
  distribution: {version: %s, fullVersion: %s}
  topology:
    controlPlane: {count: 1, class: best-effort-small, storageClass: gold, tkr: null, vmClass: null, replicas: null}
    nodePools: null
    workers: {count: 2, class: %s, storageClass: %s}`, version[:5], madeup.ReleaseOf(version).Version, class, storage)
}

var fromArgo = annotate(shop, "argocd.argoproj.io/tracking-id", "fleet:cluster.x-k8s.io/Cluster:team-a/shop")

func app(a madeup.App) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddApp(a) }
}

// strategy sets the pool's rollout strategy, where its MachineDeployment has it.
func strategy(yaml string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		if s.Beta2() {
			s.Patch(pool, `spec: {rollout: {strategy: {%s}}}`, yaml)
		} else {
			s.Patch(pool, `spec: {strategy: {%s}}`, yaml)
		}
	}
}

var noSurge = strategy("type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}")

func drainTimeout(glob string) edit {
	return func(s *madeup.Supervisor, _ *madeup.Cluster) {
		if s.Beta2() {
			s.Patch(glob, `spec: {deletion: {nodeDrainTimeoutSeconds: 600}}`)
		} else {
			s.Patch(glob, `spec: {nodeDrainTimeout: 10m}`)
		}
	}
}

// variable sets one of the Cluster's variables.
func variable(name, value string) edit {
	return set(shop, "/spec/topology/variables/-", fmt.Sprintf("{name: %s, value: %s}", name, value))
}

func event(kind, suffix, age, reason, message string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddEvent(kind, suffix, age, reason, message) }
}

func powerOn(_ *madeup.Supervisor, c *madeup.Cluster) { c.StallOnPowerOn("v1.33.1") }

// begun has the control plane replaced ten minutes after the start, and nothing since.
func begun(age string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Begin("v1.33.1", age) }
}

func addon(name, ready string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddAddon(name, ready, "no such package") }
}

package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/integration/topology"
)

type fieldsEntries = []metav1.ManagedFieldsEntry

// traps are the ways in which a simpler repair does harm, or too little.
func (s ownershipTests) traps() map[string]func(*testing.T) {
	tests := map[string]func(*testing.T){
		"failing apply": s.failingApply, "siblings": s.siblings, "disk setup": s.diskSetup,
		"other manager": s.otherManager, "racing upgrade": s.racingUpgrade, "wiped by the write": s.wiped,
		"name-only seed": s.nameOnlySeed, "other argument lists": s.otherArgumentLists,
	}
	if s.Generation == testbed.V1beta2 {
		tests["reordering"] = s.reordering
	}
	return tests
}

// dropLegacyEntry is the simpler repair.
func dropLegacyEntry(t *testing.T, c *topology.Cluster) {
	c.EditManagedFields(t, func(now fieldsEntries) fieldsEntries {
		return slices.DeleteFunc(now, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "manager" && e.Subresource == "" })
	})
}

func fieldsEntry(c *topology.Cluster, manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: operation, APIVersion: c.ControlPlane.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
	}
}

// A write at v1beta1 passes through a map, which forgets the order of the arguments.
func (s ownershipTests) reordering(t *testing.T) {
	c := s.NewCluster(t, "reordering")
	c.Break(t, topology.Legacy)
	c.SetPaused(t, true)
	before := c.Arguments(t)
	s.clean(t, c, 0, "changed")
	expectEqual(t, "the arguments", c.Arguments(t), before)

	old := c.ControlPlane.DeepCopy()
	old.SetAPIVersion("controlplane.cluster.x-k8s.io/v1beta1")
	c.Supervisor.Patch(t, old, `metadata: {labels: {made: up}}`)
	if after := c.Arguments(t); slices.Equal(before, after) {
		t.Errorf("the control kept its order: %v", after)
	}
}

// The made-up policy stands for whatever refuses the new version beside the old settings.
const noOldMountsPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-old-mounts}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [kubeadmcontrolplanes]}]
  validations:
  - expression: "!object.metadata.name.startsWith('failing') || !object.spec.version.startsWith('v1.33') || !has(object.spec.kubeadmConfigSpec.mounts)"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-old-mounts}
spec: {policyName: no-old-mounts, validationActions: [Deny]}
`

func (s ownershipTests) failingApply(t *testing.T) {
	s.Supervisor.LoadYAML(t, noOldMountsPolicy)
	c := s.NewCluster(t, "failing")
	c.Break(t, topology.Legacy)
	testbed.Eventually(t, "the policy to be in force", func() error {
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"version": "v1.33.0"}}`))
		if err := s.Supervisor.Client.Patch(t.Context(), c.ControlPlane.DeepCopy(), patch, client.DryRunAll); !strings.Contains(fmt.Sprint(err), "no-old-mounts") {
			return fmt.Errorf("the answer is %w", err)
		}
		return nil
	})
	c.BeginUpgrade(t, topology.NewVersion, topology.NewClass)
	testbed.Eventually(t, "the apply to fail", func() error {
		if reason := testbed.Condition(s.Supervisor.Get(t, c.Object), "TopologyReconciled").Reason; !strings.HasSuffix(reason, "ReconcileFailed") {
			return fmt.Errorf("the reason is %q", reason)
		}
		return nil
	})

	spec := c.Spec(t)
	mustContain(t, s.clean(t, c, 3, "unchanged").Message, "can release a waiting upgrade")
	expectEqual(t, "the spec", c.Spec(t), spec)
	expectEqual(t, "the plan warns of a rollout", s.clean(t, c, 0, "changed", "--allow-rollout").Rollout, true)
	c.FinishRollout(t, topology.NewVersion, topology.NewClass)
	expectBlockingFields(t, c)
}

// The fix's own answer to this state is tested by the method fix.
func (s ownershipTests) nameOnlySeed(t *testing.T) {
	c := s.NewCluster(t, "seeded")
	c.Break(t, topology.Empty)
	mustContain(t, s.clean(t, c, 3, "unchanged").Message, "its next apply may be the upgrade")
	expectEqual(t, "the claims", claimsOf(t, c), nil)

	c.EditManagedFields(t, func(fieldsEntries) fieldsEntries {
		return fieldsEntries{fieldsEntry(c, "capi-topology", "Apply", `{"f:metadata": {"f:name": {}}}`)}
	})
	c.Upgrade(t, topology.NewVersion, topology.NewClass)
	expectBlockingFields(t, c, allBlockingFields...)
}

// When managedFields are empty, Cluster API 1.14 gives the topology controller the arguments of every component.
// Any entry of that controller turns this repair off, so the fix's entry must hold them all.
func (s ownershipTests) otherArgumentLists(t *testing.T) {
	const lists = 5
	untouched, control, fixed := s.NewCluster(t, "lists-untouched"), s.NewCluster(t, "lists-control"), s.NewCluster(t, "lists")
	clusters := []*topology.Cluster{untouched, control, fixed}
	for _, c := range clusters {
		c.Break(t, topology.Empty)
		expectEqual(t, "lists with the old argument", c.OldArguments(t), lists)
	}

	// The control's entry has only the API server's argument.
	argument := `"f:cloud-provider": {}`
	if s.Generation == testbed.V1beta2 {
		argument = `"k:{\"name\":\"cloud-provider\",\"value\":\"external\"}": {".": {}, "f:name": {}, "f:value": {}}`
	}
	claim := `{"f:spec": {"f:kubeadmConfigSpec": {"f:clusterConfiguration": {"f:apiServer": {"f:extraArgs": {` + argument + `}}}}}}`
	control.EditManagedFields(t, func(fieldsEntries) fieldsEntries {
		return fieldsEntries{fieldsEntry(control, "capi-topology", "Apply", claim)}
	})
	plan := strings.Join(s.clean(t, fixed, 0, "changed", "--allow-rollout").Steps, " ")
	for _, component := range []string{"controller manager", "scheduler", "etcd", "kubelet (init)", "kubelet (join)"} {
		mustContain(t, plan, "hand "+component+" argument "+topology.OldArgument)
	}

	for _, c := range clusters {
		c.Upgrade(t, topology.NewVersion, topology.NewClass)
	}
	expectEqual(t, "lists with the old argument after the fix", fixed.OldArguments(t), 0)
	expectEqual(t, "those of the control", control.OldArguments(t), lists)
	expectBlockingFields(t, control, "diskSetup", "mounts")
	if s.Generation == testbed.V1beta2 {
		expectEqual(t, "those after Cluster API's own repair", untouched.OldArguments(t), 0)
	} else {
		expectEqual(t, "those on Cluster API 1.8, which has no repair", untouched.OldArguments(t), lists)
	}
}

func (s ownershipTests) siblings(t *testing.T) {
	control, fixed := s.NewClusterOf(t, "siblings-control", topology.BareClass), s.NewClusterOf(t, "siblings", topology.BareClass)
	sans := func(c *topology.Cluster) []string {
		names, _, _ := unstructured.NestedStringSlice(s.Supervisor.Get(t, c.ControlPlane).Object, "spec", "kubeadmConfigSpec", "clusterConfiguration", "apiServer", "certSANs")
		return names
	}
	for _, c := range []*topology.Cluster{control, fixed} {
		c.AddArgument(t, handAddedArgument, "30")
		s.Supervisor.Patch(t, c.ControlPlane, `spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {certSANs: [api.example.com]}}}}`, client.FieldOwner("kubectl-edit"))
		c.EditManagedFields(t, func(now fieldsEntries) fieldsEntries {
			return slices.DeleteFunc(now, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "kubectl-edit" })
		})
		c.Break(t, topology.Legacy)
	}
	dropLegacyEntry(t, control)
	mustContain(t, strings.Join(s.clean(t, fixed, 0, "changed").Steps, " "), handAddedArgument, "certSANs to kubectl-vks")

	control.Upgrade(t, topology.NewVersion, topology.BareClass)
	fixed.Upgrade(t, topology.NewVersion, topology.BareClass)
	expectEqual(t, "the API server's settings", append(fixed.Arguments(t), sans(fixed)...), []string{handAddedArgument, "api.example.com"})
	expectEqual(t, "those of the control", append(control.Arguments(t), sans(control)...), nil)
}

// While another manager owns the diskSetup node, handing over what is under it cannot remove it.
// That the leaves are enough otherwise is tested by the method fix.
func (s ownershipTests) diskSetup(t *testing.T) {
	c := s.NewCluster(t, "disks")
	c.Break(t, topology.Orphaned)
	c.EditManagedFields(t, func(now fieldsEntries) fieldsEntries {
		return append(now, fieldsEntry(c, "storage-team", "Update", `{"f:spec": {"f:kubeadmConfigSpec": {"f:diskSetup": {}}}}`))
	})
	mustContain(t, s.clean(t, c, 3, "changed", "--allow-rollout").Remains, "diskSetup is owned by storage-team")
	s.waitFor(t, c, "diskSetup")
	disks, _, _ := unstructured.NestedMap(s.Supervisor.Get(t, c.ControlPlane).Object, "spec", "kubeadmConfigSpec", "diskSetup")
	expectEqual(t, "the parts of diskSetup", len(disks), 2)
}

func (s ownershipTests) otherManager(t *testing.T) {
	c := s.NewCluster(t, "edited")
	c.Break(t, topology.Orphaned)
	s.Supervisor.Patch(t, c.ControlPlane, `spec: {kubeadmConfigSpec: {mounts: [[LABEL=data, /data]]}}`, client.FieldOwner("kubectl-edit"))
	for _, status := range []string{"changed", "unchanged"} {
		result := s.clean(t, c, 3, status, "--allow-rollout")
		mustContain(t, result.Remains, "mounts is owned by kubectl-edit")
		mustContain(t, result.Command, "kubectl edit")
		s.waitFor(t, c, "mounts")
	}
}

func (s ownershipTests) waitFor(t *testing.T, c *topology.Cluster, left ...string) {
	t.Helper()
	testbed.Eventually(t, "the other fields to go", func() error {
		if got := c.BlockingFields(t); !slices.Equal(got, left) {
			return fmt.Errorf("it has %v", got)
		}
		return nil
	})
}

// cleanAround runs the fix, and has something happen once the server has taken its write.
func (s ownershipTests) cleanAround(t *testing.T, c *topology.Cluster, event func()) testbed.Result {
	proxy := testbed.StartProxy(t, s.Supervisor.Admin)
	written, resume := make(chan struct{}), make(chan struct{})
	proxy.After(testbed.Writes, func(testbed.Request) {
		select {
		case written <- struct{}{}:
			<-resume
		case <-resume:
		}
	})
	unblock := sync.OnceFunc(func() { close(resume) })
	defer unblock()
	p := testbed.Start(t, testbed.Kubeconfig(t, proxy.Context("sv", topology.Namespace)),
		"managedfields", "clean", c.Object.GetName(), "--yes", "--request-timeout", testbed.Patience.String())
	p.WaitForOutput(t, "Saved backup")
	<-written
	event()
	unblock()
	return p.Wait(t)
}

func (s ownershipTests) racingUpgrade(t *testing.T) {
	c := s.NewCluster(t, "racing")
	c.Break(t, topology.Legacy)
	result := s.cleanAround(t, c, func() { c.Upgrade(t, topology.NewVersion, topology.NewClass) }).Expect(t, 0)
	mustContain(t, result.Stdout, "The spec has changed since")
	expectBlockingFields(t, c)
}

func (s ownershipTests) wiped(t *testing.T) {
	c := s.NewCluster(t, "wiped")
	c.Break(t, topology.Legacy)
	result := s.cleanAround(t, c, func() { c.Break(t, topology.Empty) }).Expect(t, 3)
	mustContain(t, result.Stdout, "owned by nobody")
}

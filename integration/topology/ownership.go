package topology

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

// Ownership is a way in which a control plane's managedFields are broken.
type Ownership string

const (
	// Legacy has a v1beta1 entry of "manager" that co-owns the whole spec.
	Legacy Ownership = "legacy"
	// Empty has no entries. The cluster is left paused, or the controller would apply again at once.
	Empty Ownership = "empty"
	// BeforeFirstApply has that co-owner. On V1beta2 the cluster is left paused, or the controller would mend it.
	BeforeFirstApply Ownership = "before-first-apply"
	// Stuck is Legacy after an upgrade to NewVersion and NewClass.
	Stuck Ownership = "stuck"
	// Orphaned is Stuck without the co-owner, so that nobody owns the blocking fields.
	Orphaned Ownership = "orphaned"
)

// BrokenOwnerships lists them all.
var BrokenOwnerships = []Ownership{Legacy, Empty, BeforeFirstApply, Stuck, Orphaned}

// Break puts a healthy cluster into the state.
func (c *Cluster) Break(t testing.TB, state Ownership) {
	t.Helper()
	type entries = []metav1.ManagedFieldsEntry
	empty := func(entries) entries { return entries{{}} }
	switch {
	case state == Legacy:
		c.AddCoOwner(t, "manager", testbed.V1beta1)
	case state == Empty:
		c.SetPaused(t, true)
		c.EditManagedFields(t, empty)
	case state == BeforeFirstApply && c.Generation == testbed.V1beta2:
		c.SetPaused(t, true)
		c.AddCoOwner(t, string(BeforeFirstApply), c.Generation)
	case state == BeforeFirstApply:
		c.EditManagedFields(t, empty)
		testbed.Eventually(t, "the controller to apply again", func() error {
			now := c.Supervisor.Get(t, c.ControlPlane).GetManagedFields()
			if !slices.ContainsFunc(now, managedBy(string(BeforeFirstApply))) {
				return fmt.Errorf("the entries are %v", now)
			}
			return nil
		})
	case state == Stuck:
		c.Break(t, Legacy)
		c.Upgrade(t, NewVersion, NewClass)
	case state == Orphaned:
		c.Break(t, Stuck)
		c.EditManagedFields(t, func(now entries) entries { return slices.DeleteFunc(now, managedBy("manager")) })
	default:
		t.Fatalf("no such state: %q", state)
	}
}

func managedBy(manager string) func(metav1.ManagedFieldsEntry) bool {
	return func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }
}

// AddCoOwner adds the entry that the manager would have, had it created the control plane at that version.
func (c *Cluster) AddCoOwner(t testing.TB, manager string, version testbed.Generation) {
	t.Helper()
	twin := c.ControlPlane.DeepCopy()
	twin.SetAPIVersion("controlplane.cluster.x-k8s.io/" + string(version))
	twin.Object["spec"] = c.Supervisor.Get(t, twin).Object["spec"]
	twin.SetName(twin.GetName() + "-twin")
	if err := c.Supervisor.Client.Create(t.Context(), twin, client.DryRunAll, client.FieldOwner(manager)); err != nil {
		t.Fatalf("working out the entry of %s: %v", manager, err)
	}
	c.EditManagedFields(t, func(now []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
		return append(now, twin.GetManagedFields()...)
	})
}

// EditManagedFields rewrites the control plane's entries, and calls edit again after a conflict.
func (c *Cluster) EditManagedFields(t testing.TB, edit func([]metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry) {
	t.Helper()
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := c.Supervisor.Get(t, c.ControlPlane)
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
			"resourceVersion": live.GetResourceVersion(),
			"managedFields":   edit(live.GetManagedFields()),
		}})
		if err != nil {
			return err
		}
		return c.Supervisor.Client.Patch(t.Context(), live, client.RawPatch("application/merge-patch+json", patch))
	})
	if err != nil {
		t.Fatalf("editing managedFields: %v", err)
	}
}

// BlockingFields returns those of cloud-provider, diskSetup and mounts that the control plane has, in that order.
func (c *Cluster) BlockingFields(t testing.TB) []string {
	t.Helper()
	var fields []string
	if slices.Contains(c.Arguments(t), "cloud-provider") {
		fields = append(fields, "cloud-provider")
	}
	config, _, _ := unstructured.NestedMap(c.Supervisor.Get(t, c.ControlPlane).Object, "spec", "kubeadmConfigSpec")
	for _, name := range []string{"diskSetup", "mounts"} {
		if config[name] != nil {
			fields = append(fields, name)
		}
	}
	return fields
}

// WaitUntilUnblocked waits until no blocking field is left.
func (c *Cluster) WaitUntilUnblocked(t testing.TB) {
	t.Helper()
	testbed.Eventually(t, "the blocking fields to go", func() error {
		if left := c.BlockingFields(t); len(left) > 0 {
			return fmt.Errorf("%v are left, and the topology says: %s", left, c.reconciled(t))
		}
		return nil
	})
}

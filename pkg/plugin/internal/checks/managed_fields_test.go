package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func shareFields(manager string, version madeup.Generation) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.ShareFields(manager, version) }
}

func TestManagedFields(t *testing.T) {
	const kcp, stuck, broken = "KubeadmControlPlane/shop-cp", "blocker FieldsStuck", "warning OwnershipBroken"
	legacy := shareFields("manager", madeup.V1beta1)
	orphaned := set(kcp, "/metadata/managedFields/0/fieldsV1", `{"f:spec": {"f:version": {}}}`)
	verify(t, "managed-fields", []scene{
		{name: "healthy", want: "pass"},
		{name: "healthy, with mounts", release: "v1.31.7", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NoTopology"},
		{name: "a legacy manager", want: stuck, edit: legacy, says: []string{`cloud-provider is co-owned by the old controller's field manager "manager"`, "managedfields clean shop", "VKS 3.5.0"}, omits: []string{"--allow-rollout"}},
		{name: "before-first-apply", want: stuck, edit: shareFields("before-first-apply", madeup.V1beta1)},
		{name: "an empty list", want: stuck, edit: patch(kcp, `metadata: {managedFields: null}`), says: []string{"owned by nobody"}},
		{name: "owned by nobody", want: stuck, edit: orphaned, says: []string{"--allow-rollout"}},
		{name: "a manager that stays", want: stuck, edit: shareFields("kubectl-edit", madeup.V1beta1), says: []string{"claim of kubectl-edit", "by hand"}},
		{name: "already stuck", want: stuck, edit: all(legacy, upgrade("v1.33.1"))},
		{name: "while the topology controller fails", want: stuck, says: []string{"--allow-rollout"}, edit: all(legacy, condition(shop, "1h", "TopologyReconciled", "False", "ReconcileFailed", ""))},
		{name: "mounts, before a rebase", release: "v1.31.7", want: stuck, edit: legacy, says: []string{"diskSetup and mounts", "rebase to class builtin-generic-v3.3.0"}, omits: []string{"cloud-provider"}},
		{name: "mounts, after a rebase", release: "v1.31.7", to: "v1.31.14", want: stuck, edit: all(
			legacy, patch(shop, `spec: {topology: {class: builtin-generic-v3.3.0, classRef: {name: builtin-generic-v3.3.0}}}`))},
		{name: "look-alike: mounts, with the rebase off", release: "v1.31.7", want: broken, edit: all(legacy, annotate(shop, api.SkipRebaseAnnotation, ""))},
		{name: "look-alike: a patch", to: "v1.32.7", want: broken, edit: legacy, says: []string{"a later one"}},
		{name: "look-alike: no blocking field", release: "v1.33.1", want: broken, edit: legacy, says: []string{"the old controller's entry"}},
		{name: "look-alike: today's manager, on other fields", generations: beta2, release: "v1.33.1", want: "pass", edit: shareFields("manager", madeup.V1beta2)},
		{name: "no control plane", want: "unknown NotFound", edit: remove(kcp)},
	})
}

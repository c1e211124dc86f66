package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestStorageQuota(t *testing.T) {
	const policy, quota, gold = "StoragePolicyQuota/*", "ResourceQuota/*", "gold" + api.StorageQuotaSuffix
	const gone, full, tight = "blocker StorageClassNotAssigned", "blocker NoRoomForNode", "warning NoRoomForNode"
	limit := func(size string) edit { return patch(policy, `spec: {limit: %s}`, size) }
	override := func(variable string) edit {
		return set(shop, "/spec/topology/workers/machineDeployments/0/variables", "{overrides: ["+variable+"]}")
	}
	verify(t, "storage-quota", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "a pool's class is gone", want: gone, edit: override("{name: storageClass, value: silver}"), says: []string{"silver, of pool np", "describe storagepolicyquotas"}},
		{name: "a volume's class is gone", want: gone, edit: override("{name: volumes, value: [{capacity: 5Gi, storageClass: silver}]}")},
		{name: "gone on vSphere 7", generations: vSphere7, want: gone, says: []string{"describe resourcequotas"}, edit: patch(quota, `spec: {hard: {%s: null, silver%s: 1Ti}}`, gold, api.StorageQuotaSuffix)},
		{name: "gone, in the fields of v1alpha1", generations: vSphere7, want: gone, edit: firstTKC("v1.22.9", "best-effort-small", "silver"), says: []string{"pool workers"}},
		{name: "no room", want: full, edit: limit("301Gi")},
		{name: "no room, for a pool that does not surge", want: tight, edit: all(limit("320Gi"), noSurge)},
		{name: "no room, as the surge node has taken it", want: tight, edit: all(limit("301Gi"), machine("np-3", "v1.32.3", "1m"))},
		{name: "no room, unless the boot disk is small", want: tight, edit: limit("369Gi"), says: []string{"leaves 69Gi", "needs 70Gi"}},
		{name: "look-alike: just enough room", want: "pass", edit: limit("370Gi")},
		{name: "reserved, by another class of the policy", want: full, edit: set(policy, "/status/total/-", `{storageClassName: gold-latebinding, scQuotaUsage: {used: "0", reserved: 650Gi}}`)},
		{name: "no room on vSphere 7", generations: vSphere7, want: full, edit: patch(quota, `status: {used: {%s: 951Gi}}`, gold), says: []string{"needs 50Gi"}},
		{name: "look-alike: no boot disk on vSphere 7", generations: vSphere7, want: "pass", edit: patch(quota, `status: {used: {%s: 950Gi}}`, gold)},
		{name: "over the limit, with no volumes", generations: vSphere7, want: tight, says: []string{"no room"}, edit: all(
			firstTKC("v1.22.9", "best-effort-small", "gold"), patch(quota, `status: {used: {%s: 2Ti}}`, gold))},
		{name: "look-alike: a large pool of no nodes", want: "pass", edit: all(limit("320Gi"), set(shop, "/spec/topology/workers/machineDeployments/0/replicas", "0"))},
		{name: "look-alike: no limit", want: "pass", edit: limit("null")},
		{name: "look-alike: no status yet", want: "pass", edit: patch(policy, `status: null`)},
		{name: "no status to tell by", want: "warning StorageClassInDoubt", edit: patch(policy, `{metadata: {name: other}, status: null}`)},
		{name: "no class named", want: "skipped NotNamed", edit: patch(shop, `spec: {topology: {variables: null}}`)},
	})
}

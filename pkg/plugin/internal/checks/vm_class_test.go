package checks

import (
	"testing"
)

func TestVMClass(t *testing.T) {
	const missing = "blocker VMClassMissing"
	override := set(shop, "/spec/topology/workers/machineDeployments/0/variables", `{overrides: [{name: vmClass, value: large}]}`)
	large := func(namespace string) edit {
		return add(`{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {name: large, namespace: %s}}`, namespace)
	}
	verify(t, "vm-class", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "the cluster's is gone", want: missing, edit: all(patch("VirtualMachineClass/*", `metadata: {name: other}`), fromArgo), says: []string{"the control plane and pool np", "change it in git"}},
		{name: "a pool's is in another namespace", want: missing, edit: all(override, large("team-b")), says: []string{"large, of pool np", "get virtualmachineclasses.vmoperator.vmware.com -n team-a"}},
		{name: "look-alike: a pool's is there", want: "pass", edit: all(override, large("team-a"))},
		{
			name: "the class is there, and its binding gone", generations: vSphere7, want: missing, says: []string{"get virtualmachineclassbindings"},
			edit: patch("VirtualMachineClassBinding/*", `{metadata: {name: other}, classRef: {name: other}}`),
		},
		{name: "look-alike: a binding with its own name", generations: vSphere7, want: "pass", edit: patch("VirtualMachineClassBinding/*", `metadata: {name: other}`)},
		{name: "gone, in the fields of v1alpha1", generations: vSphere7, want: missing, edit: firstTKC("v1.22.9", "large", "gold"), says: []string{"large, of pool workers"}},
		{name: "none named", want: "skipped NotNamed", edit: patch(shop, `spec: {topology: {variables: null}}`)},
	})
}

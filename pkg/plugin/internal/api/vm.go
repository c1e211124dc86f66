package api

import (
	"cmp"
	"slices"
	"strings"
)

// InfraMachine is a VSphereMachine, or a WCPMachine.
type InfraMachine struct {
	Header
	Status TwoGenerations `json:"status,omitzero"`
}

func (m *InfraMachine) trim() {
	m.Status.merge(func(c Condition) bool { return c.Status == False && c.Type != "Paused" && c.Type != "Deleting" })
}

// VirtualMachine is VM Operator's VirtualMachine.
type VirtualMachine struct {
	Header
	Status struct {
		Conditioned
		PowerState string `json:"powerState,omitempty"`
		VMIP       string `json:"vmIp,omitempty"` // v1alpha1
		Network    struct {
			IPv4 string `json:"primaryIP4,omitempty"`
			IPv6 string `json:"primaryIP6,omitempty"`
		} `json:"network,omitzero"`
	} `json:"status,omitzero"`
}

func (vm *VirtualMachine) trim() {
	vm.Status.Conditions = slices.DeleteFunc(vm.Status.Conditions, func(c Condition) bool { return c.Status != False })
}

// Address is the VM's IP address, or "".
func (vm *VirtualMachine) Address() string {
	return cmp.Or(vm.Status.Network.IPv4, vm.Status.Network.IPv6, vm.Status.VMIP)
}

// PoweredOn reports whether the VM runs. The first version spells the state in lower case.
func (vm *VirtualMachine) PoweredOn() bool {
	return strings.EqualFold(vm.Status.PowerState, "PoweredOn")
}

package api

import (
	"cmp"
	"slices"
	"strings"
	"time"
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

// Event is Kubernetes' Event.
type Event struct {
	Header
	About struct {
		Kind string `json:"kind,omitempty"`
		Name string `json:"name,omitempty"`
	} `json:"involvedObject,omitzero"`
	Type    string    `json:"type,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Message Message   `json:"message,omitempty"`
	Count   int32     `json:"count,omitzero"`
	Last    time.Time `json:"lastTimestamp,omitzero"`
	// The newer API writes these instead.
	Time   time.Time `json:"eventTime,omitzero"`
	Series struct {
		Count int32     `json:"count,omitzero"`
		Last  time.Time `json:"lastObservedTime,omitzero"`
	} `json:"series,omitzero"`
}

// A namespace also has the Events of whatever else its users run.
func (e *Event) trim() {
	if e.About.Kind != "VirtualMachine" && e.About.Kind != "Machine" {
		*e = Event{Header: e.Header}
	}
}

// LastSeen is when it last happened.
func (e *Event) LastSeen() time.Time { return cmp.Or(e.Series.Last, e.Last, e.Time, e.Created) }

// Times is how often it has happened.
func (e *Event) Times() int { return int(max(e.Count, e.Series.Count, 1)) }

package lifecycle

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// advice is the next step for what a VM's conditions and Events say.
type advice struct {
	when   *regexp.Regexp
	remedy string
	// cause is the check, if any, that knows more.
	cause string
}

// vmAdvice has the more particular first: a quota is enforced by a webhook, and a power-on fails for lack of memory.
func vmAdvice() []advice {
	when := func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }
	return []advice{
		{when(`storage quota|storagepolicyquota`), "Raise the vSphere Namespace's storage limit, or free some storage.", "storage-quota"},
		{when(`exceeded quota`), "Raise that quota in the vSphere Namespace.", ""},
		{when(`ReconcilePaused`), "Find out who paused the VM, and have them undo that.", ""},
		{
			when(`ClassReady|virtualmachineclass`),
			"Add the VM class to the vSphere Namespace again, or change to one that is there.", "vm-class",
		},
		{when(`Image(Cache)?Ready|virtualmachineimage|library`), "Check that the content library is synced, and holds the image.", ""},
		{when(`failed calling webhook`), "Check that the Supervisor's pods behind that webhook run.", ""},
		{when(`admission webhook`), "Change what the webhook refuses, in the Cluster or in the vSphere Namespace.", ""},
		{
			when(`NetworkReady|AllocIP|subnet|ip ?pool|network ?interface`),
			"Check that the workload network has a free address, and that its NSX or vSphere networking is up.", "",
		},
		{
			when(`StorageReady|datastore|disk space|VolumeAttachment|persistentvolumeclaim`),
			"Check that the storage policy has a datastore with room, and that the VM's volumes are bound.", "",
		},
		{
			when(`sufficient|resource pool|reservation|admission control`),
			"Raise the vSphere Namespace's CPU or memory limit, free capacity on the hosts, or use a best-effort VM class.", "",
		},
		{
			when(`Placement|ZoneMismatch|compatible host`),
			"Check that the zone has a host that fits the VM class and the storage policy.", "",
		},
		{
			when(`ToolsNotRunning|NetworkAddress|GuestCustomization|GuestBootstrap`),
			"Open the VM's console. Check that it has booted, and that its network gives it an address.", "",
		},
		{when(`power(ing| )?on|PowerState`), "Find the VM's power-on task in vCenter, which says why it fails.", ""},
	}
}

// followVM follows a Machine down to whatever says why its VM is stuck, and advises by that.
func followVM(p *check.Pass, f *check.Finding, m *inventory.Machine, otherwise string) {
	own := m.Conditions.Get("InfrastructureReady")
	said := []string{own.Reason + " " + string(own.Message)}
	// Each object repeats some of what the next says.
	quote := func(obj api.Ref, label, reason string, message api.Message) {
		text := cmp.Or(reason, "no reason given")
		if message != "" {
			text = strings.TrimPrefix(reason+": "+message.Quoted(), ": ")
		}
		if message == "" || !strings.Contains(f.Message, strings.Trim(message.Quoted(), `"`)) {
			f.Message += fmt.Sprintf(" %s %s has %s: %s.", obj.Kind, obj.Name, label, text)
		}
		f.Chain = append(f.Chain, report.Step{Object: obj, Label: label, Message: text})
		said = append(said, label+" "+reason+" "+string(message))
	}

	infras := check.Get(p, inventory.InfraMachines)
	vm := vmOf(p, m)
	if infra := infras.Find(func(infra *api.InfraMachine) bool { return infra.Name == m.InfraMachine }); infra != nil {
		if c, ok := mostTelling(infra.Status.Conditions); ok && vm == nil {
			quote(infra.Ref(), c.Type, c.Reason, c.Message)
		} else if ok {
			f.Follow(infra.Ref(), cmp.Or(c.Reason, "not ready"))
		}
	}
	if vm == nil {
		deadEnd(f, m.Ref(), "Its VirtualMachine", check.Get(p, inventory.VirtualMachines).Gap)
	} else {
		f.Follow(vm.Ref(), vmState(vm))
		f.Objects, f.Command = append(f.Objects, vm.Ref()), p.On("describe", vm.Ref())
		if c, ok := mostTelling(vm.Status.Conditions); ok {
			quote(vm.Ref(), c.Type, c.Reason, c.Message)
		}
		if e := lastWarning(p, vm); e != nil {
			quote(vm.Ref(), fmt.Sprintf("Event %s (%s)", e.Reason, plain.Count(e.Times(), "time")), "", e.Message)
		}
		deadEnd(f, vm.Ref(), "The VM's Events", check.Get(p, inventory.Events).Gap)
	}
	f.Remedy = otherwise
	if !m.Deleting() {
		advise(p, f, m, said)
	}
}

// advise goes by the deepest thing said that it knows.
func advise(p *check.Pass, f *check.Finding, m *inventory.Machine, said []string) {
	// A cluster may be called anything, such as subnet-test.
	unnamed := strings.NewReplacer(m.Name, "", p.Cluster.Namespace+"/", "")
	all := vmAdvice()
	for _, text := range slices.Backward(said) {
		if i := slices.IndexFunc(all, func(a advice) bool { return a.when.MatchString(unnamed.Replace(text)) }); i >= 0 {
			if f.Remedy = all[i].remedy; all[i].cause != "" {
				f.Causes, f.Stands = append(f.Causes, all[i].cause), true
			}
			return
		}
	}
}

func vmOf(p *check.Pass, m *inventory.Machine) *api.VirtualMachine {
	vms := check.Get(p, inventory.VirtualMachines)
	return cmp.Or(
		vms.Find(func(vm *api.VirtualMachine) bool { return vm.Controller().Name == m.InfraMachine }),
		vms.Find(func(vm *api.VirtualMachine) bool { return vm.Name == m.Name }))
}

func vmState(vm *api.VirtualMachine) string {
	power := "powered off"
	switch {
	case vm.PoweredOn():
		power = "powered on"
	case vm.Status.PowerState == "":
		power = "not created"
	}
	if vm.Deleting() {
		power = "being deleted"
	}
	return power + ", " + cmp.Or(vm.Address(), "no address")
}

// vagueConditions sum up others, or only follow from them. The vaguest is last.
var vagueConditions = []string{"VirtualMachineTools", "VirtualMachinePowerStateSynced", "VirtualMachineCreated", "Ready"}

func mostTelling(conditions api.Conditions) (api.Condition, bool) {
	if len(conditions) == 0 {
		return api.Condition{}, false
	}
	return slices.MinFunc(conditions, func(a, b api.Condition) int {
		return slices.Index(vagueConditions, a.Type) - slices.Index(vagueConditions, b.Type)
	}), true
}

func lastWarning(p *check.Pass, vm *api.VirtualMachine) *api.Event {
	events := lists.Filter(check.Get(p, inventory.Events).Objects, func(e *api.Event) bool {
		about := e.About.Kind == vm.Kind && e.About.Name == vm.Name && !e.LastSeen().Before(vm.Created)
		// A VM that runs has got over what went wrong long ago.
		return about && e.Type == corev1.EventTypeWarning && (!vm.PoweredOn() || p.Recent(e.LastSeen()))
	})
	if len(events) == 0 {
		return nil
	}
	return slices.MaxFunc(events, func(a, b *api.Event) int { return a.LastSeen().Compare(b.LastSeen()) })
}

const bootLog = "/var/log/cloud-init-output.log"

// followBoot tells how to reach the VM of a Machine that has no node.
func followBoot(p *check.Pass, f *check.Finding, m *inventory.Machine) {
	f.Remedy, f.Causes, f.Stands = "Read "+bootLog+" on its VM.", append(f.Causes, "admission-webhook"), true
	vm := vmOf(p, m)
	if vm == nil {
		f.Follow(m.Ref(), "its node has not joined")
		deadEnd(f, m.Ref(), "Its VirtualMachine", check.Get(p, inventory.VirtualMachines).Gap)
		return
	}
	f.Message += " Its VM is " + vmState(vm) + "."
	f.Follow(vm.Ref(), vmState(vm)+", but its node has not joined")
	if address, err := netip.ParseAddr(vm.Address()); err == nil && address.Zone() == "" {
		f.Remedy += " The key is in Secret " + p.Cluster.Name + "-ssh."
		f.Command = command.Join("ssh", "vmware-system-user@"+address.String(), "sudo", "tail", "-n", "100", bootLog)
	}
}

// deadEnd says how far a chain got, if what would come next was not read.
func deadEnd(f *check.Finding, last api.Ref, what string, gap *input.Gap) {
	if gap == nil || gap.Effect() == input.Absent {
		return
	}
	why := "could not be read"
	switch gap.Reason {
	case string(snapshot.Forbidden):
		why = "may not be read by this login"
	case string(snapshot.Missing), string(snapshot.AssumedEmpty):
		why = "went unread"
	case input.NoWorkload:
		why = "went unread, with --no-workload"
	}
	f.Message += " " + what + " " + why + "."
	f.Chain = append(f.Chain, report.Step{Object: last, Label: "no further", Message: what + " " + why})
}

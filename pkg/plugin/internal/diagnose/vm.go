package diagnose

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// vmAdvice is the next step for a VM whose conditions or Events match a pattern.
type vmAdvice struct {
	pattern *regexp.Regexp
	remedy  string
	// suspects are the stages whose findings would explain it.
	suspects []Stage
}

func advice(pattern, remedy string, suspects ...Stage) vmAdvice {
	return vmAdvice{regexp.MustCompile("(?i)" + pattern), remedy, suspects}
}

// allAdvice has the more specific first: a webhook enforces a quota, and a power-on fails for lack of memory.
var allAdvice = sync.OnceValue(func() []vmAdvice {
	return []vmAdvice{
		advice(`storage quota|storagepolicyquota`, "Raise the vSphere Namespace's storage limit, or free some storage.", Storage),
		advice(`exceeded quota`, "Raise that quota in the vSphere Namespace."),
		advice(`ReconcilePaused`, "Find out who paused the VM, and have them unpause it."),
		advice(`ClassReady|virtualmachineclass`,
			"Add the VM class to the vSphere Namespace again, or change to one that is there.", VMClass),
		advice(`Image(Cache)?Ready|virtualmachineimage|library`, "Check that the content library is synced, and holds the image."),
		advice(`failed calling webhook`, "Check that the Supervisor's pods behind that webhook are running."),
		advice(`admission webhook`, "Change what the webhook refuses, in the Cluster or in the vSphere Namespace."),
		advice(`NetworkReady|AllocIP|subnet|ip ?pool|network ?interface`,
			"Check that the workload network has a free address, and that its NSX or vSphere networking is up."),
		advice(`StorageReady|datastore|disk space|VolumeAttachment|persistentvolumeclaim`,
			"Check that the storage policy has a datastore with free space, and that the VM's volumes are bound."),
		advice(`sufficient|resource pool|reservation|admission control`,
			"Raise the vSphere Namespace's CPU or memory limit, free capacity on the hosts, or use a best-effort VM class."),
		advice(`Placement|ZoneMismatch|compatible host`, "Check that the zone has a host that fits the VM class and the storage policy."),
		advice(`ToolsNotRunning|NetworkAddress|GuestCustomization|GuestBootstrap`,
			"Open the VM's console. Check that it has booted, and that its network gives it an address."),
		advice(`power(ing| )?on|PowerState`, "Find the VM's power-on task in vCenter, which says why it fails."),
	}
})

// virtualMachine follows a Machine to its VSphereMachine, its VM and the VM's last warning Event.
func (d *describer) virtualMachine(m *inventory.Machine, defaultRemedy string) {
	own := m.Conditions.Get(clusterv1.InfrastructureReadyCondition)
	evidence := []string{own.Reason + " " + string(own.Message)}
	vm := d.vmOf(m)
	if infra, reported := d.infraCondition(m); reported && vm == nil {
		evidence = append(evidence, d.quote(infra.object, infra.Type, infra.Reason, infra.Message))
	} else if reported {
		d.follow(infra.object, cmp.Or(infra.Reason, "not ready"))
	}

	if vm != nil {
		ref := vm.Ref()
		d.follow(ref, vmState(vm))
		d.Objects = append(d.Objects, ref)
		d.Command = d.supervisor.On("describe", ref)
		if c, found := mostSpecific(vm.Status.Conditions); found {
			evidence = append(evidence, d.quote(ref, c.Type, c.Reason, c.Message))
		}
		if e := d.lastWarning(vm); e != nil {
			source := fmt.Sprintf("Event %s (%s)", e.Reason, plain.Count(e.Times(), "time"))
			evidence = append(evidence, d.quote(ref, source, "", e.Message))
		}
		d.notRead(ref, "The VM's Events", input.Partial(d.view, inventory.Events).Gap)
	} else {
		d.notRead(m.Ref(), "Its VirtualMachine", input.Partial(d.view, inventory.VirtualMachines).Gap)
	}
	d.Remedy = defaultRemedy
	if !m.Deleting() {
		d.advise(m, evidence)
	}
}

// quote follows an object to one of its conditions or Events, and returns all of that text.
func (d *describer) quote(obj api.Ref, source, reason string, message api.Message) string {
	text := cmp.Or(reason, "no reason given")
	if message != "" {
		text = strings.TrimPrefix(reason+": "+message.Quoted(), ": ")
	}
	// Each object repeats some of what the next one says.
	if message == "" || !strings.Contains(d.Message, strings.Trim(message.Quoted(), `"`)) {
		d.say(fmt.Sprintf("%s %s has %s: %s.", obj.Kind, obj.Name, source, text))
	}
	d.follow(obj, text)
	d.last.Source = source
	return source + " " + reason + " " + string(message)
}

// advise picks the remedy for the deepest evidence that it recognizes.
func (d *describer) advise(m *inventory.Machine, evidence []string) {
	// Names must not match a pattern: a cluster may be called subnet-test.
	withoutNames := strings.NewReplacer(m.Name, "", m.Namespace+"/", "")
	for _, text := range slices.Backward(evidence) {
		text = withoutNames.Replace(text)
		for _, a := range allAdvice() {
			if a.pattern.MatchString(text) {
				d.Remedy = a.remedy
				d.suspect(a.suspects...)
				return
			}
		}
	}
}

type objectCondition struct {
	object api.Ref
	api.Condition
}

// infraCondition returns the most specific condition of a Machine's VSphereMachine, if it has any.
func (d *describer) infraCondition(m *inventory.Machine) (objectCondition, bool) {
	infra := input.Partial(d.view, inventory.InfraMachines).Find(func(infra *api.InfraMachine) bool { return infra.Name == m.InfraMachine })
	if infra == nil {
		return objectCondition{}, false
	}
	c, found := mostSpecific(infra.Status.Conditions)
	return objectCondition{infra.Ref(), c}, found
}

func (d *describer) vmOf(m *inventory.Machine) *api.VirtualMachine {
	vms := input.Partial(d.view, inventory.VirtualMachines)
	return cmp.Or(
		vms.Find(func(vm *api.VirtualMachine) bool { return vm.Controller().Name == m.InfraMachine }),
		vms.Find(func(vm *api.VirtualMachine) bool { return vm.Name == m.Name }))
}

func vmState(vm *api.VirtualMachine) string {
	power := "powered off"
	switch {
	case vm.Deleting():
		power = "being deleted"
	case vm.PoweredOn():
		power = "powered on"
	case vm.Status.PowerState == "":
		power = "not created"
	}
	return power + ", " + cmp.Or(vm.Address(), "no address")
}

// generalConditions summarize others, or only follow from them. The most general is last.
var generalConditions = []string{"VirtualMachineTools", "VirtualMachinePowerStateSynced", "VirtualMachineCreated", "Ready"}

func mostSpecific(conditions api.Conditions) (api.Condition, bool) {
	if len(conditions) == 0 {
		return api.Condition{}, false
	}
	return slices.MinFunc(conditions, func(a, b api.Condition) int {
		return slices.Index(generalConditions, a.Type) - slices.Index(generalConditions, b.Type)
	}), true
}

func (d *describer) lastWarning(vm *api.VirtualMachine) *api.Event {
	events := lists.Filter(input.Partial(d.view, inventory.Events).Objects, func(e *api.Event) bool {
		aboutVM := e.About.Kind == vm.Kind && e.About.Name == vm.Name && !e.LastSeen().Before(vm.Created)
		// A running VM has recovered from an old warning.
		return aboutVM && e.Type == corev1.EventTypeWarning && (!vm.PoweredOn() || d.Recent(e.LastSeen()))
	})
	if len(events) == 0 {
		return nil
	}
	return slices.MaxFunc(events, func(a, b *api.Event) int { return a.LastSeen().Compare(b.LastSeen()) })
}

const bootLog = "/var/log/cloud-init-output.log"

// boot says how to reach the VM of a Machine whose node has not joined.
func (d *describer) boot(m *inventory.Machine) {
	d.Remedy = "Read " + bootLog + " on the Machine's VM."
	if vm := d.vmOf(m); vm == nil {
		d.follow(m.Ref(), "its node has not joined")
		d.notRead(m.Ref(), "Its VirtualMachine", input.Partial(d.view, inventory.VirtualMachines).Gap)
	} else {
		d.say("Its VM is " + vmState(vm) + ".")
		d.follow(vm.Ref(), vmState(vm)+", but its node has not joined")
		if address, err := netip.ParseAddr(vm.Address()); err == nil && address.Zone() == "" {
			d.Remedy += " The SSH key is in Secret " + d.view.Cluster().Name + "-ssh."
			d.Command = command.Join("ssh", "vmware-system-user@"+address.String(), "sudo", "tail", "-n", "100", bootLog)
		}
	}
	d.suspect(NewNode, Webhooks)
}

package lifecycle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/rollout"
)

// Progress is the check progress.
var Progress = &check.Check{
	ID:      "progress",
	Summary: "A rollout is under way, and is getting nowhere",
	Doc: check.Doc{
		Cause: "A rollout can stall for a cause that no check knows, and can look busy while it does: " +
			"a health check replaces each new Machine, or every Machine is out of date as soon as it is made.",
		Evidence: "Progress is when the add-ons moved, an up-to-date Machine became ready, or an old one went. " +
			"None for twice --stall-after is a blocker. So is a roll that goes on though all its Machines were made long after it began. " +
			"A new node that is not ready, an in-place update and a lifecycle hook each have --stall-after.",
		Remedy: "Follow the finding, which names the object that says why, or else the controller that should act.",
		Source: "Cluster API's documentation of rollouts, health checks and lifecycle hooks",
	},
	Reads: check.Needs(
		rollout.CurrentProgress, inventory.Cluster, inventory.InfraMachines, inventory.VirtualMachines, inventory.Events,
		inventory.HealthCheckDiagnostics, inventory.NodeDiagnostics, inventory.PodDiagnostics, inventory.WebhookDiagnostics,
	),
	Run:         findStalls,
	PassMessage: "No rollout is under way, or it is making progress.",
}

func findStalls(p *check.Pass) []check.Finding {
	progress := check.Get(p, rollout.CurrentProgress)
	if !progress.Active {
		return nil
	}
	var findings []check.Finding
	for _, pool := range progress.Pools {
		for _, m := range pool.Busy() {
			findings = append(findings, stalledMachine(p, m)...)
		}
	}
	still, front := progress.Still(p.Clock), progress.Front
	switch hook := blockingHook(p); {
	case progress.Last.IsZero() && findings == nil:
		return check.Skip("NotDated", "A rollout is under way, but nothing tells since when.")
	case hook != "" && still > p.StallAfter:
		return append(findings, heldByHook(p, hook))
	case front != nil && front.Endless(2*p.StallAfter):
		return append(findings, endlessRoll(p, front))
	case still <= 2*p.StallAfter:
		return findings
	case progress.Replacing:
		return []check.Finding{replacedAgain(p, progress)}
	case findings == nil:
		return []check.Finding{noProgress(p, progress)}
	}
	return findings
}

// stalledMachine has the stages that come after provisioning, which machine-stuck has.
func stalledMachine(p *check.Pass, m *inventory.Machine) []check.Finding {
	updating := m.Conditions.Get(clusterv1.MachineUpdatingCondition)
	trouble, troubled := m.NodeTrouble()
	switch {
	case m.Deleting():
	case m.Phase == string(clusterv1.MachinePhaseUpdating) && !updating.Since.IsZero() && !p.Recent(updating.Since):
		state := "updating in place for " + plain.Age(p.Age(updating.Since))
		f := check.Finding{
			Reason: "UpdateStuck", Message: fmt.Sprintf("Machine %s has been %s. Its in-place update says: %s.",
				m.Name, state, updating.Why()),
			Remedy: "Do not delete the Machine. Open a support case, and attach a snapshot.", Command: p.SnapshotCommand(),
		}
		f.Follow(m.Ref(), "its update says: "+updating.Why())
		return []check.Finding{stuckMachine(p, f, m, state)}
	case m.ControlPlane && trouble.Type == clusterv1.ReadyCondition: // that is one of its components
	case m.Running() && troubled && p.Age(m.Created) > p.StallAfter && !p.Recent(trouble.Since):
		state := "not ready for " + plain.Age(p.Age(cmp.Or(trouble.Since, m.Created)))
		f := check.Finding{
			Reason:  "NodeNotReady",
			Message: fmt.Sprintf("Machine %s has a node, and has been %s: %s.", m.Name, state, trouble.Why()),
		}
		followNode(p, &f, m)
		return []check.Finding{stuckMachine(p, f, m, state)}
	}
	return nil
}

var lifecycleHook = regexp.MustCompile(`\b(Before|After)\w+Upgrade\b`)

// blockingHook goes by the message, as the reason differs between versions of Cluster API.
func blockingHook(p *check.Pass) string {
	topology := check.Get(p, inventory.Cluster).Conditions.Get(clusterv1.ClusterTopologyReconciledCondition)
	if topology.Status != api.False || topology.ReconcileFailed() {
		return ""
	}
	return lifecycleHook.FindString(string(topology.Message))
}

func heldByHook(p *check.Pass, hook string) check.Finding {
	c := check.Get(p, inventory.Cluster)
	topology := c.Conditions.Get(clusterv1.ClusterTopologyReconciledCondition)
	f := check.Finding{
		Status: check.Blocker, Reason: "HookBlocking", Symptom: check.Stuck, Objects: []api.Ref{c.Ref()}, Causes: []string{"upgrade-hold"},
		Message: fmt.Sprintf("The lifecycle hook %s holds the upgrade: %s.", hook, topology.Why()),
		Remedy:  "Fix what the hook's message names, or read the log of the runtime extension that answers it.",
		Command: p.On("describe", c.Ref()),
	}
	f.Follow(c.Ref(), "held by the hook "+hook+": "+topology.Why())
	return f
}

// ownerOf names a pool by its owner, or else by its cluster.
func ownerOf(p *check.Pass, pool *rollout.Pool) api.Ref {
	if pool == nil || pool.Owner == nil {
		return new(check.Get(p, inventory.Cluster)).Ref()
	}
	return pool.Owner.Ref()
}

func endlessRoll(p *check.Pass, pool *rollout.Pool) check.Finding {
	owner := ownerOf(p, pool)
	f := check.Finding{
		Status: check.Blocker, Reason: "EndlessRollout", Symptom: check.Stuck, Objects: []api.Ref{owner},
		Message: fmt.Sprintf("The rollout of %s began %s ago and does not end: it is replacing Machines that it made itself.",
			pool, plain.Age(p.Age(pool.Since))),
		Remedy: "Find what keeps changing its spec or templates, such as a git sync, a webhook or a variable. " +
			"Take a snapshot for support.",
		Command: p.SnapshotCommand(),
	}
	f.Follow(owner, "keeps replacing Machines that it made itself")
	if i := slices.IndexFunc(pool.Outdated, (*inventory.Machine).OutOfDate); i >= 0 {
		m := pool.Outdated[i]
		why := m.Conditions.Get(clusterv1.MachineUpToDateCondition).Why()
		f.Message += fmt.Sprintf(" Machine %s is out of date already: %s.", m.Name, why)
		f.Follow(m.Ref(), "out of date already: "+why)
	}
	return f
}

func replacedAgain(p *check.Pass, progress rollout.Progress) check.Finding {
	pool := progress.Front
	owner := ownerOf(p, pool)
	f := check.Finding{
		Status: check.Blocker, Reason: "NewMachinesReplaced", Symptom: check.Stuck, Objects: []api.Ref{owner}, Command: p.On("describe", owner),
		Message: fmt.Sprintf("For %s no new Machine of %s has become ready. Its health check replaces each, again and again.",
			plain.Age(p.Age(progress.Last)), pool),
		Remedy: "Look at the next new Machine before it is replaced.",
	}
	f.Follow(owner, "no new Machine has become ready for "+plain.Age(p.Age(progress.Last)))
	if healthCheck := check.Get(p, inventory.HealthCheckDiagnostics).Find(pool.WatchedBy); healthCheck != nil {
		limit := "allows a node " + plain.Age(healthCheck.StartupTimeout()) + " to start"
		f.Message += fmt.Sprintf(" MachineHealthCheck %s %s.", healthCheck.Name, limit)
		f.Follow(healthCheck.Ref(), "replaces each new Machine, and "+limit)
	}
	if len(pool.Coming) == 0 {
		return f
	}
	newest := slices.MaxFunc(pool.Coming, func(a, b *inventory.Machine) int { return a.Created.Compare(b.Created) })
	var stage check.Finding
	if newest.Running() {
		trouble, _ := newest.NodeTrouble()
		stage.Message = "Its node is not ready: " + trouble.Why() + "."
		followNode(p, &stage, newest)
	} else {
		stage = provisioningStage(p, newest)
	}
	stage = stuckMachine(p, stage, newest, "the newest, made "+plain.Age(p.Age(newest.Created))+" ago")
	f.Message += " The newest is Machine " + newest.Name + ". " + stage.Message
	f.Objects, f.Chain = append(f.Objects, stage.Objects...), append(f.Chain, stage.Chain...)
	f.Remedy, f.Command, f.Causes, f.Stands = stage.Remedy, stage.Command, stage.Causes, true
	return f
}

func noProgress(p *check.Pass, progress rollout.Progress) check.Finding {
	pool, c := progress.Front, check.Get(p, inventory.Cluster)
	owner := ownerOf(p, pool)
	state := "no progress for " + plain.Age(p.Age(progress.Last))
	f := check.Finding{Status: check.Blocker, Reason: "NoProgress", Symptom: check.Unexplained, Objects: []api.Ref{owner}}
	f.Follow(owner, state)
	awaited, controller := "the Cluster's topology", "capi-controller-manager"
	switch {
	case progress.AwaitsAddons && (pool == nil || c.IsPaused()):
		awaited, controller = "the add-ons", "tanzu-addons-controller-manager"
	case pool != nil:
		if awaited = pool.String(); pool.ControlPlane && pool.Rolling() {
			controller = "capi-kubeadm-control-plane-controller-manager"
		}
	}
	f.Message = fmt.Sprintf("The rollout has made %s, and waits for %s.", state, awaited)
	quote := func(obj api.Ref, c api.Condition) {
		f.Message += fmt.Sprintf(" %s %s has %s: %s.", obj.Kind, obj.Name, c.Type, c.Why())
		f.Chain = append(f.Chain, report.Step{Object: obj, Label: c.Type, Message: c.Why()})
	}
	if pool != nil && rollout.ScalingUp(pool.Pool).Message != "" {
		quote(owner, rollout.ScalingUp(pool.Pool))
	} else if topology := c.Conditions.Get(clusterv1.ClusterTopologyReconciledCondition); topology.Status == api.False {
		quote(c.Ref(), topology)
	}
	f.Remedy = "Read the log of " + controller + ", which should act next. It runs on the Supervisor, in the namespace that this shows."
	f.Command = p.Supervisor.Kubectl("get", "deployments", "-A", "--field-selector", "metadata.name="+controller)
	return f
}

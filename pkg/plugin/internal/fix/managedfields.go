package fix

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/ownership"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// settling is the time that the topology controller gets to act on a repair.
const settling = 10 * time.Second

// CleanInputs are what Clean needs read.
var CleanInputs = []*inventory.Input{inventory.ClusterObject, inventory.Ownership}

// Clean fixes the field ownership of one cluster's control plane.
type Clean struct {
	Env
	Inventory    *inventory.Inventory
	Cluster      *inventory.Cluster
	AllowRollout bool
	Verbose      bool
}

// Plan implements Task.
func (t *Clean) Plan(ctx context.Context) (*Plan, error) {
	c, p := t.Cluster, planFor(t.Cluster.NamespacedName)
	if err := need(t.Inventory, c, inventory.ClusterObject); err != nil {
		return p, err
	}
	if !c.HasTopology() {
		p.Message = "No ClusterClass defines the cluster, so the topology controller does not own its control plane."
		return p, nil
	}
	if g := t.Inventory.Gap(inventory.Ownership, c); g != nil {
		return p, errors.New(g.Message + " " + g.Remedy)
	}
	p.Object, p.Message = c.ControlPlane.Ref(), "The control plane's field ownership is sound."
	// A fleet's sound control planes cost no request of their own.
	if ownership.Diagnose(c.ControlPlane).Healthy() && !t.Verbose {
		return p, nil
	}
	obj, situation, err := t.read(ctx)
	if err != nil {
		return p, err
	}
	p.before, p.Object, p.uid = obj, obj.Ref(), obj.UID
	if t.Verbose {
		p.Details = describeEntries("now", obj.Entries)
	}
	d := ownership.Diagnose(obj.ControlPlane)
	if d.Healthy() {
		return p, nil
	}
	p.Message = describeDiagnosis(d)
	if hazard := d.Hazard(situation); hazard != "" && !t.AllowRollout {
		// Whether that blocks depends on the blocking fields, and on nothing else.
		p.Message += " Nothing is written without --allow-rollout: " + hazard + "."
		t.judge(p, d)
		return p, nil
	}
	repair, err := obj.Repair(situation, t.AllowRollout)
	if err != nil {
		return p, err
	}
	after, err := obj.With(repair.Entries)
	if err != nil {
		return p, err
	}
	if len(repair.Steps) == 0 || after.Applied {
		t.judge(p, after)
	} else if len(after.Stuck) > 0 {
		p.Message += " The topology controller should then claim the settings that it wants, at its next apply."
	}
	if len(repair.Steps) > 0 {
		p.setFields(t.Env, obj, repair)
		p.Rollout = p.Rollout || situation.Failing
		if t.Verbose {
			p.Details = append(p.Details, describeEntries("then", repair.Entries)...)
		}
	}
	return p, nil
}

func (t *Clean) read(ctx context.Context) (*ownership.Object, ownership.Situation, error) {
	c := t.Cluster
	obj, err := t.controlPlane(ctx, c.Namespace, c.ControlPlane.Name)
	if err != nil {
		return nil, ownership.Situation{}, err
	}
	ref, raw, err := t.get(ctx, api.Clusters, c.Namespace, c.Name)
	if err != nil {
		return nil, ownership.Situation{}, err
	}
	set, err := snapshot.Of(api.Clusters, ref.APIVersion, raw)
	if err != nil {
		return nil, ownership.Situation{}, fmt.Errorf("reading %s: %w", ref, err)
	}
	return obj, ownership.SituationOf(inventory.New(&snapshot.Snapshot{Supervisor: set}).Clusters[0], obj.ControlPlane), nil
}

func (e Env) controlPlane(ctx context.Context, namespace, name string) (*ownership.Object, error) {
	ref, raw, err := e.get(ctx, api.ControlPlanes, namespace, name)
	if err != nil {
		return nil, err
	}
	obj, err := ownership.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return obj, nil
}

func (p *Plan) setFields(e Env, obj *ownership.Object, repair ownership.Repair) {
	p.Steps, p.UndoNote = repair.Steps, "a backup is saved first, for kubectl vks managedfields restore."
	p.Rollout, p.HoldsSecret = repair.HandsOver, ownership.HoldSecret(repair.Entries)
	p.patch(obj.ResourceVersion, api.Set("/metadata/managedFields", repair.Entries))
	p.Backup = &Backup{
		Supervisor: e.Server, Cluster: p.Cluster, Object: obj.Ref(), UID: obj.UID,
		Before: obj.Entries, After: repair.Entries, Values: repair.Values,
	}
}

// judge says what is left to do about the fields that are still stuck.
func (t *Clean) judge(p *Plan, d ownership.Diagnosis) {
	p.Remains, p.Command = "", ""
	if len(d.Stuck) == 0 {
		return
	}
	p.Remains = ownership.Describe(d.Stuck) + "."
	var retained []string
	for _, f := range d.Stuck {
		retained = append(retained, f.Retained...)
	}
	if len(retained) > 0 {
		p.Remains += fmt.Sprintf(" What %s owns is never taken from it: remove the setting by hand.", plain.List(plain.Sorted(retained)))
		p.Command = t.kubectl("edit", p.Object)
	}
	if slices.ContainsFunc(d.Stuck, func(f ownership.Field) bool { return len(f.Retained) == 0 }) {
		p.Remains += " Hand the stale settings to the topology controller, and expect a control plane rollout."
		p.Command = t.Destination.VKS("managedfields", "clean", t.Cluster.Name, "--allow-rollout", "-n", t.Cluster.Namespace)
	}
}

// Vet implements vetted.
func (t *Clean) Vet(p *Plan, answer []byte) error { return vetFields(p, answer) }

func vetFields(p *Plan, answer []byte) error {
	after, err := ownership.Parse(answer)
	if err != nil {
		return err
	}
	if !after.SameSpec(p.before) {
		return errors.New("the server changed the spec as well")
	}
	if wanted, err := p.before.With(p.Backup.After); err != nil || !reflect.DeepEqual(wanted, ownership.Diagnose(after.ControlPlane)) {
		return errors.New("the server did not keep the managedFields that it was sent")
	}
	return nil
}

// Verify implements Task. The write can race an upgrade, or wipe the list by a
// fault of Kubernetes' own, so what counts is what the controller leaves behind.
func (t *Clean) Verify(ctx context.Context, p *Plan) error {
	if p.Written.IsZero() {
		return nil
	}
	t.Status.Set("Giving the topology controller a moment")
	var latest *ownership.Object
	// The controller has acted once its entry has a new time, and is done once
	// the object then holds still.
	err := poll(ctx, pollInterval, max(time.Until(p.Written.Add(settling)), pollInterval), func(ctx context.Context) (bool, error) {
		obj, err := t.controlPlane(ctx, p.Object.Namespace, p.Object.Name)
		if err != nil {
			return false, err
		}
		still := latest != nil && latest.ResourceVersion == obj.ResourceVersion
		latest = obj
		acted := !obj.SameSpec(p.before) || ownership.AppliedAt(obj.Entries) != ownership.AppliedAt(p.Backup.After)
		return t.Cluster.IsPaused() || acted && still && ownership.Diagnose(obj.ControlPlane).Healthy(), nil
	})
	if errors.Is(err, errTimedOut) {
		latest, err = t.controlPlane(ctx, p.Object.Namespace, p.Object.Name)
	}
	if err != nil {
		return fmt.Errorf("the change was written, but not verified: %w", err)
	}
	d := ownership.Diagnose(latest.ControlPlane)
	t.judge(p, d)
	p.Outcome = "The spec is as it was."
	if !latest.SameSpec(p.before) {
		p.Outcome = "The spec has changed since, so a control plane rollout follows."
	}
	if len(d.Stuck) == 0 {
		p.Outcome = "Every blocking field is gone, or owned by " + ownership.Topology + " alone. " + p.Outcome
	}
	return nil
}

func describeDiagnosis(d ownership.Diagnosis) string {
	var parts []string
	if len(d.Stuck) > 0 {
		parts = append(parts, ownership.Describe(d.Stuck))
	}
	return "Found: " + strings.Join(append(parts, d.Faults...), "; ") + "."
}

func describeEntries(when string, entries []ownership.Entry) []string {
	if len(entries) == 0 {
		return []string{when + ": no entries"}
	}
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = fmt.Sprintf("%s: %s at %s, %s", when, e, e.APIVersion, plain.Count(e.Size(), "field"))
	}
	return lines
}

// Restore undoes a Clean.
type Restore struct {
	Env
	Backup *Backup
}

// Plan implements Task.
func (t *Restore) Plan(ctx context.Context) (*Plan, error) {
	b, p := t.Backup, &Plan{}
	p.Namespace, p.Cluster, p.Object = b.Object.Namespace, b.Cluster, b.Object
	obj, err := t.controlPlane(ctx, b.Object.Namespace, b.Object.Name)
	if err != nil {
		return p, fmt.Errorf("%w. The backup was taken on %s", err, b.Supervisor)
	}
	if obj.UID != b.UID {
		return p, fmt.Errorf("the backup is of another object: it has UID %s, from %s, and this %s has %s. Check --context, and the file", b.UID, b.Supervisor, obj.Kind, obj.UID)
	}
	repair, err := obj.Restore(b.Before, b.After)
	if err != nil {
		return p, err
	}
	p.before, p.Object, p.uid = obj, obj.Ref(), obj.UID
	p.Message = "The backup's claims are in place."
	if len(repair.Steps) > 0 {
		p.Message = "From the backup of " + b.Time.Format(time.RFC3339) + "."
		p.setFields(t.Env, obj, repair)
	}
	if len(b.Values) > 0 {
		p.Message += " Settings that the controller has removed are not put back: the backup has their values."
	}
	return p, nil
}

// Vet implements vetted.
func (t *Restore) Vet(p *Plan, answer []byte) error { return vetFields(p, answer) }

// Verify implements Task.
func (t *Restore) Verify(ctx context.Context, p *Plan) error {
	if p.Written.IsZero() {
		return nil
	}
	again, err := t.Plan(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("the change was written, but not verified: %w", err)
	case again.Write != nil:
		p.Remains = "The claims were written, and something has changed them again."
	default:
		p.Outcome = "The backup's claims are in place."
	}
	return nil
}

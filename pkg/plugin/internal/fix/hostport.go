package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/hostport"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/survey"
)

var markPath = "/metadata/annotations/" + strings.ReplaceAll(api.ReplicasMark, "/", "~1")

// HostPort frees a host port for a rollout that is stuck.
type HostPort struct {
	Env
	// Holder is the namespace/name of the Deployment that may be scaled down. If
	// it is empty, only Velero may be.
	Holder string
	// Wait is whether to wait for a stall that has not begun.
	Wait bool
	// Timeout bounds that wait, and then the wait for the rollout.
	Timeout time.Duration
}

func (h HostPort) read(ctx context.Context) (*inventory.Inventory, error) {
	inputs := checks.HostPort.Inputs()
	s, err := survey.Live(ctx, h.Supervisor, survey.Request{Supervisor: true, Inputs: inputs}, nil)
	if err != nil {
		return nil, err
	}
	return s.Inventory, need(s.Inventory, nil, inputs...)
}

func stuck(inv *inventory.Inventory) []hostport.Stall {
	return slices.DeleteFunc(hostport.Stalls(inv), func(s hostport.Stall) bool { return s.Pending == nil || !s.InPlatform() })
}

// Tasks looks at the Supervisor, and returns what there is to do.
func (h HostPort) Tasks(ctx context.Context) ([]Task, error) {
	inv, err := h.read(ctx)
	if err != nil {
		return nil, err
	}
	if h.Holder != "" && !slices.ContainsFunc(inv.Deployments, func(d *api.Workload) bool { return d.Key() == h.Holder }) {
		return nil, fmt.Errorf("--holder %s: there is no such Deployment. Write it as NAMESPACE/NAME; kubectl vks preflight --supervisor names the holders", h.Holder)
	}
	var tasks []Task
	for _, m := range hostport.Marks(inv) {
		tasks = append(tasks, &scaleBack{HostPort: h, holder: m.Ref(), leftOver: true})
	}
	if tasks != nil {
		return tasks, nil
	}
	if h.Wait && len(stuck(inv)) == 0 {
		err := poll(ctx, 3*pollInterval, h.Timeout, func(ctx context.Context) (bool, error) {
			h.Status.Report("", "Waiting for a rollout to stall on a host port")
			fresh, err := h.read(ctx)
			if err == nil {
				inv = fresh
			}
			return len(stuck(inv)) > 0, err
		})
		h.Status.Clear()
		if errors.Is(err, errTimedOut) {
			return []Task{finding{message: "No rollout is stuck on a host port.", remains: fmt.Sprintf("The wait timed out: no stall began within %s.", h.Timeout)}}, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return []Task{h.choose(stuck(inv))}, nil
}

func (h HostPort) choose(stalls []hostport.Stall) Task {
	if len(stalls) == 0 {
		return finding{message: "No rollout is stuck on a host port. To stand by for one during a service upgrade, add --wait."}
	}
	for _, s := range stalls {
		for _, holder := range s.Holders {
			allowed := holder.Key() == h.Holder || h.Holder == "" && holder.IsVelero()
			if allowed && holder.Deployment != nil && s.ClearedBy(func(other *hostport.Holder) bool { return other == holder }) {
				return &scaleDown{HostPort: h, holder: holder.Ref, stall: s}
			}
		}
	}
	f := finding{}
	f.remains, f.command = h.describe(stalls[0])
	return f
}

func (h HostPort) describe(s hostport.Stall) (text, command string) {
	text = fmt.Sprintf("The rollout of %s is stuck. %s", s.Deployment.Ref(), s.Evidence())
	switch holder := s.Remedy(); {
	case holder == nil:
		return text + " Scaling one Deployment down would not free enough nodes.", h.kubectl("describe", s.Deployment.Ref())
	case holder.IsVelero():
		return text, h.Destination.VKS("hostport", "release")
	default:
		return text + " Only Velero is scaled down unasked.", h.Destination.VKS("hostport", "release", "--holder", holder.Key())
	}
}

// judge reads the whole Supervisor again, as another rollout may be stuck by now.
func (h HostPort) judge(ctx context.Context, p *Plan) error {
	inv, err := h.read(ctx)
	if err != nil {
		return fmt.Errorf("looking for rollouts that are still stuck: %w", err)
	}
	if stalls := stuck(inv); len(stalls) > 0 {
		p.Remains, p.Command = h.describe(stalls[0])
	}
	return nil
}

// finding is a Task with nothing to write.
type finding struct{ message, remains, command string }

func (f finding) Plan(context.Context) (*Plan, error) {
	p := &Plan{}
	p.Message, p.Remains, p.Command = f.message, f.remains, f.command
	return p, nil
}

func (finding) Verify(context.Context, *Plan) error { return nil }

// deployment is one that was read whole, for a write.
type deployment struct {
	*api.Workload
	annotated bool
}

func (e Env) deployment(ctx context.Context, ref api.Ref) (*deployment, error) {
	_, raw, err := e.get(ctx, api.Deployments, ref.Namespace, ref.Name)
	if err != nil {
		return nil, err
	}
	workload, err := decodeWhole[*api.Workload](ref, raw)
	if err != nil {
		return nil, err
	}
	// The decoder drops the annotations that no check reads.
	var untrimmed struct {
		Metadata struct {
			Annotations api.Present `json:"annotations"`
		} `json:"metadata"`
	}
	err = json.Unmarshal(raw, &untrimmed, api.Lenient)
	return &deployment{workload, bool(untrimmed.Metadata.Annotations)}, err
}

// scaleDown marks the holder with its replica count and scales it to zero, in one write.
type scaleDown struct {
	HostPort
	holder api.Ref
	stall  hostport.Stall
}

func (t *scaleDown) Plan(ctx context.Context) (*Plan, error) {
	p := &Plan{}
	p.Object = t.holder
	d, err := t.deployment(ctx, t.holder)
	if err != nil {
		return p, err
	}
	if d.Replicas() == 0 {
		p.Message = "It is at zero replicas already."
		return p, nil
	}
	// The stall may have ended while the operator was thinking.
	stalled, err := t.deployment(ctx, t.stall.Deployment.Ref())
	if err != nil || stalled.RolledOut() {
		p.Message = "The rollout is no longer stuck."
		return p, err
	}
	p.replicas = d.Replicas()
	count := strconv.Itoa(int(d.Replicas()))
	p.uid, p.Message = d.UID, fmt.Sprintf("The rollout of %s is stuck. %s", t.stall.Deployment.Ref(), t.stall.Evidence())
	p.Steps = []string{
		fmt.Sprintf("mark it with %s=%s, and scale it to 0", api.ReplicasMark, count),
		fmt.Sprintf("wait up to %s for the rollout to finish", t.Timeout),
		fmt.Sprintf("scale it back to %s and remove the mark, also after a timeout, an error or a signal", count),
	}
	p.UndoNote, p.Undo = "if this run is killed, the next one finds the mark and restores.", t.Destination.VKS("hostport", "release")
	mark := api.Set(markPath, count)
	if !d.annotated {
		mark = api.Set("/metadata/annotations", map[string]string{api.ReplicasMark: count})
	}
	p.patch(d.ResourceVersion, mark, api.Set("/spec/replicas", 0))
	return p, nil
}

// Vet implements vetted: without the mark there would be no undo.
func (t *scaleDown) Vet(_ *Plan, answer []byte) error {
	obj, err := api.Deployments.Decode(answer, t.holder.APIVersion)
	if err != nil || !obj.Head().HasAnnotation(api.ReplicasMark) {
		return errors.New("the server did not keep the mark")
	}
	return nil
}

func (t *scaleDown) Verify(ctx context.Context, p *Plan) error {
	ref := t.stall.Deployment.Ref()
	failures := 0
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	err := poll(ctx, pollInterval, t.Timeout, func(ctx context.Context) (bool, error) {
		d, err := t.deployment(ctx, ref)
		if err != nil {
			// Backups are off meanwhile, so do not wait blind for long.
			if failures++; failures == 2*tries {
				giveUp(err)
			}
			return false, err
		}
		failures = 0
		t.Status.Report("", fmt.Sprintf("Waiting for %s: %d of %d replicas are new, of %d pods", ref.Key(), d.Status.UpdatedReplicas, d.Replicas(), d.Status.Replicas))
		return d.RolledOut(), nil
	})
	switch {
	case errors.Is(err, errTimedOut):
		p.Remains = fmt.Sprintf("The rollout of %s did not finish within %s.", ref, t.Timeout)
		p.Command = t.kubectl("describe", ref)
		return nil
	case failures == 2*tries:
		return fmt.Errorf("waiting for the rollout: %w", context.Cause(ctx))
	case err != nil:
		return fmt.Errorf("waiting for the rollout: %w", err)
	}
	p.Outcome = fmt.Sprintf("The rollout of %s has finished.", ref)
	return t.judge(ctx, p)
}

// Revert implements temporary.
func (t *scaleDown) Revert(p *Plan) Task {
	back := &scaleBack{HostPort: t.HostPort, holder: t.holder}
	if !p.Written.IsZero() {
		back.uid, back.replicas = p.uid, p.replicas
	}
	return back
}

// scaleBack gives a marked holder its replicas back.
type scaleBack struct {
	HostPort
	holder api.Ref
	// leftOver is true when the mark is from an earlier run.
	leftOver bool
	// uid and replicas are set if this run scaled it down. They stand in for a mark
	// that has gone, as when a package manager rewrites the annotations.
	uid      types.UID
	replicas int32
}

func (t *scaleBack) Plan(ctx context.Context) (*Plan, error) {
	p := &Plan{}
	p.Object, p.Message = t.holder, "It has no mark."
	d, err := t.deployment(ctx, t.holder)
	if apierrors.IsNotFound(err) {
		return p, nil
	}
	if err != nil {
		return p, err
	}
	mark, marked := hostport.MarkOf(d.Workload)
	if !marked {
		if d.UID == t.uid && d.Replicas() == 0 {
			p.uid, p.Steps = d.UID, []string{fmt.Sprintf("scale it back to %d", t.replicas)}
			p.patch(d.ResourceVersion, api.Set("/spec/replicas", t.replicas))
		}
		return p, nil
	}
	p.uid, p.Message = d.UID, "An earlier run left its mark on it."
	ops := []api.Operation{{Op: "remove", Path: markPath}}
	switch {
	case d.Replicas() != 0:
		p.Steps = []string{fmt.Sprintf("remove the mark, and leave the %s that someone has set since", plain.Count(int(d.Replicas()), "replica"))}
	case mark.Before < 0:
		return p, fmt.Errorf("its mark %s is not a replica count. Scale it up by hand, then run this again", api.ReplicasMark)
	default:
		p.Steps, ops = []string{fmt.Sprintf("scale it back to %d, and remove the mark", mark.Before)}, append(ops, api.Set("/spec/replicas", mark.Before))
	}
	p.patch(d.ResourceVersion, ops...)
	return p, nil
}

func (t *scaleBack) Verify(ctx context.Context, p *Plan) error {
	d, err := t.deployment(ctx, t.holder)
	switch {
	case apierrors.IsNotFound(err):
		p.Outcome = t.holder.String() + " no longer exists."
	case err != nil:
		return err
	case d.HasAnnotation(api.ReplicasMark):
		return fmt.Errorf("%s still has the mark", t.holder)
	default:
		p.Outcome = fmt.Sprintf("%s is at %s.", t.holder, plain.Count(int(d.Replicas()), "replica"))
	}
	if !t.leftOver {
		return nil
	}
	if t.Wait {
		p.Remains = "This run only restored it, and has not stood by for a stall. Run the command again."
	}
	return t.judge(ctx, p)
}

package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubectl-vks/pkg/plugin/internal/connect"
)

// maxAttempts bounds the recomputing of a plan for an object that keeps changing.
const maxAttempts = 5

// revertTimeout is how long a revert keeps trying. An API server that restarts is back by then.
const revertTimeout = 45 * time.Second

var (
	errPlanChanged = errors.New("it changed after the plan was shown, so nothing was written. Run the command again")
	errBusy        = errors.New("it keeps changing, so nothing was written. Run the command again")
)

// refresh recomputes the plan, and keeps the new one only if it is the one that
// was shown, or has nothing left to write.
func (j *job) refresh(ctx context.Context) error {
	fresh, err := j.task.Plan(ctx)
	switch {
	case err != nil:
		return err
	case fresh.Write != nil && !fresh.sameAs(j.plan):
		return errPlanChanged
	case fresh.Write == nil:
		fresh.Outcome = "By the time of the write there was nothing to do. " + fresh.Message
	}
	j.plan = fresh
	return nil
}

func (j *job) vet(answer []byte) error {
	if v, ok := j.task.(vetted); ok {
		return v.Vet(j.plan, answer)
	}
	return nil
}

// isStale is true when the object is no longer what the plan was made from.
func isStale(err error, w *connect.Write) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (apierrors.IsNotFound(err) && w.Method != http.MethodPost)
}

func (e *Executor) dryRun(ctx context.Context, j *job) error {
	for range maxAttempts {
		answer, err := e.Send(ctx, *j.plan.Write, true)
		switch {
		case err == nil:
			if err := j.vet(answer); err != nil {
				return fmt.Errorf("in a dry run %w, so nothing was written", err)
			}
			return nil
		case !isStale(err, j.plan.Write):
			return e.refused(j.plan, err)
		}
		if err := j.refresh(ctx); err != nil || j.plan.Write == nil {
			return err
		}
	}
	return errBusy
}

func (e *Executor) write(ctx context.Context, j *job) error {
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		// The lock covers one object, and the plan may rest on others that changed
		// while the operator was thinking.
		if err := j.refresh(ctx); err != nil || j.plan.Write == nil {
			return err
		}
		if err := e.saveBackup(j.plan); err != nil {
			return err
		}
		// Once a write is on its way, a signal must not hide what became of it.
		uninterruptible := context.WithoutCancel(ctx)
		answer, err := e.Send(uninterruptible, *j.plan.Write, false)
		code := connect.StatusCode(err)
		switch {
		case err == nil:
			j.sent = true
			j.plan.Written = time.Now()
			if err := j.vet(answer); err != nil {
				return fmt.Errorf("on the write %w", err)
			}
			return nil
		case code < http.StatusBadRequest || code >= http.StatusInternalServerError:
			j.sent = true
			return e.checkLostWrite(uninterruptible, j, err)
		}
		e.discardBackup(j.plan)
		if apierrors.IsTooManyRequests(err) && attempt < maxAttempts {
			time.Sleep(pollInterval)
		} else if !isStale(err, j.plan.Write) {
			return e.refused(j.plan, err)
		}
	}
	return errBusy
}

// checkLostWrite finds out whether a write whose reply was lost has been made. It never
// sends it again.
func (e *Executor) checkLostWrite(ctx context.Context, j *job, cause error) error {
	fresh, err := j.task.Plan(ctx)
	if err == nil && fresh.Write == nil {
		j.plan.Written = time.Now()
		return nil
	}
	state := "It has not been made so far"
	if err != nil || !fresh.sameAs(j.plan) {
		state = "It may or may not have been made"
	}
	return fmt.Errorf("the %s of %s got no clear answer: %s. %s. Run the command again, which is safe",
		j.plan.Action, j.plan.Object, connect.Describe(cause), state)
}

func (e *Executor) refused(p *Plan, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if apierrors.IsUnauthorized(err) {
		return e.LoginExpired()
	}
	next := "Run the command again once that is fixed"
	if apierrors.IsForbidden(err) || strings.Contains(err.Error(), "denied") {
		next = cmp.Or(p.IfForbidden, "Use credentials with that right, or give what -o manifest prints to someone who has them")
	}
	return fmt.Errorf("the %s of %s failed, and nothing was changed: %s. %s",
		p.Action, p.Object, strings.TrimSuffix(connect.Describe(err), "."), next)
}

func (e *Executor) saveBackup(p *Plan) error {
	if p.Backup == nil {
		return nil
	}
	dir, err := e.BackupDir()
	if err == nil {
		p.Change.Backup, err = p.Backup.save(dir)
	}
	if err != nil {
		return fmt.Errorf("saving the backup: %w. Nothing was written. Name a directory that can be written with --backup-dir", err)
	}
	p.Undo = p.UndoFrom(p.Change.Backup)
	_, _ = fmt.Fprintf(e.Log, "Saved backup %s\n", p.Change.Backup) // the report has the path too
	return nil
}

// discardBackup removes the backup of a write that is known not to have happened.
func (e *Executor) discardBackup(p *Plan) {
	if p.Change.Backup != "" && os.Remove(p.Change.Backup) == nil {
		_, _ = fmt.Fprintln(e.Log, "Removed that backup, as the server did not take the write") // the report says so too
		p.Change.Backup, p.Undo = "", ""
	}
}

// revert undoes a temporary write. It was part of the plan that was shown,
// so it does not ask, and it outlasts a signal and a short outage.
func (e *Executor) revert(ctx context.Context, t temporary, shown *Plan) error {
	task := t.Revert(shown)
	name, state := t.Affected()
	ctx = context.WithoutCancel(ctx)
	var err error
	start := time.Now()
	for attempt := 0; attempt < maxAttempts || time.Since(start) < revertTimeout; attempt++ {
		if err != nil {
			e.Status.Report(fmt.Sprintf("Still trying to restore %s: %s", shown.Object, err))
		}
		time.Sleep(time.Duration(min(attempt, maxAttempts)) * pollInterval)
		j := &job{task: task}
		j.plan, err = task.Plan(ctx)
		if err == nil && j.plan.Write != nil {
			err = e.write(ctx, j)
		}
		if err == nil {
			err = task.Verify(ctx, j.plan)
		}
		if err == nil {
			shown.Outcome = strings.TrimSpace(shown.Outcome + " " + j.plan.Outcome)
			shown.Restored = name
			return nil
		}
	}
	return fmt.Errorf("%s may still be %s: %w. To restore it, run:\n  %s", shown.Object, state, err, shown.Undo)
}

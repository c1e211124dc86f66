package fix

import (
	"context"
	"fmt"
	"time"
)

// Restore undoes a Clean.
type Restore struct {
	Env
	Backup *Backup
}

// Plan implements Task.
func (t *Restore) Plan(ctx context.Context) (*Plan, error) {
	b := t.Backup
	p := &Plan{}
	p.Namespace = b.Object.Namespace
	p.Cluster = b.Cluster
	p.Object = b.Object
	obj, err := t.controlPlane(ctx, b.Object.Namespace, b.Object.Name)
	if err != nil {
		return p, fmt.Errorf("%w. The backup was taken on %s", err, b.Supervisor)
	}
	if obj.UID != b.UID {
		return p, fmt.Errorf("the backup is of another object: it has UID %s, from %s, and this %s has %s. Check --context, and the file",
			b.UID, b.Supervisor, obj.Kind, obj.UID)
	}
	repair, err := obj.Restore(b.Before, b.After)
	if err != nil {
		return p, err
	}
	p.setControlPlane(obj)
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
	return verifyByPlanning(ctx, t, p,
		"The backup's claims are in place.", "The claims were written, and something has changed them again.")
}

package fix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/printers"
	"kubectl-vks/pkg/plugin/internal/report"
)

// stage is a server with one switch, and the operator before it. It logs what the executor does.
type stage struct {
	on bool
	// step is what a plan shows.
	step string
	// answer is given to each real write in turn. With applies, even a failed one is made.
	answers []error
	applies bool
	// confirm runs at the prompt, and verify after the write.
	confirm func(*stage) error
	verify  func(*stage)
	cancel  context.CancelFunc
	log     []string
}

func (s *stage) LoginExpired() error { return errors.New("log in again") }

func (s *stage) Send(_ context.Context, _ connect.Write, dryRun bool) (_ []byte, err error) {
	if dryRun {
		s.log = append(s.log, "dry run")
		return nil, nil
	}
	s.log = append(s.log, "write")
	if len(s.answers) > 0 {
		err, s.answers = s.answers[0], s.answers[1:]
	}
	if err == nil || s.applies {
		s.on = !s.on
	}
	return nil, err
}

// flip is the Task that wants the switch one way.
type flip struct {
	*stage
	want bool
}

func (f flip) Plan(context.Context) (*Plan, error) {
	p := &Plan{}
	p.Object = api.Ref{Kind: api.Deployments.Name, Name: "switch"}
	if f.on != f.want {
		p.Steps = []string{f.step}
		p.patch("1")
	}
	return p, nil
}

func (f flip) Verify(context.Context, *Plan) error {
	if f.verify != nil {
		f.verify(f.stage)
	}
	return nil
}

type borrow struct{ flip }

func (b borrow) Revert(*Plan) Task              { return flip{b.stage, !b.want} }
func (b borrow) Affected() (name, state string) { return "Velero", "off" }

func TestExecutor(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "switch", errors.New("changed"))
	denied, lost := apierrors.NewForbidden(schema.GroupResource{}, "switch", errors.New("no")), errors.New("connection reset")
	const asked = "show, dry run, ask"
	for name, tc := range map[string]struct {
		stage
		mode      Mode
		temporary bool
		log, says string
	}{
		"the whole sequence": {log: asked + ", write", says: "Done: 1 object changed."},
		"nothing to do":      {stage: stage{on: true}, log: "show", says: "Done: nothing to change."},
		"a client dry run":   {mode: ClientDryRun, log: "show", says: "1 change pending"},
		"a server dry run":   {mode: ServerDryRun, log: "show, dry run", says: "the server accepts 1 change"},
		"declined":           {stage: stage{confirm: func(*stage) error { return ErrDeclined }}, log: asked, says: "Cancelled. Nothing was changed."},
		"a signal at the prompt": {
			stage: stage{confirm: func(s *stage) error { s.cancel(); return nil }}, log: asked, says: "Interrupted. Nothing was changed.",
		},
		"another plan by then": {
			stage: stage{confirm: func(s *stage) error { s.step = "more"; return nil }}, log: asked, says: "it changed after the plan was shown",
		},
		"a conflict":              {stage: stage{answers: []error{conflict}}, log: asked + ", write, write", says: "Done: 1 object changed."},
		"refused":                 {stage: stage{answers: []error{denied}}, log: asked + ", write", says: "Failed. Nothing was changed."},
		"a lost reply to a write": {stage: stage{answers: []error{lost}, applies: true}, log: asked + ", write", says: "Done: 1 object changed."},
		"a lost write":            {stage: stage{answers: []error{lost}}, log: asked + ", write", says: "Failed. 1 object may have changed."},
		"a signal while something is borrowed": {
			stage: stage{verify: func(s *stage) { s.cancel() }}, temporary: true,
			log: asked + ", write, write", says: "Interrupted. Velero was restored.",
		},
		"an outage while it is given back": {
			stage: stage{answers: []error{nil, lost, lost}}, temporary: true, log: asked + ", write, write, write, write", says: "Done:",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &tc.stage
			var task Task = flip{s, true}
			if tc.temporary {
				task = borrow{flip{s, true}}
			}
			says := s.run(t, tc.mode, task)
			if log := strings.Join(s.log, ", "); log != tc.log || !strings.Contains(says, tc.says) || (tc.temporary && s.on) {
				t.Errorf("%s: did %q, left on %t, and said:\n%s\nwant %q, and %q", name, log, s.on, says, tc.log, tc.says)
			}
		})
	}
}

func (s *stage) run(t *testing.T, mode Mode, task Task) string {
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(t.Context())
	defer s.cancel()
	e := &Executor{
		Server: s, Mode: mode, Log: io.Discard,
		Show: func(*report.Fix) error { s.log = append(s.log, "show"); return nil },
		Confirm: func(context.Context, int) error {
			s.log = append(s.log, "ask")
			if s.confirm != nil {
				return s.confirm(s)
			}
			return nil
		},
	}
	r, page := &report.Fix{}, &printers.Page{Screen: printers.Screen{Width: 200}}
	err := e.Run(ctx, Work{Tasks: []Task{task}}, r)
	printers.Fix(r).Text(page)
	var text strings.Builder
	if err := page.Flush(&text); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(&text, err)
}

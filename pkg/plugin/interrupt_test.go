package plugin

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"kubectl-vks/pkg/plugin/internal/printers"
	"kubectl-vks/pkg/plugin/internal/report"
)

// stuckInput is standard input that never ends. The interrupt comes as soon as the command reads it.
type stuckInput struct {
	interrupt func()
	released  <-chan struct{}
}

func (in stuckInput) Read([]byte) (int, error) {
	in.interrupt()
	<-in.released
	return 0, io.EOF
}

func TestInterruptWhileReadingStandardInput(t *testing.T) {
	for _, args := range []string{"preflight -f " + example + " --proposed -", "preflight -f -", "path -f -", "plan -f -", "status -f -"} {
		t.Run(args, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var stdout, stderr strings.Builder
			streams := genericiooptions.IOStreams{In: stuckInput{cancel, t.Context().Done()}, Out: &stdout, ErrOut: &stderr}
			if code := Run(ctx, strings.Fields(args), streams); code != exitError || stdout.Len() > 0 || stderr.String() != "error: interrupted\n" {
				t.Errorf("exit %d\n%s%s", code, &stdout, &stderr)
			}
		})
	}
}

func TestInterruptWhileComputing(t *testing.T) {
	for name, finishes := range map[string]bool{"the work never ends": false, "the work ends with a report": true} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var stdout strings.Builder
			a := newApp(genericiooptions.IOStreams{Out: &stdout, ErrOut: io.Discard})
			runE := a.runReadOnly(&outputFlag{}, func(*cobra.Command, []string) (printers.Document, report.Verdict, error) {
				cancel()
				if !finishes {
					<-t.Context().Done()
				}
				return printers.Path(&report.Path{}), report.Ready, nil
			})
			cmd := &cobra.Command{}
			cmd.SetContext(ctx)
			if err := runE(cmd, nil); !errors.Is(err, context.Canceled) || stdout.Len() > 0 {
				t.Errorf("got %v, and the output %q", err, &stdout)
			}
		})
	}
}

package plugin

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

// versionFlag is a flag whose value is a version.
type versionFlag struct{ *release.Version }

func (v versionFlag) Type() string { return "version" }

func (v versionFlag) Set(s string) (err error) {
	*v.Version, err = release.ParseVersion(s)
	return err
}

// timeFlag is a flag whose value is an instant.
type timeFlag struct{ at *time.Time }

func (t timeFlag) Type() string { return "time" }

func (t timeFlag) String() string {
	if t.at.IsZero() {
		return ""
	}
	return t.at.Format(time.RFC3339)
}

// Set insists on a zone with a time of day: without one, an age could be hours out.
func (t timeFlag) Set(s string) error {
	// This is how a report's first line writes it.
	s = strings.Replace(strings.Replace(strings.TrimSpace(s), " UTC", "Z", 1), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if at, err := time.Parse(layout, s); err == nil && !at.IsZero() {
			*t.at = at
			return nil
		}
	}
	return errors.New("write a time with its zone, such as 2026-03-10T14:40:00Z")
}

// waiverFlag is --waivers.
type waiverFlag struct{ path string }

func (w *waiverFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&w.path, "waivers", "", "A file of accepted findings.")
}

// load returns nil if the flag was not given.
func (w *waiverFlag) load(cmd *cobra.Command, catalogue checks.Set) (*waiver.List, error) {
	if !cmd.Flags().Changed("waivers") {
		return nil, nil
	}
	return waiver.Load(w.path, catalogue.IDs(), time.Now())
}

package plugin

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"kubectl-vks/pkg/plugin/internal/manifest"
	"kubectl-vks/pkg/plugin/internal/release"
)

// proposedFlag is --proposed.
type proposedFlag struct {
	paths []string
	// notes name the files that were not judged.
	notes []string
}

func (f *proposedFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "proposed", nil,
		"Check the clusters as these manifests would make them: a file, a directory, or - for standard input. May be repeated.")
}

// load adds the manifests to the source's request. The version is that of --to.
func (f *proposedFlag) load(source *sourceFlags, to release.Version, stdin io.Reader) (err error) {
	r := &source.request
	switch {
	case len(f.paths) == 0:
		return nil
	case len(r.Names) > 0 || r.Selector != nil || !to.IsZero():
		return errors.New("with --proposed, the manifests choose the clusters and the target. Leave out names, -l and --to")
	case slices.Contains(f.paths, "-") && slices.Contains(source.files.Paths, "-"):
		return errors.New("-f and --proposed cannot both read standard input. Save one to a file")
	}
	r.Proposed, f.notes, err = manifest.Load(f.paths, stdin)
	return err
}

package plugin

import (
	"fmt"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version = "devel"

func toolVersion() string { return version }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this plugin",
		Args:  argCount(0, 0, "no arguments"),
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.Out, "kubectl-vks", toolVersion())
			return err
		},
	}
}

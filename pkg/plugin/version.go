package plugin

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"
)

// The linker sets these in a release.
var version, commit string

// build says which source a binary was made from.
type build struct{ version, commit string }

func thisBuild() build {
	info, _ := debug.ReadBuildInfo() // nil if there is none
	return build{version, commit}.orFrom(info)
}

// orFrom fills in what the linker did not. Go records the version and the
// commit only in a git checkout, and not with -buildvcs=false.
func (b build) orFrom(info *debug.BuildInfo) build {
	if info != nil {
		if info.Main.Version != "(devel)" {
			b.version = cmp.Or(b.version, info.Main.Version)
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.commit = cmp.Or(b.commit, setting.Value)
			}
		}
	}
	return build{cmp.Or(b.version, "devel"), cmp.Or(b.commit, "not recorded; build with -buildvcs=true in a git checkout")}
}

func toolVersion() string { return thisBuild().version }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this plugin",
		Long: templates.LongDesc(`
			Print the plugin's version, commit, Go version and platform.
			Reports carry the same version as toolVersion.`),
		Example: templates.Examples(`
			# Print the version
			kubectl vks version`),
		Args: argCount(0, 0, "no arguments"),
		RunE: func(*cobra.Command, []string) error {
			return a.printVersion()
		},
	}
}

// addVersionFlag does not use cobra's own flag, which would take the -v that sets kubectl's log level.
func (a *app) addVersionFlag(root *cobra.Command) {
	asked := root.Flags().Bool("version", false, "Print the version of this plugin.")
	run := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked && len(args) == 0 {
			return a.printVersion()
		}
		return run(cmd, args)
	}
}

func (a *app) printVersion() error {
	b := thisBuild()
	_, err := fmt.Fprintf(a.Out, "kubectl-vks %s\nCommit:   %s\nGo:       %s\nPlatform: %s/%s\n",
		b.version, b.commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

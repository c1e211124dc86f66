package plugin

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"
)

// kubectl completes a plugin's arguments by running kubectl_complete-NAME.
const (
	posixShim   = "#!/bin/sh\nexec kubectl-vks " + cobra.ShellCompRequestCmd + " \"$@\"\n"
	windowsShim = "@kubectl-vks " + cobra.ShellCompRequestCmd + " %*\r\n"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion shim|bash|zsh|fish|powershell",
		Short: "Print what a shell needs for tab completion",
		Long: templates.LongDesc(`
			Tab completes commands, flags, contexts, namespaces, clusters, releases and check ids.

			For "kubectl vks", turn on kubectl's own completion, and save the shim on your PATH as an executable file
			named kubectl_complete-vks (on Windows, kubectl_complete-vks.cmd). It needs kubectl 1.26 or later.

			For "kubectl-vks", load the script for your shell.`),
		Example: templates.Examples(`
			# Complete "kubectl vks"
			kubectl vks completion shim > ~/.krew/bin/kubectl_complete-vks
			chmod +x ~/.krew/bin/kubectl_complete-vks

			# The same in PowerShell, in a directory on your PATH
			kubectl vks completion shim | Set-Content kubectl_complete-vks.cmd

			# Complete "kubectl-vks" in bash; load the file from ~/.bashrc
			kubectl vks completion bash > ~/.kubectl-vks.bash`),
		ValidArgs: []string{"shim", "bash", "zsh", "fish", "powershell"},
		Args:      argCount(1, 1, "one of shim, bash, zsh, fish and powershell"),
		RunE: func(cmd *cobra.Command, args []string) error {
			const descriptions = true
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.Out, descriptions)
			case "zsh":
				return root.GenZshCompletion(a.Out)
			case "fish":
				return root.GenFishCompletion(a.Out, descriptions)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.Out)
			case "shim":
				shim := posixShim
				if runtime.GOOS == "windows" {
					shim = windowsShim
				}
				_, err := io.WriteString(a.Out, shim)
				return err
			}
			return usageError(cmd, fmt.Sprintf("there is no completion for %q", args[0]))
		},
	}
}

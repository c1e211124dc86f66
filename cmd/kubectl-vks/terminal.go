package main

import (
	"os"

	"github.com/spf13/cobra"
)

func isCompletion(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// detachFromTerminal keeps the process off the line that the user is typing. Cobra's errors,
// client-go's password prompt and login programs all bypass the injected streams.
func detachFromTerminal() {
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		os.Stdin, os.Stdout, os.Stderr = null, null, null
	}
	leaveTerminal()
}

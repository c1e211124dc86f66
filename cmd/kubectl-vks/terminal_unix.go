//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// leaveTerminal stops a login program from opening /dev/tty to ask for a password.
func leaveTerminal() {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return
	}
	// Completion has nowhere to report a failure.
	_ = unix.IoctlSetInt(int(tty.Fd()), unix.TIOCNOTTY, 0)
	_ = tty.Close()
}

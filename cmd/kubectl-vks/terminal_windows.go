package main

// leaveTerminal has nothing to do: Windows has no /dev/tty.
func leaveTerminal() {}

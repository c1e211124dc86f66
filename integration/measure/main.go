// Command measure runs a command with its output discarded, and prints its exit
// code, seconds, processor seconds and peak memory in MiB. A child of the benchmark itself would
// start with the benchmark's own peak.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	elapsed := time.Since(start)
	processor := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // it counts bytes, where Linux counts KiB
	}
	fmt.Println(cmd.ProcessState.ExitCode(), elapsed.Seconds(), processor.Seconds(), peak)
}

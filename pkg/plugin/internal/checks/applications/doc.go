// Package applications has the checks of what an upgrade does to the workloads, and of how long it takes.
package applications

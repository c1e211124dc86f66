// Package target has the checks that the cluster can move to the target release.
package target

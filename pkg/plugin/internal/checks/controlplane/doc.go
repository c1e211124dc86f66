// Package controlplane has the checks of a cluster's control plane.
package controlplane

// Package lifecycle has the checks of the cluster as a whole, and of a rollout that is under way.
package lifecycle

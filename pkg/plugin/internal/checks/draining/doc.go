// Package draining has the checks that old nodes can be drained and deleted.
package draining

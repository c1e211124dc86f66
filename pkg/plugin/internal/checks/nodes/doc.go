// Package nodes has the checks that new nodes can be created and become ready.
package nodes

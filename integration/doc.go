// Package integration tests the built plugin against real control planes.
package integration

// Package supervisor has the checks of the Supervisor itself, for an upgrade of the VKS service.
package supervisor

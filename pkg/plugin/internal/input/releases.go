package input

import (
	_ "embed"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// This file is the only code that knows what earlier releases of the tool read.

//go:embed releases.yaml
var releasesYAML []byte

// toolRelease is an entry of releases.yaml.
type toolRelease struct {
	Name         string                    `json:"name"`
	Fields       map[Fields]map[string]int `json:"fields"`
	Roles        rights                    `json:"roles"`
	RolesByCheck map[string]rights         `json:"rolesByCheck"`
}

// rights are the resources that each role may list.
type rights map[Role][]string

var toolReleases = sync.OnceValue(func() []toolRelease {
	var all []toolRelease
	if err := yaml.UnmarshalStrict(releasesYAML, &all); err != nil {
		panic("releases.yaml: " + err.Error())
	}
	return all
})

// Fields names a group of fields that the snapshots of earlier releases lack. releases.yaml has the revisions.
type Fields string

// The groups of fields.
const (
	BootstrapPause      Fields = "bootstrapPause"
	ClaimPhases         Fields = "claimPhases"
	ClassSelectors      Fields = "classSelectors"
	ClusterDetails      Fields = "clusterDetails"
	ClusterLeaves       Fields = "clusterLeaves"
	ControllerStatus    Fields = "controllerStatus"
	DeletionOrder       Fields = "deletionOrder"
	Devices             Fields = "devices"
	MachineDetails      Fields = "machineDetails"
	NodeDetails         Fields = "nodeDetails"
	NodePressure        Fields = "nodePressure"
	PodScheduling       Fields = "podScheduling"
	PodVolumesAndProbes Fields = "podVolumesAndProbes"
	PodTemplates        Fields = "podTemplates"
	ServiceSelectors    Fields = "serviceSelectors"
	PoolDetails         Fields = "poolDetails"
	VMHardware          Fields = "vmHardware"
)

// revisionOf returns the revision at which a kind got a group of fields, or 0 if the group has none of that kind.
func (f Fields) revisionOf(kind *api.Kind) int {
	for _, release := range toolReleases() {
		if revisions, found := release.Fields[f]; found {
			return revisions[kind.Name]
		}
	}
	panic("releases.yaml has no fields named " + string(f))
}

// releasedRights returns the rights with which a released version could have made this run:
// those of its full roles, and those of the roles for just the run's checks.
func releasedRights(checks []string) []rights {
	var all []rights
	for _, release := range toolReleases() {
		if release.Roles == nil {
			continue
		}
		all = append(all, release.Roles)
		if own := release.rightsFor(checks); own != nil {
			all = append(all, own)
		}
	}
	return all
}

// rightsFor joins the roles of some checks. It returns nil unless the release had all of the checks.
func (release toolRelease) rightsFor(checks []string) rights {
	if len(checks) == 0 {
		return nil
	}
	joined := rights{}
	for _, check := range checks {
		roles, found := release.RolesByCheck[check]
		if !found {
			return nil
		}
		for role, resources := range roles {
			joined[role] = append(joined[role], resources...)
		}
	}
	return joined
}

func (r rights) grant(resource Resource) bool {
	for _, role := range resource.Roles() {
		if !slices.Contains(r[role], resource.Kind.Resource) {
			return false
		}
	}
	return true
}

// grantOnServer reports whether any role on the Supervisor, or in the workload cluster, may list a kind.
func (r rights) grantOnServer(kind *api.Kind, inWorkload bool) bool {
	for role, resources := range r {
		if (role == WorkloadRole) == inWorkload && slices.Contains(resources, kind.Resource) {
			return true
		}
	}
	return false
}

func (x *Index) releasedRights() []rights {
	if x.released == nil {
		x.released = releasedRights(x.Checks)
	}
	return x.released
}

// predates reports whether a resource is unread only because the role, snapshot or dump is from an earlier release.
func (x *Index) predates(set *snapshot.Set, resource Resource, namespace string, state snapshot.State) bool {
	switch state {
	case snapshot.Missing, snapshot.AssumedEmpty:
		return slices.ContainsFunc(x.releasedRights(), func(r rights) bool { return !r.grant(resource) })
	case snapshot.Forbidden:
		// Credentials that can read more than a released role allowed are not that role, so the 403 is a real restriction.
		return slices.ContainsFunc(x.releasedRights(), func(r rights) bool {
			return !r.grant(resource) && !r.exceededBy(set, namespace, resource.Location == WorkloadCluster)
		})
	}
	return false
}

// exceededBy reports whether a kind that the rights do not cover was listed on a server, in a namespace or across all of them.
func (r rights) exceededBy(set *snapshot.Set, namespace string, inWorkload bool) bool {
	for _, d := range defined {
		for _, resource := range d.Resources {
			sameServer := (resource.Location == WorkloadCluster) == inWorkload
			if sameServer && !r.grantOnServer(resource.Kind, inWorkload) && set.WasListed(resource.Kind, namespace) {
				return true
			}
		}
	}
	return false
}

// predatesWorkloadAccess reports whether a released version ran these checks with no access to workload clusters.
func (x *Index) predatesWorkloadAccess() bool {
	return slices.ContainsFunc(x.releasedRights(), func(r rights) bool { return r[WorkloadRole] == nil })
}

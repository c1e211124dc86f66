package checks

import (
	"fmt"
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func TestOSImage(t *testing.T) {
	selects := func(pool, selector string) edit {
		return set(shop, "/spec/topology/"+pool+"/metadata", fmt.Sprintf(`{annotations: {%s: %q}}`, api.OSImageAnnotation, selector))
	}
	const workers = "workers/machineDeployments/0"
	secondUbuntu := all(
		add(`{apiVersion: run.tanzu.vmware.com/v1alpha3, kind: OSImage, metadata: {name: noble, labels: {os-name: ubuntu, os-version: "24.04"}}}`),
		set(releaseOf("v1.33.13"), "/spec/osImages/-", "{name: noble}"))
	verify(t, "os-image", []scene{
		{name: "healthy", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NoTopology"},
		{name: "look-alike: an older patch has the image", to: "1.33", want: "pass", edit: remove("OSImage/photon-v1.33.13*")},
		{name: "a deactivated image", to: "v1.33.13", want: "blocker NoOSImage", edit: label("OSImage/photon-v1.33.13*", "deactivated", "")},
		{name: "the class's default", generations: beta2, want: "blocker NoOSImage", says: []string{"os-name=windows"}, edit: func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.Add(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: own, namespace: team-a},
  spec: {workers: {machineDeployments: [{class: node-pool, metadata: {annotations: {%s: os-name=windows}}}]}}}`, api.OSImageAnnotation)
			s.Patch(shop, `spec: {topology: {classRef: {name: own, namespace: team-a}}}`)
		}},
		{name: "the default is not imported", to: "v1.33.13", want: "blocker NoOSImage", edit: remove("OSImage/photon-v1.33.13*"), says: []string{"the control plane and pool np", "ubuntu 22.04"}},
		{name: "a dropped version", want: "blocker NoOSImage", edit: all(selects(workers, "os-name=ubuntu,os-version=20.04"), fromArgo), says: []string{"pool np", "change it in git"}, omits: []string{"control plane"}},
		{name: "two match", want: "blocker AmbiguousOSImage", edit: all(secondUbuntu, selects("controlPlane", "os-name=ubuntu")), says: []string{"noble"}},
		{name: "a bad selector", want: "blocker InvalidSelector", edit: selects(workers, "os-name in ubuntu")},
		{name: "look-alike: two, told apart", want: "pass", edit: all(secondUbuntu, selects(workers, "os-name=ubuntu, os-version=24.04"))},
		{name: "look-alike: another release's image", want: "pass", edit: remove("OSImage/photon-v1.33.1-*")},
		{name: "no such target", to: "v1.33.9", want: "skipped NoSuchRelease"},
		{name: "a target that lists none", want: "skipped NoImages", edit: patch(releaseOf("v1.33.13"), `spec: {osImages: null}`)},
		{name: "no target", release: "v1.33.13", want: "skipped NoTarget"},
	})
}

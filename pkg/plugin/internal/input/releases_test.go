package input

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

const (
	read      = snapshot.Read
	forbidden = snapshot.Forbidden
)

func TestWhatAnUnreadKindCosts(t *testing.T) {
	volumes := Resource{Kind: api.PersistentVolumes, Location: WorkloadCluster}
	pods := Resource{Kind: api.Pods, Location: WorkloadCluster}
	deployments := Resource{Kind: api.MachineDeployments}
	for name, tc := range map[string]struct {
		source             snapshot.Source
		checks             []string
		supervisor, inShop readings
		resource           Resource
		want               Effect
	}{
		"a 403 on a kind that was always read": {inShop: readings{api.Pods: forbidden}, resource: pods, want: Unknown},
		"an old role": {
			inShop: readings{api.Pods: read, api.PersistentVolumes: forbidden, api.Claims: forbidden}, resource: volumes, want: LeftOut,
		},
		"a 403 beside a readable kind of the same release": {
			inShop: readings{api.PersistentVolumes: forbidden, api.Claims: read}, resource: volumes, want: Unknown,
		},
		"the same, recorded in a snapshot": {
			source: snapshot.Saved, inShop: readings{api.PersistentVolumes: forbidden, api.Claims: read}, resource: volumes, want: Unknown,
		},
		"new roles on the Supervisor, and an old one in the cluster": {
			supervisor: readings{api.MachineSets: read}, inShop: readings{api.PersistentVolumes: forbidden}, resource: volumes, want: LeftOut,
		},
		"a later kind whose list failed": {inShop: readings{api.PersistentVolumes: snapshot.Failed}, resource: volumes, want: Unknown},
		"an old snapshot":                {source: snapshot.Saved, inShop: readings{api.Pods: read}, resource: volumes, want: LeftOut},
		"a dump without a later kind":    {source: snapshot.Dump, inShop: readings{api.Claims: read}, resource: volumes, want: LeftOut},
		"a dump without an old kind":     {source: snapshot.Dump, inShop: readings{api.Claims: read}, resource: pods, want: Unknown},

		"the old role of one check": {
			checks: []string{"storage-quota"}, supervisor: readings{api.Clusters: read, api.MachineDeployments: forbidden},
			resource: deployments, want: LeftOut,
		},
		"more than that role": {
			checks: []string{"storage-quota"}, supervisor: readings{api.ControlPlanes: read, api.MachineDeployments: forbidden},
			resource: deployments, want: Unknown,
		},
		"the old roles of two checks": {
			checks: []string{"storage-quota", "certificate-expiry"}, supervisor: readings{api.Machines: read, api.MachineDeployments: forbidden},
			resource: deployments, want: LeftOut,
		},
		"a check whose role always had the kind": {
			checks: []string{"version-skew"}, supervisor: readings{api.MachineDeployments: forbidden}, resource: deployments, want: Unknown,
		},
		"a check that no release had": {
			checks: []string{"my-rule"}, supervisor: readings{api.MachineDeployments: forbidden}, resource: deployments, want: Unknown,
		},
		"no way into the cluster":            {resource: pods, want: Unknown},
		"a check that never needed a way in": {checks: []string{"pod-cidr"}, resource: pods, want: LeftOut},
	} {
		t.Run(name, func(t *testing.T) {
			index := NewIndex(snapshotOf(tc.source, tc.supervisor, tc.inShop), Options{Checks: tc.checks})
			_, gaps := TryList[api.Object](index.View(shop, nil), tc.resource)
			if len(gaps) != 1 || gaps[0].Effect() != tc.want {
				t.Errorf("got %s, want %s", describe(gaps), effectNames[tc.want])
			}
		})
	}
}

func TestMissingReference(t *testing.T) {
	const (
		notInFiles = "PersistentVolumeClaim db/data refers to PersistentVolume pv-1, which is not in the files."
		notFound   = "PersistentVolumeClaim db/data refers to PersistentVolume pv-1, which was not found."
	)
	for name, tc := range map[string]struct {
		source     snapshot.Source
		inShop     readings
		want, says string
	}{
		"a live list without the object":  {snapshot.Live, readings{api.PersistentVolumes: read}, "[unknown NotFound]", notFound},
		"a snapshot without the object":   {snapshot.Saved, readings{api.PersistentVolumes: read}, "[unknown NotFound]", notFound},
		"a dump without the object":       {snapshot.Dump, readings{api.PersistentVolumes: read}, "[unknown NotInFiles]", notInFiles},
		"a dump without the kind":         {snapshot.Dump, readings{}, "[unknown NotInFiles]", notInFiles},
		"the same with --assume-complete": {snapshot.Dump, readings{api.PersistentVolumes: snapshot.AssumedEmpty}, "[unknown NotInFiles]", notInFiles},
		"a dump without the cluster":      {snapshot.Dump, nil, "[unknown NotInFiles]", "hold nothing from inside the cluster"},
		"an old snapshot":                 {snapshot.Saved, readings{}, "[left out NotInFiles]", "The snapshot has no PersistentVolume"},
		"an old role":                     {snapshot.Live, readings{api.PersistentVolumes: forbidden}, "[left out Forbidden]", "may not list"},
		"a real restriction": {
			snapshot.Live, readings{api.PersistentVolumes: forbidden, api.Claims: read}, "[unknown Forbidden]", "may not list persistentvolumes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			index := NewIndex(snapshotOf(tc.source, nil, tc.inShop), Options{})
			v := index.View(shop, Needs{volumes})
			claim := api.Ref{Kind: api.Claims.Name, Namespace: "db", Name: "data"}
			for _, volume := range []string{"pv-1", "pv-2"} {
				v.MissingReference(volumes, claim, api.Ref{Kind: api.PersistentVolumes.Name, Name: volume})
			}
			if got := describe(v.Gaps()); got != tc.want {
				t.Fatalf("got %s, want %s", got, tc.want)
			}
			if got := index.Explain(v.Gaps()[0]); !strings.Contains(got.Message, tc.says) || got.Remedy == "" {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestFieldsThatAnOldSnapshotLacks(t *testing.T) {
	for _, tc := range []struct {
		revision int
		fields   Fields
		want     string
	}{
		{1, PodScheduling, "[left out OlderRevision]"},
		{2, PodScheduling, "[]"},
		{2, PodVolumesAndProbes, "[left out OlderRevision]"},
		{3, PodVolumesAndProbes, "[]"},
		{1, NodeDetails, "[]"},
	} {
		snap := snapshotOf(snapshot.Saved, nil, readings{api.Pods: read})
		saved := &snapshot.Index{Revisions: map[string]int{api.Pods.Name: tc.revision}}
		if err := saved.Restore(&snapshot.Contents{}, snap.Workloads[shop].Set); err != nil {
			t.Fatal(err)
		}
		in := pods.WithFields(tc.fields)
		if got := describe(NewIndex(snap, Options{}).View(shop, Needs{in}).GapsOf(in)); got != tc.want {
			t.Errorf("%s at revision %d: got %s, want %s", tc.fields, tc.revision, got, tc.want)
		}
	}
}

func TestTheTableHasOnlyRevisionsThatExist(t *testing.T) {
	for _, release := range toolReleases() {
		for fields, revisions := range release.Fields {
			for name, revision := range revisions {
				if kind := api.KindNamed(name); kind == nil || revision > kind.Revision {
					t.Errorf("%s: there is no revision %d of %s", fields, revision, name)
				}
			}
		}
	}
}

// printedRoles returns the resources of each role that may list, in the files that a release printed.
func printedRoles(t *testing.T, commit string) map[string][]string {
	roles := map[string][]string{}
	for _, file := range []string{"roles.yaml", "roles-by-check.yaml"} {
		text, err := os.ReadFile("../../testdata/released/" + commit + "/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for document := range strings.SplitSeq(string(text), "---\n") {
			var role rbacv1.ClusterRole
			if err := yaml.Unmarshal([]byte(document), &role); err != nil {
				t.Fatal(err)
			}
			for _, rule := range role.Rules {
				if rule.NonResourceURLs != nil {
					roles[role.Name] = append(roles[role.Name], api.DeprecatedAPIs.Resource)
				} else if slices.Contains(rule.Verbs, "list") {
					roles[role.Name] = append(roles[role.Name], rule.Resources...)
				}
			}
		}
	}
	return roles
}

func TestTheTableHasTheRolesThatWereReleased(t *testing.T) {
	for i, commit := range []string{"62b0db5", "3c08431"} {
		release := toolReleases()[i]
		inTable := map[string][]string{}
		for role, resources := range release.Roles {
			inTable["kubectl-vks-"+string(role)] = resources
		}
		for check, roles := range release.RolesByCheck {
			for role, resources := range roles {
				inTable["kubectl-vks-"+strings.ReplaceAll(check, "/", "-")+"-"+string(role)] = resources
			}
		}
		if diff := cmp.Diff(printedRoles(t, commit), inTable, cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s (-printed +table):\n%s", release.Name, diff)
		}
	}
}

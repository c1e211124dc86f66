package integration

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// runFindingCommand pastes a finding's command into a shell, and returns what it prints.
func runFindingCommand(t *testing.T, kubeconfig string, r checkResult) string {
	t.Helper()
	bin := t.TempDir()
	for name, program := range map[string]string{"kubectl": testbed.Program(t, "kubectl"), "kubectl-vks": testbed.Binary(t)} {
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "KUBE_EDITOR=true"}
	run := testbed.Command{Program: "/bin/sh", Kubeconfig: kubeconfig, Env: env}.Run(t, "-c", r.Command)
	if run.Code != 0 || r.Command == "" {
		t.Errorf("the command of %s does not run: %s\n%s", r.Check, r.Command, run)
	}
	return run.Stdout
}

// checkFault breaks the cluster that is named after a check, so that the check gives reason.
type checkFault struct {
	reason   string
	vSphere7 bool
	apply    func(*madeup.Supervisor, *madeup.Cluster)
}

func setVariable(name, value string) func(*madeup.Supervisor, *madeup.Cluster) {
	return func(s *madeup.Supervisor, c *madeup.Cluster) {
		if s.Legacy() {
			s.Patch(c.Ref("TanzuKubernetesCluster", ""), `spec: {topology: {controlPlane: {%s: %s}}}`, name, value)
			return
		}
		s.Edit(c.Ref("Cluster", ""), `[{op: add, path: /spec/topology/workers/machineDeployments/0/variables, value: {overrides: [{name: %s, value: %s}]}}]`, name, value)
	}
}

var checkFaults = map[string]checkFault{
	"control-plane-health": {"ComponentUnhealthy", true, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.SetCondition(c.Ref("Machine", "-cp-1"), s.Since("1h", "EtcdMemberHealthy", "False", "NotHealthy", "no leader"))
	}},
	"machine-stuck": {"WaitingForVM", true, func(s *madeup.Supervisor, c *madeup.Cluster) {
		c.AddMachine("np-3", c.Release.Version, "1h")
		s.Patch(c.Ref("Machine", "-np-3"), `status: {phase: Provisioning, nodeRef: null}`)
	}},
	"vm-class":      {"VMClassMissing", true, setVariable("vmClass", "gone")},
	"storage-quota": {"StorageClassNotAssigned", true, setVariable("storageClass", "gone")},
	"addon-health": {"PackageInstallFailed", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.SetCondition(c.Ref("PackageInstall", "-kapp-controller"), s.Since("1h", "ReconcileFailed", "True", "Failed", "cannot pull"))
	}},
	"system-checks": {"GateClosed", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.SetCondition(c.Ref("Cluster", ""), s.Since("1h", "SystemChecksSucceeded", "False", "NotSucceeded", "a budget blocks rollouts"))
	}},
	"os-image": {"NoOSImage", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.Patch(c.Ref("Cluster", ""), `spec: {topology: {controlPlane: {metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=windows}}}}}`)
	}},
	"cluster-class": {"ClassTooOld", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.Patch(c.Ref("Cluster", ""), `metadata: {annotations: {kubernetes.vmware.com/skip-auto-cc-rebase: ""}}`)
	}},
	"certificate-expiry": {"ExpiresSoon", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.Patch(c.Ref("Machine", "-cp-1"), `status: {certificatesExpiryDate: %q}`, s.Ago("-100h"))
	}},
	"upgrade-hold": {"UpgradeWillBeHeld", false, func(s *madeup.Supervisor, c *madeup.Cluster) {
		s.Patch(c.Ref("Cluster", ""), `metadata: {annotations: {before-upgrade.hook.cluster.cluster.x-k8s.io/backup: ""}}`)
	}},
}

func TestChecksOnEachSupervisor(t *testing.T) {
	t.Parallel()
	ids := slices.Sorted(maps.Keys(checkFaults))
	args := []string{"-A", "--supervisor", "--vks-version", "3.7", "--check", strings.Join(ids, ",") + ",service-health,service-target"}
	for _, generation := range []madeup.Generation{madeup.V1alpha3, madeup.V1beta1, madeup.V1beta2} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			s := madeup.New(generation, time.Now())
			s.AddService()
			version, want := "v1.32.3", []string{}
			if s.Legacy() {
				version = "v1.22.9"
				want = append(want, "service-target NoServiceVersion")
			} else {
				s.Patch("PackageInstall/svc-tkg.*", `spec: {paused: true}`)
				want = append(want, "service-health PackagePaused")
			}
			s.AddCluster("team-a", "healthy", version)
			for id, fault := range checkFaults {
				if fault.vSphere7 || !s.Legacy() {
					fault.apply(s, s.AddCluster("team-a", id, version))
					want = append(want, id+" "+id+" "+fault.reason)
				}
			}
			for _, c := range s.Clusters {
				want = append(want, c.Name+" service-target ClusterTooOld")
				if s.Legacy() {
					want = append(want, c.Name+" service-target TanzuKubernetesClusterDropped")
				}
			}
			server := loadSupervisor(t, s)
			kubeconfig := testbed.Kubeconfig(t, server.Admin.Context("sv", "team-a"))

			r := preflight(t, kubeconfig, 3, args...)
			got := slices.Concat(r.with("blocker"), r.with("warning"), r.with("unknown"))
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("the findings differ:\n%s", diff)
			}
			for _, id := range ids {
				if result := r.of(t, id, "healthy"); s.Legacy() && !checkFaults[id].vSphere7 && result.Status != "skipped" {
					t.Errorf("on vSphere 7: %+v", result)
				}
			}

			// A login that may list nothing but the clusters gets no all-clear on the rest.
			narrow := server.AddUser(t, testbed.Read("team-a", "clusters.cluster.x-k8s.io", "tanzukubernetesclusters.run.tanzu.vmware.com"))
			blind := preflight(t, testbed.Kubeconfig(t, narrow.Context("sv", "team-a")), 4, "healthy", "--supervisor", "--check", strings.Join(ids, ",")+",service-health")
			for _, result := range blind.Results {
				onCluster := result.Check == "system-checks" || result.Check == "upgrade-hold"
				excused := onCluster || result.Reason == "LeftOut" || result.Status == "skipped" && s.Legacy() && !checkFaults[result.Check].vSphere7
				if !excused && result.Status != "unknown" {
					t.Errorf("with its input forbidden: %+v", result)
				}
			}

			// Last, since some of them fix what they are about.
			for _, result := range r.Results {
				if result.Status == "blocker" || result.Status == "warning" {
					runFindingCommand(t, kubeconfig, result)
				}
			}
		})
	}
}

func TestChecksSkipWhatIsNotServed(t *testing.T) {
	t.Parallel()
	absent := []string{"OSImage", "VirtualMachineClass", "ClusterBootstrap", "PackageInstall", "MachineDrainRule"}
	s := madeup.New(madeup.V1beta1, time.Now())
	s.AddCluster("team-a", "shop", "v1.32.3")
	for _, kind := range absent[:4] {
		s.Remove(kind + "/*")
	}
	server := loadSupervisor(t, s, testbed.Without(absent...))
	r := preflight(t, testbed.Kubeconfig(t, server.Admin.Context("sv", "team-a")), 0, "shop", "--supervisor", "--no-workload")
	for id, cluster := range map[string]string{"os-image": "shop", "vm-class": "shop", "addon-health": "shop", "pinned-pod": "shop", "service-health": ""} {
		if result := r.of(t, id, cluster); result.Status != "skipped" || result.Reason != "NotServed" {
			t.Errorf("%+v", result)
		}
	}
}

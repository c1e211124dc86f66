package replay

import (
	"os"
	"path/filepath"
	"testing"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// Describe puts the cluster that was last built on the Supervisor. It returns a kubeconfig for both,
// and the arguments with which preflight judges the cluster, or its proposal if it has one.
func (e *Environment) Describe(t testing.TB, c *Cluster) (kubeconfig string, args []string) {
	t.Helper()
	for _, obj := range e.described {
		if obj.GetKind() != "Namespace" {
			e.supervisor.Patch(t, obj, "metadata: {finalizers: null}")
			e.supervisor.Delete(t, obj)
		}
	}
	e.described = supervisorObjects(t, c.Spec)
	e.supervisor.Load(t, e.described...)
	kubeconfig = testbed.Kubeconfig(t,
		e.supervisor.Admin.Context("supervisor", Namespace), e.workload.Admin.Context(rollout.ClusterName, ""))
	if c.Proposed == nil {
		return kubeconfig, nil
	}

	manifest, err := c.proposedSpec().Manifest(t, Namespace).MarshalJSON()
	must(t, err, "encoding the proposal")
	file := filepath.Join(t.TempDir(), "proposed.json")
	must(t, os.WriteFile(file, manifest, 0o600), "writing the proposal")
	return kubeconfig, []string{"--proposed", file}
}

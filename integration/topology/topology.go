// Package topology runs Cluster API's topology controller alone, in 1.8 and 1.14, on control planes with broken managedFields.
// No Machine is created: a test reports each rollout as finished.
package topology

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

// Before NewVersion a control plane has the cloud-provider argument; only OldClass has mounts, diskSetup and OldArgument.
const (
	OldVersion = "v1.32.3+vmware.1-fips"
	NewVersion = "v1.33.1+vmware.1-fips"
	OldClass   = "builtin-generic-v3.2.0"
	NewClass   = "builtin-generic-v3.3.0"
	// OldArgument is in the argument list of every component but the API server.
	OldArgument = "old-flag"
	// BareClass has no API server setting but cloud-provider.
	BareClass = "bare"

	// Namespace holds the classes and all clusters.
	Namespace = "team-a"
)

// Controller is a Supervisor with Cluster API's topology controller. Subtests may share it, a cluster each.
type Controller struct {
	Supervisor *testbed.Server
	Generation testbed.Generation
}

//go:embed class.yaml
var classYAML string

// The delimiters are << and >>, since a ClusterClass holds templates of its own.
var classTemplate = template.Must(template.New("").Delims("<<", ">>").Option("missingkey=error").Parse(classYAML))

// Start runs Cluster API 1.8 for V1beta1, and 1.14 for V1beta2. The latter also serves
// KubeadmControlPlane at v1beta1, through the real conversion webhook.
func Start(t testing.TB, generation testbed.Generation) *Controller {
	t.Helper()
	manager, args, option := "capi114", []string{"topology"}, testbed.WithConversion()
	if generation == testbed.V1beta1 {
		manager, args, option = "capi18", nil, testbed.WithClusterAPI18()
	}
	program := testbed.Build(t, "integration/managers/"+manager)
	s := testbed.StartSupervisor(t, generation, option, testbed.ForControllers())
	for _, class := range []string{OldClass, NewClass, BareClass} {
		var objects strings.Builder
		err := classTemplate.Execute(&objects, map[string]any{
			"version": string(generation), "class": class, "old": class == OldClass, "bare": class == BareClass, "oldArgument": OldArgument,
		})
		if err != nil {
			t.Fatalf("rendering the class %s: %v", class, err)
		}
		s.LoadYAML(t, objects.String())
	}
	s.StartController(t, program, args...)
	return &Controller{Supervisor: s, Generation: generation}
}

// Cluster is a cluster of a Controller.
type Cluster struct {
	*Controller
	// Object and ControlPlane name the Cluster and its KubeadmControlPlane, for Supervisor.Get and the like.
	Object, ControlPlane *unstructured.Unstructured
}

// NewCluster makes a healthy cluster on OldVersion and OldClass.
func (s *Controller) NewCluster(t testing.TB, name string) *Cluster {
	t.Helper()
	return s.NewClusterOf(t, name, OldClass)
}

// NewClusterOf is NewCluster for any class.
func (s *Controller) NewClusterOf(t testing.TB, name, class string) *Cluster {
	t.Helper()
	c := &Cluster{Controller: s, Object: testbed.Object("cluster.x-k8s.io/"+string(s.Generation), "Cluster", Namespace, name)}
	s.Supervisor.LoadYAML(t, fmt.Sprintf("apiVersion: %s\nkind: Cluster\nmetadata: {namespace: %s, name: %s}\nspec: {topology: %s}",
		c.Object.GetAPIVersion(), Namespace, name, s.topology(OldVersion, class)))
	testbed.Eventually(t, "the control plane of "+name, func() error {
		live := s.Supervisor.Get(t, c.Object)
		ref, found, _ := unstructured.NestedString(live.Object, "spec", "controlPlaneRef", "name")
		if !found {
			return fmt.Errorf("the Cluster's status is %v", live.Object["status"])
		}
		c.ControlPlane = testbed.Object("controlplane.cluster.x-k8s.io/"+string(s.Generation), "KubeadmControlPlane",
			Namespace, ref)
		return nil
	})
	// The Cluster controller, which does not run, would add this. The topology controller watches through it.
	s.Supervisor.Patch(t, c.ControlPlane, fmt.Sprintf(
		"metadata: {ownerReferences: [{apiVersion: %s, kind: Cluster, name: %s, uid: %q, controller: true}]}",
		c.Object.GetAPIVersion(), name, s.Supervisor.Get(t, c.Object).GetUID()), client.FieldOwner("manager"))
	c.FinishRollout(t, OldVersion, class)
	return c
}

func (s *Controller) topology(version, class string) string {
	if s.Generation == testbed.V1beta1 {
		return fmt.Sprintf("{version: %s, class: %s}", version, class)
	}
	return fmt.Sprintf("{version: %s, classRef: {name: %s}}", version, class)
}

// Upgrade sets the version and the class, lifts any pause, and waits for the controller to apply them.
func (c *Cluster) Upgrade(t testing.TB, version, class string) {
	t.Helper()
	c.BeginUpgrade(t, version, class)
	c.FinishRollout(t, version, class)
}

// BeginUpgrade is Upgrade without the wait.
func (c *Cluster) BeginUpgrade(t testing.TB, version, class string) {
	t.Helper()
	c.Supervisor.Patch(t, c.Object, "spec: {paused: false, topology: "+c.topology(version, class)+"}")
}

// FinishRollout waits until the control plane's spec has the version and class, and reports the rollout done.
func (c *Cluster) FinishRollout(t testing.TB, version, class string) {
	t.Helper()
	testbed.Eventually(t, "the control plane to get "+version+" and "+class, func() error {
		live := c.Supervisor.Get(t, c.ControlPlane)
		applied, _, _ := unstructured.NestedString(live.Object, "spec", "version")
		if applied != version || live.GetAnnotations()["cluster.x-k8s.io/cloned-from-name"] != class {
			return fmt.Errorf("it has %s, and the topology says: %s", applied, c.reconciled(t))
		}
		return nil
	})
	initialized := "initialization: {controlPlaneInitialized: true}"
	if c.Generation == testbed.V1beta1 {
		initialized = "initialized: true"
	}
	c.Supervisor.PatchStatus(t, c.ControlPlane, fmt.Sprintf("status: {version: %s, %s}", version, initialized))
	testbed.Eventually(t, "the topology to be reconciled", func() error {
		if testbed.Condition(c.Supervisor.Get(t, c.Object), "TopologyReconciled").Status != "True" {
			return fmt.Errorf("it says: %s", c.reconciled(t))
		}
		return nil
	})
}

func (c *Cluster) reconciled(t testing.TB) string {
	t.Helper()
	condition := testbed.Condition(c.Supervisor.Get(t, c.Object), "TopologyReconciled")
	return condition.Reason + ": " + condition.Message
}

// SetPaused pauses or unpauses the cluster. Only Cluster API 1.14 acknowledges that, and is waited for.
func (c *Cluster) SetPaused(t testing.TB, paused bool) {
	t.Helper()
	generation := c.Supervisor.Patch(t, c.Object, fmt.Sprintf("spec: {paused: %t}", paused)).GetGeneration()
	if c.Generation == testbed.V1beta1 {
		return
	}
	testbed.Eventually(t, "the controller to see the change", func() error {
		if testbed.Condition(c.Supervisor.Get(t, c.Object), "TopologyReconciled").ObservedGeneration < generation {
			return fmt.Errorf("it says: %s", c.reconciled(t))
		}
		return nil
	})
}

var argumentsPath = []string{"spec", "kubeadmConfigSpec", "clusterConfiguration", "apiServer", "extraArgs"}

// AddArgument adds an API server argument as `kubectl edit` would.
func (c *Cluster) AddArgument(t testing.TB, name, value string) {
	t.Helper()
	path, entry := "/-", fmt.Sprintf(`{"name": %q, "value": %q}`, name, value)
	if c.Generation == testbed.V1beta1 {
		path, entry = "/"+name, fmt.Sprintf("%q", value)
	}
	const args = "/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs"
	patch := fmt.Appendf(nil, `[{"op": "add", "path": "%s%s", "value": %s}]`, args, path, entry)
	err := c.Supervisor.Client.Patch(t.Context(), c.ControlPlane.DeepCopy(),
		client.RawPatch("application/json-patch+json", patch), client.FieldOwner("kubectl-edit"))
	if err != nil {
		t.Fatalf("adding the argument %s: %v", name, err)
	}
}

// Spec returns the control plane's spec.
func (c *Cluster) Spec(t testing.TB) any {
	t.Helper()
	return c.Supervisor.Get(t, c.ControlPlane).Object["spec"]
}

// OldArguments counts the lists that still have OldArgument.
func (c *Cluster) OldArguments(t testing.TB) int {
	t.Helper()
	return strings.Count(fmt.Sprint(c.Spec(t)), OldArgument)
}

// Arguments returns the names of the API server's arguments; for V1beta2, in their order.
func (c *Cluster) Arguments(t testing.TB) []string {
	t.Helper()
	arguments, _, _ := unstructured.NestedFieldNoCopy(c.Supervisor.Get(t, c.ControlPlane).Object, argumentsPath...)
	var names []string
	switch arguments := arguments.(type) {
	case map[string]any:
		for name := range arguments {
			names = append(names, name)
		}
	case []any:
		for _, argument := range arguments {
			names = append(names, argument.(map[string]any)["name"].(string))
		}
	}
	return names
}

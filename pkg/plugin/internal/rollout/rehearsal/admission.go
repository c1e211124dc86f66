package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// admission returns why a pod's replacement is never made, or can never start. Its Cause is zero if it is.
func (c *cluster) admission(p *pod) Absence {
	if p.refusal == nil {
		cause, why := c.refuse(p.Pod)
		p.refusal = &Absence{Pod: p.Pod, Workload: c.workloadOf(p.Pod), Cause: cause, Why: why}
	}
	return *p.refusal
}

func (c *cluster) refuse(p *api.Pod) (Cause, string) {
	if p.Controller().Kind == "" {
		return NoController, "it has no controller to make another"
	}
	w := c.controllerOf(p)
	priorityClass := p.Spec.PriorityClass
	if w != nil {
		// A pod also names the class that it got by default.
		priorityClass = w.Spec.Template.Spec.PriorityClass
	}
	switch s := &p.Spec; {
	case w != nil && w.Spec.Template.Spec.NodeName != "":
		return NodeName, "its template names node " + w.Spec.Template.Spec.NodeName
	case priorityClass != "" && !strings.HasPrefix(priorityClass, "system-") && c.lacks(inventory.PriorityClasses, priorityClass):
		return MissingObject, "PriorityClass " + priorityClass + " is gone, so admission refuses it"
	case s.RuntimeClass != "" && c.lacks(inventory.RuntimeClasses, s.RuntimeClass):
		return MissingObject, "RuntimeClass " + s.RuntimeClass + " is gone, so admission refuses it"
	case cmp.Or(s.ServiceAccount, "default") != "default" && c.lacks(inventory.ServiceAccounts, p.Namespace+"/"+s.ServiceAccount):
		return MissingObject, "ServiceAccount " + s.ServiceAccount + " is gone, so admission refuses it"
	}
	for _, claim := range lastingClaims(p) {
		// A StatefulSet makes its claims again.
		if p.Controller().Kind != api.StatefulSets.Name && c.lacks(inventory.Claims, claim) {
			return MissingObject, "PersistentVolumeClaim " + claim + " is deleted, so it is never scheduled"
		}
	}
	if why := c.podSecurity(p); why != "" {
		return PodSecurity, why
	}
	if w == nil {
		return 0, ""
	}
	// A full quota has room again when a pod has gone.
	failure := w.Status.Conditions.Get(string(appsv1.ReplicaSetReplicaFailure))
	if failure.Status == api.True && (p.Name == "" || !strings.Contains(string(failure.Message), "exceeded quota")) {
		return CreationFails, fmt.Sprintf("%s %s fails to make pods: %s", w.Kind, w.Name, failure.Why())
	}
	return 0, ""
}

// lacks reports whether an object is known to be gone, or going.
func (c *cluster) lacks(in input.Input[map[string]*api.Header], key string) bool {
	objects, whole := input.Read(c.view, in)
	if obj := objects[key]; obj != nil {
		return obj.Deleting()
	}
	return whole
}

var evaluator = sync.OnceValue(func() policy.Evaluator {
	e, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic(err) // the checks are the library's own
	}
	return e
})

// firstRestricted is the minor version from which VKS enforces restricted in a namespace that has no label.
const firstRestricted = 26

// podSecurity says why Pod Security admission would refuse a pod, or returns "".
func (c *cluster) podSecurity(p *api.Pod) string {
	own := input.Partial(c.view, inventory.ClusterDetails).PodSecurity
	if own != nil && (own.Deactivated || slices.Contains(own.Exemptions.Namespaces, p.Namespace)) {
		return ""
	}
	labels, known := inventory.LabelsOfNamespace(c.view, p.Namespace)
	level, version, who := labels[psa.EnforceLevelLabel], labels[psa.EnforceVersionLabel], "which its namespace enforces"
	switch {
	case !known:
		return ""
	case level != "":
	case p.Namespace == metav1.NamespaceSystem || p.Namespace == "tkg-system" || strings.HasPrefix(p.Namespace, "vmware-system-"):
		return ""
	case own != nil:
		level, version, who = own.Enforce, own.EnforceVersion, "which the Cluster sets for a namespace without a label"
	case c.reaches(firstRestricted):
		level, who = string(psa.LevelRestricted), "which v1.26 brings to a namespace without a label"
	}
	if level == "" || level == string(psa.LevelPrivileged) {
		return ""
	}
	// A label that does not parse counts as the strictest, for admission too.
	standard := psa.LevelVersion{}
	standard.Level, _ = psa.ParseLevel(level)
	standard.Version, _ = psa.ParseVersion(cmp.Or(version, psa.VersionLatest))
	if server := psa.MajorMinorVersion(1, c.to.Minor); !c.to.IsZero() && server.Older(standard.Version) {
		standard.Version = server
	}
	core := p.Core()
	result := policy.AggregateCheckResults(evaluator().EvaluatePod(standard, &core.ObjectMeta, &core.Spec))
	if result.Allowed {
		// An older snapshot can prove a violation, but not that there is none. This records its gap.
		input.Partial(c.view, inventory.CompletePods)
		return ""
	}
	return fmt.Sprintf("it breaks Pod Security level %s, %s (%s)", standard.Level, who, plain.ListOf(result.ForbiddenReasons, 3))
}

// reaches reports whether this is the upgrade that brings the cluster to a minor version.
func (c *cluster) reaches(minor int) bool {
	below := func(m *inventory.Machine) bool { return !m.Version.IsZero() && m.Version.Minor < minor }
	return c.to.Minor == minor && slices.ContainsFunc(input.Partial(c.view, inventory.Machines), below)
}

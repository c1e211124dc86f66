// Package rbac derives the roles that preflight needs from the checks' inputs.
package rbac

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// OptIn chooses the roles that can do more than read what the checks judge.
type OptIn struct{ ServerCheck, FromSecret bool }

// Role is a ClusterRole, and how to bind it.
type Role struct {
	Name, Purpose string
	// InWorkload roles belong in workload clusters, the others on the Supervisor.
	InWorkload bool
	// Namespace is where to bind it, or "" to bind it across the server.
	Namespace string
	Rules     []rbacv1.PolicyRule
}

const vSphereNamespace = "VSPHERE_NAMESPACE"

// Roles returns those that a run of the checks needs.
func Roles(set check.Set, optIn OptIn) []Role {
	r := readsOf(set)
	roles := []Role{
		{
			Name: "namespace", Namespace: vSphereNamespace, Rules: allow("list", r.namespaced),
			Purpose: "The clusters of a vSphere Namespace. Bind it in each; for -A to cover them all, use a clusterrolebinding instead.",
		},
		{
			Name: "classes", Namespace: api.PublicClassNamespace, Rules: allow("list", r.classes),
			Purpose: "The classes that VKS publishes. Also bind it in any other namespace that a cluster takes its class from.",
		},
		{
			Name: "cluster-scoped", Rules: allow("list", r.clusterScoped),
			Purpose: "The kinds that belong to no namespace, which a rolebinding cannot grant.",
		},
		{
			Name: "supervisor", Rules: allow("list", r.supervisor),
			Purpose: "Only for --supervisor. It reads in every namespace.",
		},
		{
			Name: "workload", InWorkload: true, Rules: allow("list", r.workload),
			Purpose: "Inside each workload cluster. With --no-workload it is not needed.",
		},
	}
	if run := (check.Options{Catalogue: set, ServerCheck: optIn.ServerCheck}); run.AsksAdmission() {
		roles = append(roles, Role{
			Name: "server-check", Namespace: vSphereNamespace, Rules: allow("patch", input.ClusterKinds),
			Purpose: "Only for --server-check. RBAC cannot tell a dry run from a write, so its holder CAN CHANGE CLUSTERS.",
		})
	}
	if optIn.FromSecret && len(r.workload) > 0 {
		roles = append(roles, Role{
			Name: "workload-from-secret", Namespace: vSphereNamespace, Rules: allow("get", []*api.Kind{{Resource: "secrets"}}),
			Purpose: "Only for --workload-from-secret. Its holder CAN READ EVERY SECRET in the namespace, and so administer its " +
				"clusters. " +
				"To narrow it, add resourceNames: [CLUSTER-kubeconfig].",
		})
	}

	// One check's roles must not replace the full ones when they are applied.
	prefix := "kubectl-vks-"
	if len(set) == 1 {
		prefix += strings.ReplaceAll(set[0].ID, "/", "-") + "-"
	}
	for i := range roles {
		roles[i].Name = prefix + roles[i].Name
	}
	return slices.DeleteFunc(roles, func(role Role) bool { return len(role.Rules) == 0 })
}

// reads are the kinds that a run lists, by where it lists them.
type reads struct{ namespaced, classes, clusterScoped, supervisor, workload []*api.Kind }

func readsOf(set check.Set) reads {
	var r reads
	for _, source := range query.NewPlan(set.Needs()).Resources() {
		kind := source.Kind
		switch source.Location {
		case input.WorkloadCluster:
			r.workload = append(r.workload, kind)
		case input.AllNamespaces, input.ServicesNamespace:
			r.supervisor = append(r.supervisor, kind)
		case input.PublicClasses:
			r.classes = append(r.classes, kind)
		case input.ClassNamespace:
			r.namespaced, r.classes = append(r.namespaced, kind), append(r.classes, kind)
		case input.ClusterNamespace:
			if kind.ClusterScoped {
				r.clusterScoped = append(r.clusterScoped, kind)
			} else {
				r.namespaced = append(r.namespaced, kind)
			}
		}
	}
	return r
}

// allow returns a rule for each API group.
func allow(verb string, kinds []*api.Kind) []rbacv1.PolicyRule {
	byGroup := map[string][]string{}
	for _, kind := range kinds {
		if kind != api.DeprecatedAPIs {
			byGroup[kind.Group] = append(byGroup[kind.Group], kind.Resource)
		}
	}
	var rules []rbacv1.PolicyRule
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: plain.Sorted(byGroup[group]), Verbs: []string{verb}})
	}
	if slices.Contains(kinds, api.DeprecatedAPIs) {
		rules = append(rules, rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}})
	}
	return rules
}

package impact

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/webhook"
)

// platformNamespaces are where common add-ons install themselves, besides those whose names say so.
var platformNamespaces = []string{"argocd", "cert-manager", "external-dns", "external-secrets", "keda", "kyverno", "velero"}

// isSystemNamespace reports whether a namespace belongs to the cluster or to an add-on, and not to an application team.
func isSystemNamespace(name string) bool {
	words := strings.Split(name, "-")
	return webhook.IsAddonNamespace(name) || slices.Contains(platformNamespaces, name) ||
		words[0] == "kube" || (len(words) > 1 && slices.Contains(words, "system"))
}

// controllerWords name a program that works in the background, so that no user notices its restart.
var controllerWords = []string{
	"autoscaler", "controller", "exporter", "injector", "metrics", "operator", "provisioner", "reloader", "webhook",
}

// trafficWords name one that users' requests go through, even if it is called a controller.
var trafficWords = []string{"gateway", "ingress", "ingressgateway", "proxy", "traefik"}

func hasWord(name string, words []string) bool {
	return slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool { return slices.Contains(words, word) })
}

func isNamedAsController(w api.Ref) bool {
	return w.Kind == api.Deployments.Name && hasWord(w.Name, controllerWords) && !hasWord(w.Name, trafficWords)
}

func (c *cluster) markExposed(services []*api.Service) {
	if len(services) == 0 {
		return
	}
	index := api.NewIndex(c.contents.Pods)
	for _, service := range services {
		if len(service.Spec.Selector) == 0 {
			continue
		}
		for _, pod := range index.Select(service.Namespace, labels.SelectorFromValidatedSet(service.Spec.Selector)) {
			if w := c.workloadOf(pod); w != nil {
				w.exposed = true
			}
		}
	}
}

// addonRoles are the add-ons that every replacement pod depends on, by the starts of their workloads' names.
var addonRoles = []struct {
	role     string
	prefixes []string
}{
	{"DNS", []string{"coredns", "kube-dns", "node-local-dns"}},
	{"network", []string{"antrea-agent", "antrea-controller", "calico-", "cilium", "kube-proxy", "guest-cluster-cloud-provider"}},
	{"storage", []string{"vsphere-csi-"}},
}

// AddonRole returns "DNS", "network" or "storage" for a workload that provides that to the cluster, and otherwise "".
func AddonRole(w api.Ref) string {
	for _, addon := range addonRoles {
		matches := slices.ContainsFunc(addon.prefixes, func(prefix string) bool { return strings.HasPrefix(w.Name, prefix) })
		if matches && isSystemNamespace(w.Namespace) {
			return addon.role
		}
	}
	return ""
}

package connect

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func loggedIn(context, server string, others ...string) *Supervisor {
	s := &Supervisor{Client: &Client{config: &rest.Config{Host: server}}, kubeconfig: *clientcmdapi.NewConfig()}
	s.Destination.Context = context
	s.kubeconfig.Clusters["sv"] = &clientcmdapi.Cluster{Server: server}
	s.kubeconfig.Contexts[context] = &clientcmdapi.Context{Cluster: "sv", Namespace: "team-a"}
	for _, name := range others {
		s.kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: name}
	}
	return s
}

func TestLoginCommands(t *testing.T) {
	const proxied = "https://vcfa.example.com/proxy/k8s/namespaces/urn:vcloud:namespace:1"
	for _, tc := range []struct{ context, server, again, workload string }{
		{"team-a", "https://sv.example.com:443", "kubectl vsphere login --server sv.example.com", "--tanzu-kubernetes-cluster-name shop"},
		{"sv:team-a", "https://sv.example.com", "vcf context refresh sv", "--workload-cluster-name shop --workload-cluster-namespace team-a"},
		{"org:team-a:default", proxied, "vcf context refresh org", "use org:team-a:default && vcf cluster register-vcfa-jwt-authenticator shop"},
	} {
		s := loggedIn(tc.context, tc.server)
		if again, workload := s.LoginCommand(), s.WorkloadLoginCommand("team-a", "shop"); again != tc.again || !strings.Contains(workload, tc.workload) {
			t.Errorf("%s: got %q and %q", tc.context, again, workload)
		}
	}
	if hint := loggedIn("org", "https://vcfa.example.com/cci/kubernetes", "org:team-a:default").ContextHint(); !strings.Contains(hint, "org:team-a:default") {
		t.Errorf("the hint is %q", hint)
	}

	s := loggedIn("org:team-a:default", proxied, "vcf-cli-shop-team-a@shop-team-a", "vcf-cli-shop-team-b@shop-team-b", "shop-admin@shop")
	var got []string
	for _, c := range s.Candidates(WorkloadOptions{}, types.NamespacedName{Namespace: "team-a", Name: "shop"}, "") {
		got = append(got, c.Context)
	}
	if strings.Join(got, " ") != "shop-admin@shop vcf-cli-shop-team-a@shop-team-a" {
		t.Errorf("the ways in are %q", got)
	}
}

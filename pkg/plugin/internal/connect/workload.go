package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kubectl-vks/pkg/plugin/internal/api"
)

// DefaultWorkloadTimeout bounds a request to a workload cluster.
const DefaultWorkloadTimeout = 10 * time.Second

// WorkloadOptions say how workload clusters may be reached.
type WorkloadOptions struct {
	// Contexts are the values of --workload-context: [[NS/]CLUSTER=]CONTEXT.
	Contexts   []string
	FromSecret bool
	Timeout    time.Duration
}

// Candidate is a set of credentials that may be for a workload cluster. Names collide and
// addresses are reused, so the caller must confirm which cluster it reaches.
type Candidate struct {
	// Context is empty for the cluster's kubeconfig Secret.
	Context string
	Dial    func(context.Context) (*Client, error)
}

func (c Candidate) String() string {
	if c.Context == "" {
		return "its kubeconfig Secret"
	}
	return fmt.Sprintf("context %q", c.Context)
}

// CheckWorkloadContexts returns an error for a --workload-context that names a
// context or a cluster that is not there.
func (s *Supervisor) CheckWorkloadContexts(o WorkloadOptions, clusters []types.NamespacedName) error {
	for _, value := range o.Contexts {
		cluster, name := s.splitMapping(value)
		if s.kubeconfig.Contexts[name] == nil {
			return fmt.Errorf("--workload-context %s: the kubeconfig has no context %q.%s List them with: kubectl config get-contexts",
				value, name, s.suggestContext(name))
		}
		if cluster != "" && !slices.ContainsFunc(clusters, func(c types.NamespacedName) bool { return refersTo(cluster, c) }) {
			return fmt.Errorf("--workload-context %s: there is no cluster %q here. Write it as [[NAMESPACE/]CLUSTER=]CONTEXT",
				value, cluster)
		}
	}
	return nil
}

func (s *Supervisor) splitMapping(value string) (cluster, context string) {
	cluster, context, mapped := strings.Cut(value, "=")
	if !mapped || s.kubeconfig.Contexts[value] != nil {
		return "", value
	}
	return cluster, context
}

func refersTo(given string, cluster types.NamespacedName) bool {
	return given == cluster.Name || given == cluster.String()
}

// Candidates lists the credentials for a cluster whose API server is at endpoint
// (host:port, or empty), in the order in which to try them.
func (s *Supervisor) Candidates(o WorkloadOptions, cluster types.NamespacedName, endpoint string) []Candidate {
	var given, forAny, byAddress, byName []string
	for _, value := range o.Contexts {
		switch mapped, name := s.splitMapping(value); {
		case mapped == "":
			forAny = append(forAny, name)
		case refersTo(mapped, cluster):
			given = append(given, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.kubeconfig.Contexts)) {
		namedAfterCluster := name == cluster.Name || strings.HasSuffix(name, ":"+cluster.Name) ||
			name == cluster.Name+"-admin@"+cluster.Name
		switch {
		case endpoint != "" && s.serverOf(name) == hostPort(endpoint):
			byAddress = append(byAddress, name)
		case name == automationContext(cluster):
			byName = append(byName, name)
		case namedAfterCluster && !s.isSupervisor(name) && !s.usesExec(name):
			// A name alone is too weak a reason to run somebody's login program.
			byName = append(byName, name)
		}
	}
	var candidates []Candidate
	tried := map[[2]string]bool{}
	for _, name := range slices.Concat(given, forAny, byAddress, byName) {
		c := s.kubeconfig.Contexts[name]
		if login := [2]string{c.Cluster, c.AuthInfo}; !tried[login] {
			tried[login] = true
			candidates = append(candidates,
				Candidate{name, func(context.Context) (*Client, error) { return s.dialContext(name, o.Timeout) }})
		}
	}
	if o.FromSecret && endpoint != "" {
		candidates = append(candidates, Candidate{Dial: func(ctx context.Context) (*Client, error) {
			return s.dialSecret(ctx, cluster, endpoint, o.Timeout)
		}})
	}
	return candidates
}

func (s *Supervisor) usesExec(context string) bool {
	user := s.kubeconfig.AuthInfos[s.kubeconfig.Contexts[context].AuthInfo]
	return user != nil && user.Exec != nil
}

// dialContext uses no overrides: --token, --server and --user are the Supervisor's.
// Many clusters are dialled at once, so a login plugin gets no terminal.
func (s *Supervisor) dialContext(name string, timeout time.Duration) (*Client, error) {
	if s.serverOf(name) == "" {
		return nil, errors.New("it names no server")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*s.kubeconfig.DeepCopy(), name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	return newClient(config, timeout)
}

func (s *Supervisor) dialSecret(
	ctx context.Context, cluster types.NamespacedName, endpoint string, timeout time.Duration,
) (*Client, error) {
	raw, err := s.Get(ctx, &api.Kind{Resource: "secrets"}, "v1", cluster.Namespace, cluster.Name+"-kubeconfig")
	if err != nil {
		return nil, fmt.Errorf("cannot read it: %s", Describe(err))
	}
	var secret struct {
		Data struct {
			Value []byte `json:"value"`
		} `json:"data"`
	}
	if json.Unmarshal(raw, &secret) != nil {
		return nil, errNoKubeconfig
	}
	config, err := inlineCredentials(secret.Data.Value, endpoint)
	if err != nil {
		return nil, err
	}
	return newClient(config, timeout)
}

// The parser's own error would quote the Secret.
var errNoKubeconfig = errors.New("it holds no usable kubeconfig")

// inlineCredentials takes from a kubeconfig only what cannot act on this host.
// A tenant can write the Secret, so its server, proxy, files and login programs
// are all left behind.
func inlineCredentials(kubeconfig []byte, endpoint string) (*rest.Config, error) {
	parsed, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errNoKubeconfig
	}
	current := parsed.Contexts[parsed.CurrentContext]
	if current == nil && len(parsed.Contexts) == 1 {
		current = slices.Collect(maps.Values(parsed.Contexts))[0]
	}
	var cluster *clientcmdapi.Cluster
	var user *clientcmdapi.AuthInfo
	if current != nil {
		cluster, user = parsed.Clusters[current.Cluster], parsed.AuthInfos[current.AuthInfo]
	}
	if cluster == nil || user == nil {
		return nil, errNoKubeconfig
	}
	if len(cluster.CertificateAuthorityData) == 0 || (user.Token == "" && len(user.ClientKeyData) == 0) {
		return nil, errors.New("it has no inline CA with a key or token, and its files and programs are never used")
	}
	return &rest.Config{
		Host:        "https://" + endpoint,
		BearerToken: user.Token,
		TLSClientConfig: rest.TLSClientConfig{
			CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
	}, nil
}

package testbed

import (
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Context is one context of a kubeconfig. Users and proxies make them.
type Context struct {
	Name      string
	Namespace string
	// Config supplies the server, its CA and the credentials.
	Config *rest.Config
}

// Context logs in to the user's server. The namespace may be "".
func (u *User) Context(name, namespace string) Context {
	return Context{Name: name, Namespace: namespace, Config: u.Config}
}

// Kubeconfig writes a kubeconfig file and returns its path. The first context is the current one.
func Kubeconfig(t testing.TB, contexts ...Context) string {
	t.Helper()
	file := api.NewConfig()
	for i, c := range contexts {
		if i == 0 {
			file.CurrentContext = c.Name
		}
		file.Contexts[c.Name] = &api.Context{Cluster: c.Name, AuthInfo: c.Name, Namespace: c.Namespace}
		file.Clusters[c.Name] = &api.Cluster{Server: strings.TrimSuffix(c.Config.Host, "/"), CertificateAuthorityData: c.Config.CAData}
		file.AuthInfos[c.Name] = &api.AuthInfo{
			Token:                 c.Config.BearerToken,
			ClientCertificateData: c.Config.CertData,
			ClientKeyData:         c.Config.KeyData,
			Exec:                  c.Config.ExecProvider,
		}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*file, path), "writing a kubeconfig")
	return path
}

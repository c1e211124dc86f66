package testbed

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Server is a kube-apiserver with an etcd of its own. RBAC is on, and no controller runs.
type Server struct {
	// URL is https://127.0.0.1:<port>.
	URL string
	// Config and Client have every right and no rate limit. Their requests are not recorded.
	Config *rest.Config
	Client client.Client
	// Admin has every right too, and is for kubeconfigs. Its requests are recorded.
	Admin *User

	plane    *envtest.ControlPlane
	auditLog string
	users    atomic.Int64
}

// Without a logger, controller-runtime prints a stack trace after half a minute.
var silenceLibrary = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// StartWorkload starts a plain API server. Pods need no service account there, and Nodes get no
// not-ready taint, since no controller would supply the one or lift the other. Flags are more
// of the server's own, as name=value.
func StartWorkload(t testing.TB, flags ...string) *Server {
	t.Helper()
	return StartTuned(t, nil, flags...)
}

// StartTuned is StartWorkload with more environment for the API server and its etcd, such as GOGC=200.
func StartTuned(t testing.TB, environment []string, flags ...string) *Server {
	t.Helper()
	silenceLibrary()
	s := &Server{auditLog: filepath.Join(t.TempDir(), "audit.log")}
	// envtest chooses free ports before the servers bind them, and meanwhile another test can take one.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		logs := &transcript{}
		s.plane = newControlPlane(t, s.auditLog, logs, environment, flags)
		err := s.plane.Start()
		if err == nil {
			break
		}
		if attempt == attempts {
			t.Fatalf("starting an API server: %v\n%s", err, logs.tail())
		}
	}
	t.Cleanup(func() {
		// Both can wait a long time on connections that nobody will use again. Their
		// data is of no more use, so envtest may kill them after a short time-out.
		etcdClient.CloseIdleConnections()
		_, _ = s.plane.APIServer.Stop(), s.plane.Etcd.Stop()
	})

	s.Config = s.certify(t, "testbed", "system:masters")
	s.Config.UserAgent = "testbed"
	s.URL = strings.TrimSuffix(s.Config.Host, "/")
	var err error
	s.Client, err = client.New(s.Config, client.Options{})
	must(t, err, "making a client")
	s.Admin = &User{Name: "admin", Config: s.certify(t, "admin", "system:masters", recordedGroup), server: s}
	return s
}

func newControlPlane(t testing.TB, auditLog string, logs io.Writer, environment, flags []string) *envtest.ControlPlane {
	t.Helper()
	etcd, apiServer := tethered(t, "etcd", environment), tethered(t, "kube-apiserver", environment)
	plane := &envtest.ControlPlane{
		Etcd:        &envtest.Etcd{Path: etcd, StartTimeout: Patience, StopTimeout: 3 * time.Second},
		APIServer:   &envtest.APIServer{Path: apiServer, StartTimeout: Patience, StopTimeout: 3 * time.Second, Err: logs},
		KubectlPath: Program(t, "kubectl"),
	}
	policy := filepath.Join(t.TempDir(), "audit-policy.yaml")
	must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600), "writing the audit policy")
	plane.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none"). // It refuses a loopback address.
		Set("service-cluster-ip-range", "10.96.0.0/12").
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition").
		Set("storage-media-type", "application/json"). // For restoreMetadata.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("audit-policy-file", policy).
		Set("audit-log-path", auditLog)
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		plane.APIServer.Configure().Set(name, value)
	}
	return plane
}

// certify returns a configuration with a new client certificate.
func (s *Server) certify(t testing.TB, name string, groups ...string) *rest.Config {
	t.Helper()
	certifying.Lock()
	defer certifying.Unlock()
	user, err := s.plane.AddUser(envtest.User{Name: name, Groups: groups},
		&rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}})
	must(t, err, "making a certificate for "+name)
	return user.Config()
}

// certifying guards the serial number of envtest's certificate authority.
var certifying sync.Mutex

// tethered returns a path that runs the program through the tether script.
func tethered(t testing.TB, name string, environment []string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "environment"), []byte(strings.Join(environment, "\n")), 0o600), "tuning "+name)
	must(t, os.Symlink(filepath.Dir(Program(t, name)), filepath.Join(dir, "real")), "linking "+name)
	must(t, os.Symlink(tether(t), filepath.Join(dir, name)), "linking "+name)
	return filepath.Join(dir, name)
}

func tether(t testing.TB) string {
	t.Helper()
	return Repository(t, "integration", "testbed", "tether")
}

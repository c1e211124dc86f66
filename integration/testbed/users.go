package testbed

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User is a login on one server.
type User struct {
	// Name is the name by which RBAC knows the user.
	Name   string
	Config *rest.Config

	server *Server
}

// Rights are RBAC rules that hold in one namespace, or everywhere if it is "".
type Rights struct {
	Namespace string
	Rules     []rbacv1.PolicyRule
}

// Read gives the right to read resources, spelt "pods" or "machines.cluster.x-k8s.io". None means all.
func Read(namespace string, resources ...string) Rights {
	return allow(namespace, []string{"get", "list", "watch"}, resources)
}

// Edit is Read with every verb.
func Edit(namespace string, resources ...string) Rights {
	return allow(namespace, []string{"*"}, resources)
}

func allow(namespace string, verbs, resources []string) Rights {
	if len(resources) == 0 {
		resources = []string{"*.*"}
	}
	rights := Rights{Namespace: namespace}
	for _, resource := range resources {
		plural, group, _ := strings.Cut(resource, ".")
		rights.Rules = append(rights.Rules, rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{group}, Resources: []string{plural}})
	}
	return rights
}

// AddUser makes a user who logs in with a bearer token, as those of a Supervisor do.
func (s *Server) AddUser(t testing.TB, rights ...Rights) *User {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: accountNamespace, Name: s.newUserName()}}
	Eventually(t, "a service account", func() error { // A new server may not have the namespace yet.
		return s.Client.Create(t.Context(), account)
	})
	login := &authenticationv1.TokenRequest{}
	must(t, s.Client.SubResource("token").Create(t.Context(), account, login), "requesting a token")

	user := s.UserWithToken(login.Status.Token)
	user.Name = "system:serviceaccount:" + accountNamespace + ":" + account.Name
	user.Grant(t, rights...)
	return user
}

// AddCertificateUser makes a user who logs in with a client certificate.
func (s *Server) AddCertificateUser(t testing.TB, rights ...Rights) *User {
	t.Helper()
	name := s.newUserName()
	user := &User{Name: name, Config: s.certify(t, name, recordedGroup), server: s}
	user.Grant(t, rights...)
	return user
}

// UserWithToken presents any token. One that is made up gets a 401, as an expired login does.
func (s *Server) UserWithToken(token string) *User {
	config := rest.AnonymousClientConfig(s.Config)
	config.BearerToken = token
	return &User{Config: config, server: s}
}

func (s *Server) newUserName() string {
	return fmt.Sprintf("user-%d", s.users.Add(1))
}

// Grant adds rights, making their namespaces if need be, and waits until they are in force.
func (u *User) Grant(t testing.TB, rights ...Rights) {
	t.Helper()
	for _, r := range rights {
		// RBAC reads from a cache. A rule that only this role has shows when the role has reached it.
		name := "rights-" + u.server.newUserName()
		marker := rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{"testbed.example.com"}, Resources: []string{name}}
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: append(slices.Clone(r.Rules), marker)}
		must(t, u.server.Client.Create(t.Context(), role), "creating a role")
		u.bind(t, name, r.Namespace)

		Eventually(t, "the rights of "+u.Name, func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: u.Name,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: r.Namespace, Verb: "get", Group: marker.APIGroups[0], Resource: name,
				},
			}}
			if err := u.server.Client.Create(t.Context(), review); err != nil || review.Status.Allowed {
				return err
			}
			return fmt.Errorf("role %s is not in force", name)
		})
	}
}

func (u *User) bind(t testing.TB, role, namespace string) {
	t.Helper()
	name := metav1.ObjectMeta{Name: role, Namespace: namespace}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: u.Name}}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	var binding client.Object = &rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref}
	if namespace != "" {
		u.server.Load(t, Object("v1", "Namespace", "", namespace))
		binding = &rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref}
	}
	must(t, u.server.Client.Create(t.Context(), binding), "binding a role")
}

package testbed_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubectl-vks/integration/testbed"
)

func testFaults(t *testing.T, s *testbed.Server) {
	proxy := testbed.StartProxy(t, s.AddUser(t, testbed.Edit("team-a")))
	configMaps := kubernetes.NewForConfigOrDie(proxy.Config).CoreV1().ConfigMaps("team-a")
	failed := func(err error) bool { return err != nil }

	for name, c := range map[string]struct {
		fault testbed.Fault
		is    func(error) bool
	}{
		"401":        {testbed.Status(http.StatusUnauthorized), apierrors.IsUnauthorized},
		"403":        {testbed.Status(http.StatusForbidden), apierrors.IsForbidden},
		"500":        {testbed.Status(http.StatusInternalServerError), apierrors.IsInternalError},
		"410":        {testbed.ExpiredToken, apierrors.IsResourceExpired},
		"cut body":   {testbed.CutBody, failed},
		"short body": {testbed.ShortBody, failed},
	} {
		proxy.Once(testbed.Any, c.fault)
		if _, err := configMaps.List(t.Context(), metav1.ListOptions{}); !c.is(err) {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := configMaps.List(t.Context(), metav1.ListOptions{}); err != nil {
			t.Errorf("after %s: %v", name, err)
		}
	}

	sent := len(proxy.Requests())
	proxy.Always(testbed.Nth(sent+1), testbed.Status(http.StatusTooManyRequests))
	if _, err := configMaps.List(t.Context(), metav1.ListOptions{}); err != nil || len(proxy.Requests()) != sent+2 {
		t.Errorf("429: want one retry, got %v after %v", err, proxy.Requests())
	}

	proxy.Once(testbed.Writes, testbed.LoseReply)
	_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "lost"}}, metav1.CreateOptions{})
	if err == nil {
		t.Error("the lost reply arrived")
	}
	s.Delete(t, testbed.Object("v1", "ConfigMap", "team-a", "lost"))

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	proxy.Before(testbed.Any, func(testbed.Request) { giveUp() })
	proxy.Always(testbed.Any, testbed.Hang)
	if _, err := configMaps.List(ctx, metav1.ListOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("hang: got %v", err)
	}
}

// The in-process client keeps its connection, and so plays a process whose last request is read late.
func testLateRequest(t *testing.T, s *testbed.Server) {
	proxy := testbed.StartProxy(t, s.Admin)
	earlierRun := kubernetes.NewForConfigOrDie(proxy.Config).CoreV1().ConfigMaps("team-a")
	if _, err := earlierRun.List(t.Context(), metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}

	proxy.Reset()
	proxy.Once(testbed.Path("configmaps"), testbed.Status(http.StatusForbidden))
	if _, err := earlierRun.List(t.Context(), metav1.ListOptions{}); err == nil || len(proxy.Requests()) > 0 {
		t.Errorf("the earlier run's request should be dropped, but got %v and recorded %v", err, proxy.Requests())
	}
	// The fault is still there for the next run.
	kubectl(t, proxy.Context("proxy", "team-a")).Run(t, "get", "configmaps").Expect(t, 1)
}

func testHooks(t *testing.T, s *testbed.Server) {
	proxy := testbed.StartProxy(t, s.Admin)
	client := kubectl(t, proxy.Context("proxy", "team-a"))

	proxy.SetPageSize(1)
	client.Run(t, "get", "configmaps").Expect(t, 0)
	if pages := proxy.Requests().Matching(testbed.LaterPages); len(pages) != 2 {
		t.Errorf("want three objects on three pages, got the later pages %v", pages)
	}

	exists := make(chan bool, 2)
	look := func(testbed.Request) { exists <- s.Find(t, testbed.Object("v1", "ConfigMap", "team-a", "new")) != nil }
	proxy.Before(testbed.Writes, look)
	proxy.After(testbed.Writes, look)
	client.Run(t, "create", "configmap", "new").Expect(t, 0)
	if got := []bool{<-exists, <-exists}; !slices.Equal(got, []bool{false, true}) {
		t.Errorf("the object exists before and after the write: %v", got)
	}
}

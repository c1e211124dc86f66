package survey

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Each dry run passes through all of the vendor's webhooks.
const parallelDryRuns = 4

// AskAdmission sends each chosen cluster's version change as a server dry run.
func (s *Survey) AskAdmission(ctx context.Context, sv *connect.Supervisor, to release.Version) map[types.NamespacedName]inventory.Admission {
	answers := map[types.NamespacedName]inventory.Admission{}
	var mu sync.Mutex
	var g errgroup.Group
	g.SetLimit(parallelDryRuns)
	for _, c := range s.Chosen.Clusters {
		target := s.Target(c, to).Release
		if target == nil || target.Version == c.Desired {
			continue
		}
		g.Go(func() error {
			answer := ask(ctx, sv, c, target)
			mu.Lock()
			defer mu.Unlock()
			answers[c.NamespacedName] = answer
			return nil
		})
	}
	_ = g.Wait() // the goroutines return no errors
	return answers
}

func ask(ctx context.Context, sv *connect.Supervisor, c *inventory.Cluster, target *release.Release) inventory.Admission {
	gap := &inventory.Gap{Reason: string(snapshot.Failed), Objects: []api.Ref{c.Object.Ref()}}
	patch := c.UpgradePatch(target)
	if patch == nil {
		gap.Message, gap.Remedy = "The cluster has no version field that this tool knows how to change.", "Leave --server-check out for it."
		return inventory.Admission{Gap: gap}
	}
	const dryRun = true
	raw, err := sv.Send(ctx, connect.PatchOf(c.Object.Ref(), patch), dryRun)
	switch {
	case err == nil:
		return inventory.Admission{Class: newClass(raw, c)}
	case isRefusal(err):
		return inventory.Admission{Refusal: err.Error()}
	case apierrors.IsForbidden(err):
		gap.Reason, gap.Message = string(snapshot.Forbidden), "This login may not patch the cluster, which a dry run needs too."
		gap.Remedy, gap.Command = "Use a login with that right, or leave --server-check out.", sv.Destination.Kubectl("auth", "can-i", "patch", c.Resource(), "-n", c.Namespace)
	default:
		gap.Message, gap.Remedy = fmt.Sprintf("The dry run got no verdict: %s.", connect.Describe(err)), "Run this again once the API answers."
	}
	return inventory.Admission{Gap: gap}
}

// isRefusal tells admission's answer from RBAC's, which may have the same status.
func isRefusal(err error) bool {
	text := err.Error()
	return connect.StatusCode(err) == http.StatusUnprocessableEntity && strings.Contains(text, " is invalid") ||
		strings.Contains(text, "denied the request") || strings.Contains(text, "denied request") ||
		// A webhook that fails closed refuses the real change just the same.
		strings.Contains(text, "failed calling webhook")
}

func newClass(raw []byte, c *inventory.Cluster) string {
	obj, err := api.Clusters.Decode(raw, c.Object.APIVersion)
	after, ok := obj.(*api.Cluster)
	if err != nil || !ok || c.TKC || after.Spec.Topology == nil {
		return ""
	}
	if class := cmp.Or(after.Spec.Topology.ClassRef.Name, after.Spec.Topology.Class); class != c.Class.Name {
		return class
	}
	return ""
}

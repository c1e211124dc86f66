package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestClusterPaused(t *testing.T) {
	const waiting, stuck = "blocker UpgradePause transient", "blocker UpgradePauseStuck"
	byHand, byAnnotation := patch(shop, `spec: {paused: true}`), annotate(shop, "cluster.x-k8s.io/paused", "")
	addonFailed := func(age string) edit { return condition(bootstrap, age, "Antrea-ReconcileFailed", "True", "", "x") }
	verify(t, "cluster-paused", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "an upgrade's own pause", want: waiting, edit: pause("v1.33.1", "2m"), says: []string{"vks wait shop --for v1.33.1+"}},
		{name: "a pause with no date", want: waiting, edit: all(pause("v1.33.1", "2h"), patch(shop, `status: null`))},
		{name: "for too long", want: stuck, edit: pause("v1.33.1", "16m"), says: []string{"Do not unpause", "Go back to v1.32.3+", "vks snapshot"}},
		{name: "on a downgrade", release: "v1.28.15", want: stuck, edit: pause("v1.29.4", "1m"), says: []string{"downgrade", "Go back to v1.28.15+"}},
		{name: "on a refused install", want: stuck, edit: all(pause("v1.33.1", "1m"), patch(kapp, `status: {lastAttemptedVersion: 0.99.0}`))},
		{name: "on a failed add-on", want: stuck, edit: all(pause("v1.33.1", "1m"), addonFailed("2h")), says: []string{"an add-on has failed"}},
		{name: "on an add-on that fails briefly", want: waiting, edit: all(pause("v1.33.1", "2m"), addonFailed("1m"))},
		{name: "stuck, from Argo CD", want: stuck, edit: all(pause("v1.33.1", "1h"), fromArgo), says: []string{"Argo CD manages", "change it in git"}},
		{name: "by hand", generations: every, want: "blocker PausedByHand", edit: byHand, says: []string{"spec.paused"}},
		{name: "by the annotation", generations: every, want: "blocker PausedByHand", edit: byAnnotation, says: []string{"cluster.x-k8s.io/paused"}},
		{name: "by an upgrade and by the annotation", want: "blocker PausedByHand, " + waiting, edit: all(pause("v1.33.1", "2m"), byAnnotation)},
		{name: "by hand, under Flux", want: "blocker PausedByHand", edit: all(byHand, label(shop, "kustomize.toolkit.fluxcd.io/name", "fleet")), says: []string{"Flux manages", "change it in git"}},
		{name: "by hand, under Tanzu Mission Control", want: "blocker PausedByHand", edit: all(byHand, label(shop, "tmc.cloud.vmware.com/managed", "true")), says: []string{"Tanzu Mission Control manages"}},
		{name: "by hand, and let go by Tanzu Mission Control", want: "blocker PausedByHand", edit: all(byHand, label(shop, "tmc.cloud.vmware.com/managed", "false")), omits: []string{"manages"}},
		{name: "unpaused early", release: "v1.28.15", want: "blocker UnpausedEarly", edit: all(desire("v1.29.4"), machine("cp-2", "v1.29.4", "1h")), says: []string{"shop-cp-2", "support case", "vks snapshot"}},
		{name: "look-alike: no Machine has moved", want: "pass", edit: desire("v1.33.1")},
		{name: "look-alike: a normal rollout", want: "pass", edit: all(upgrade("v1.33.1"), machine("cp-2", "v1.33.1", "5m"))},
		{name: "look-alike: the annotation left behind", want: "pass", edit: annotate(shop, api.UpgradePauseAnnotation, "v1.32.3---vmware.1-fips-vkr.2")},
		{name: "look-alike: a chained upgrade", generations: beta2, want: "pass", edit: all(
			desire("v1.33.1"), patch(shop, `spec: {topology: {version: v1.34.1+vmware.1}}`),
			machine("cp-2", "v1.33.1", "5m"), annotate(shop, "topology.internal.cluster.x-k8s.io/upgrade-step", "v1.33.1"))},
		{name: "unpaused early, in an upgrade of one step", generations: beta2, want: "blocker UnpausedEarly", edit: all(
			desire("v1.33.1"), machine("cp-2", "v1.33.1", "5m"), annotate(shop, "topology.internal.cluster.x-k8s.io/upgrade-step", "v1.33.1"))},
	})
}

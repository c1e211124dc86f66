package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func TestSystemChecksNext(t *testing.T) {
	closed := condition(shop, "1h", "SystemChecksSucceeded", "False", "NotSucceeded", "PodDisruptionBudgets blocking rollouts: app/db")
	installed := func(version string) edit { return patch(service, `status: {version: %q}`, version) }
	hook := func(kind, name string) edit {
		return all(installed("3.6.0"), addInside(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration,
			metadata: {name: listed}, webhooks: [{name: %s, failurePolicy: Ignore}]}`, kind, name))
	}
	gatekeeper := hook("Validating", "validation.gatekeeper.sh")
	spread := app(madeup.App{Name: "db", On: []string{"np-1", "np-1", "np-1"}, MinAvailable: 1})
	verify(t, "system-checks-next", []scene{
		{name: "an open gate", want: "skipped GateNotClosed", edit: gatekeeper},
		{name: "nothing more", want: "pass", edit: closed},
		{name: "a listed webhook", want: "blocker WebhookListed", edit: all(closed, gatekeeper), says: []string{"Gatekeeper", "restore it"}},
		{name: "one whose name is a guess", want: "warning WebhookListed", edit: all(closed, hook("Validating", "validate.kyverno.svc-fail"))},
		{name: "look-alike: a mutating one", want: "pass", edit: all(closed, hook("Mutating", "mutation.gatekeeper.sh"))},
		{name: "look-alike: on VKS 3.5", want: "pass", edit: all(closed, gatekeeper, installed("3.5.1"))},
		{name: "look-alike: the vendor's own", want: "pass", edit: all(
			closed, gatekeeper, patchInside("*/listed", `metadata: {annotations: {%s: broadcom}}`, api.SafeWebhookAnnotation))},
		{name: "a budget on the only worker", want: "blocker BudgetOnSoleWorker", edit: all(closed, spread, remove("Machine/shop-np-2"))},
		{name: "look-alike: with a second", want: "pass", edit: all(closed, spread)},
		{name: "a budget that holds a drain too", want: "skipped ReportedElsewhere", edit: all(closed, heldPod)},
	})
}

package replay

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// Drift is a change that leaves an app's running pods alone, and that their replacements may notice.
type Drift string

// The kinds of drift. The first three are harmless.
const (
	FullQuota       Drift = "FullQuota"
	PresentSecret   Drift = "PresentSecret"
	OptionalConfig  Drift = "OptionalConfig"
	OverdrawnQuota  Drift = "OverdrawnQuota"
	DeletedConfig   Drift = "DeletedConfig"
	DeletedSecret   Drift = "DeletedSecret"
	DeniedByPolicy  Drift = "DeniedByPolicy"
	ChangedTemplate Drift = "ChangedTemplate"
)

func (a *App) addDrift(d random) {
	// A StatefulSet does not say when admission refuses its pod, so the replay could not tell that it has settled.
	harmless, harmful := []Drift{FullQuota, PresentSecret, OptionalConfig}, []Drift{OverdrawnQuota, DeletedConfig, DeniedByPolicy}
	if a.StatefulSet != "" {
		harmless, harmful = harmless[1:], []Drift{DeletedSecret, ChangedTemplate}
	}
	if d.chance(10) {
		a.Later = oneOf(d, harmful...)
	} else if d.chance(40) {
		a.Later = oneOf(d, harmless...)
	}

	name := corev1.LocalObjectReference{Name: a.Name}
	switch a.Later {
	case FullQuota, OverdrawnQuota:
		// The class is the only way to give each app a quota of its own.
		a.Pod.PriorityClassName = a.Name
	case PresentSecret, DeletedSecret:
		a.Pod.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: name}}}
	case OptionalConfig, DeletedConfig:
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: name, Optional: new(a.Later == OptionalConfig)}
		a.Pod.Volumes = []corev1.Volume{{Name: "settings", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
	}
}

func (a App) config(kind string) *unstructured.Unstructured {
	return testbed.Object("v1", kind, rollout.AppNamespace, a.Name)
}

// prepare creates what an app needs to start.
func (e *Environment) prepare(t testing.TB, a App) {
	t.Helper()
	switch a.Later {
	case FullQuota, OverdrawnQuota:
		if class := testbed.Object("scheduling.k8s.io/v1", "PriorityClass", "", a.Name); e.workload.Find(t, class) == nil {
			e.workload.Load(t, class)
		}
	case PresentSecret, DeletedSecret:
		e.workload.Load(t, a.config("Secret"))
	case DeletedConfig:
		e.workload.Load(t, a.config("ConfigMap"))
	}
}

func (e *Environment) drift(t testing.TB, apps []App) {
	t.Helper()
	var denied []string
	for _, a := range apps {
		switch a.Later {
		case FullQuota:
			e.workload.LimitPods(t, a.App, a.Replicas, a.Replicas)
		case OverdrawnQuota:
			e.workload.LimitPods(t, a.App, max(a.Replicas-1, 0), a.Replicas)
		case DeletedConfig:
			e.workload.Delete(t, a.config("ConfigMap"))
		case DeletedSecret:
			e.workload.Delete(t, a.config("Secret"))
		case DeniedByPolicy:
			denied = append(denied, a.Name)
		case ChangedTemplate:
			e.workload.ChangeTemplate(t, a.App, "type: OnDelete, rollingUpdate: null", "nodeSelector: {example.com/disk: nvme}")
		}
	}
	e.deny(t, denied)
}

// denyListed refuses the pods of each app that an annotation of their namespace names.
const denyListed = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deny-listed}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + rollout.AppNamespace + `}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
  - expression: "!(object.metadata.labels.app in namespaceObject.metadata.annotations.denied.split(' '))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: deny-listed}
spec: {policyName: deny-listed, validationActions: [Deny]}`

// deny returns once the policy refuses those apps, and no other.
func (e *Environment) deny(t testing.TB, apps []string) {
	t.Helper()
	// A name that no earlier list had shows when the server has seen this one.
	probe := "probe-" + strings.ToLower(rand.Text())
	list := strings.Join(append(apps, probe), " ")
	e.workload.Patch(t, testbed.Object("v1", "Namespace", "", rollout.AppNamespace), "metadata: {annotations: {denied: "+list+"}}")
	testbed.Eventually(t, "the policy to deny "+list, func() error {
		pod := rollout.App{Name: probe}.NewPod(probe)
		err := e.workload.Client.Create(t.Context(), pod, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "failed expression") {
			return errors.Join(errors.New("the pod was not refused"), err)
		}
		return nil
	})
}

package testbed

import (
	"context"
	"net/http/httptest"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // Converting from it is the point.
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	kubeadm "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

// WithConversion makes a V1beta2 Supervisor serve KubeadmControlPlane at v1beta1 too,
// through Cluster API's own conversion webhook.
func WithConversion() Option {
	return func(o *options) { o.conversion = true }
}

// A v1beta2 reference has no version, so the converter asks for one. On such a Supervisor it is always v1beta2.
var answerReferenceVersions = sync.OnceFunc(func() {
	kubeadm.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		return kind.WithVersion(string(V1beta2)).GroupVersion().String(), nil
	})
})

func startConversionWebhook(t testing.TB) *apiextensionsv1.CustomResourceConversion {
	t.Helper()
	answerReferenceVersions()
	scheme := runtime.NewScheme()
	must(t, controlplanev1beta1.AddToScheme(scheme), "registering v1beta1")
	must(t, controlplanev1.AddToScheme(scheme), "registering v1beta2")
	converter, err := kubeadm.KubeadmControlPlane(scheme)
	must(t, err, "making the converter")
	registry := conversion.NewRegistry()
	kind := controlplanev1.GroupVersion.WithKind("KubeadmControlPlane").GroupKind()
	must(t, registry.RegisterConverter(kind, converter), "registering the converter")

	webhook := httptest.NewTLSServer(conversion.NewWebhookHandler(scheme, registry))
	t.Cleanup(webhook.Close)
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: &webhook.URL, CABundle: certificatePEM(webhook)},
		},
	}
}

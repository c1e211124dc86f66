package testbed

import (
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Generation is a kind of Supervisor, named by the version of Cluster API that it serves.
type Generation string

// The generations: vSphere 7; vSphere 8 to VKS 3.4; VKS 3.5 and later.
const (
	V1alpha3 Generation = "v1alpha3"
	V1beta1  Generation = "v1beta1"
	V1beta2  Generation = "v1beta2"
)

// Generations lists them all, oldest first.
var Generations = []Generation{V1alpha3, V1beta1, V1beta2}

// Option changes what a Supervisor serves.
type Option func(*options)

type options struct {
	without     []string
	module      string
	conversion  bool
	controllers bool

	environment, flags []string
}

// Without leaves kinds out, such as "MachineDrainRule".
func Without(kinds ...string) Option {
	return func(o *options) { o.without = append(o.without, kinds...) }
}

// ForControllers adds what Cluster API's controllers need: the rest of the vSphere provider's kinds, with
// the label of their contract, and ExtensionConfig, without which the ClusterClass controller does not start.
func ForControllers() Option {
	return func(o *options) { o.controllers = true }
}

// WithClusterAPI18 takes the CRDs from Cluster API 1.8, which has V1beta1 only and no MachineDrainRule.
func WithClusterAPI18() Option {
	return func(o *options) { o.module = "integration/managers/capi18" }
}

// WithTuning passes the arguments of StartTuned.
func WithTuning(environment []string, flags ...string) Option {
	return func(o *options) { o.environment, o.flags = environment, flags }
}

// StartSupervisor starts an API server that serves the kinds of one generation, each in one version.
func StartSupervisor(t testing.TB, generation Generation, opts ...Option) *Server {
	t.Helper()
	o := options{module: "integration"}
	for _, apply := range opts {
		apply(&o)
	}

	kinds := slices.Clone(schemalessKinds[generation])
	if o.controllers {
		kinds = withControllerKinds(kinds, generation)
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range kinds {
		crds = append(crds, kind.crd())
	}
	if generation != V1alpha3 {
		crds = append(crds, clusterAPICRDs(t, generation, o)...)
	}
	for _, kind := range o.without {
		before := len(crds)
		crds = slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Names.Kind == kind
		})
		if len(crds) == before {
			t.Fatalf("cannot leave out %s: a %s Supervisor has no such kind", kind, generation)
		}
	}

	s := StartTuned(t, o.environment, o.flags...)
	s.install(t, crds)
	return s
}

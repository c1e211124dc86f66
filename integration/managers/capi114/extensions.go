package main

import (
	"context"

	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// noExtensions is an empty registry of runtime extensions, of which nothing else is asked. Cluster API's own is
// not public, and without one the topology controller ignores lifecycle hooks, even those set by annotation.
type noExtensions struct{ runtimeclient.Client }

func (noExtensions) GetAllExtensions(context.Context, catalog.Hook, client.Object) ([]string, error) {
	return nil, nil
}

func (noExtensions) CallAllExtensions(context.Context, catalog.Hook, client.Object, hooks.RequestObject, hooks.ResponseObject) error {
	return nil
}

package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Load creates objects so that the server then holds what a dump would show.
//
// Status, managedFields, generation, creationTimestamp and deletionTimestamp are kept as given.
// UIDs are new, and owner references follow them by kind and name. Missing namespaces are made.
// A field that the kind's schema lacks is an error. The arguments are not changed.
func (s *Server) Load(t testing.TB, objs ...*unstructured.Unstructured) {
	t.Helper()
	l := &loader{server: s}
	must(t, l.load(t.Context(), objs), "loading objects")
}

// LoadYAML is Load for YAML documents.
func (s *Server) LoadYAML(t testing.TB, text string) {
	t.Helper()
	s.Load(t, ParseYAML(t, text)...)
}

// ParseYAML returns the objects in YAML documents, taking Lists apart.
func ParseYAML(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objs []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var obj *unstructured.Unstructured
		err := decoder.Decode(&obj)
		if errors.Is(err, io.EOF) {
			return objs
		}
		must(t, err, "parsing YAML")
		switch {
		case obj == nil: // An empty document.
		case obj.IsList():
			list, err := obj.ToList()
			must(t, err, "parsing a List")
			for i := range list.Items {
				objs = append(objs, &list.Items[i])
			}
		default:
			objs = append(objs, obj)
		}
	}
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(obj *unstructured.Unstructured) identity {
	return identity{obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

// ownerIdentities gives both places where an owner can be: beside the object, or cluster-scoped.
func ownerIdentities(obj *unstructured.Unstructured, owner metav1.OwnerReference) []identity {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	return []identity{{kind, obj.GetNamespace(), owner.Name}, {kind, "", owner.Name}}
}

type loader struct {
	server *Server
	uids   sync.Map // identity -> types.UID
}

func (l *loader) load(ctx context.Context, objs []*unstructured.Unstructured) error {
	namespaces, pending := sets.New[string](), sets.New[identity]()
	for _, obj := range objs {
		namespaces.Insert(obj.GetNamespace())
		pending.Insert(identify(obj))
	}
	namespaces.Delete("")
	err := inParallel(namespaces.UnsortedList(), func(name string) error {
		if pending.Has(identity{kind: namespaceKind, name: name}) {
			return nil
		}
		return client.IgnoreAlreadyExists(l.server.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	})
	if err != nil {
		return err
	}

	// Each wave holds the objects whose namespace and owners exist by now.
	for len(objs) > 0 {
		var wave, later []*unstructured.Unstructured
		for _, obj := range objs {
			needs := []identity{{kind: namespaceKind, name: obj.GetNamespace()}}
			for _, owner := range obj.GetOwnerReferences() {
				needs = append(needs, ownerIdentities(obj, owner)...)
			}
			if slices.ContainsFunc(needs, pending.Has) {
				later = append(later, obj)
			} else {
				wave = append(wave, obj)
			}
		}
		if len(wave) == 0 {
			return fmt.Errorf("the owners of %s form a cycle", describe(later[0]))
		}
		err := inParallel(wave, func(obj *unstructured.Unstructured) error {
			if err := l.create(ctx, obj); err != nil {
				return fmt.Errorf("%s: %w", describe(obj), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, obj := range wave {
			pending.Delete(identify(obj))
		}
		objs = later
	}
	return nil
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

func (l *loader) create(ctx context.Context, given *unstructured.Unstructured) error {
	c := client.WithFieldValidation(l.server.Client, metav1.FieldValidationStrict)
	obj := given.DeepCopy()
	for _, field := range append([]string{"uid", "resourceVersion"}, serverOwnedMetadata...) {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	deleting := given.GetDeletionTimestamp() != nil
	if deleting && len(obj.GetFinalizers()) == 0 {
		obj.SetFinalizers([]string{"testbed.example.com/hold"})
	}
	if err := l.resolveOwners(ctx, obj); err != nil {
		return err
	}

	err := c.Create(ctx, obj)
	if apierrors.IsAlreadyExists(err) && identify(obj).kind == namespaceKind {
		// A dump lists kube-system too.
		err = c.Patch(ctx, obj, mergePatch{"metadata": obj.Object["metadata"]})
	}
	if err != nil {
		return err
	}
	l.uids.Store(identify(given), obj.GetUID())

	if status := given.Object["status"]; status != nil && !reflect.DeepEqual(status, obj.Object["status"]) {
		if err := c.Status().Patch(ctx, obj, mergePatch{"status": status}); err != nil {
			return fmt.Errorf("status: %w", err)
		}
	}
	if deleting {
		if err := c.Delete(ctx, obj); err != nil {
			return err
		}
	}
	return l.server.restoreMetadata(ctx, given)
}

func (l *loader) resolveOwners(ctx context.Context, obj *unstructured.Unstructured) error {
	owners := obj.GetOwnerReferences()
	for i, owner := range owners {
		uid, err := l.ownerUID(ctx, obj, owner)
		if err != nil {
			return fmt.Errorf("finding its owner %s: %w", owner.Name, err)
		}
		owners[i].UID = uid
	}
	obj.SetOwnerReferences(owners)
	return nil
}

func (l *loader) ownerUID(ctx context.Context, obj *unstructured.Unstructured, owner metav1.OwnerReference) (types.UID, error) {
	places := ownerIdentities(obj, owner)
	for _, place := range places {
		if uid, ok := l.uids.Load(place); ok {
			return uid.(types.UID), nil
		}
	}
	live := Object(owner.APIVersion, owner.Kind, obj.GetNamespace(), owner.Name)
	err := l.server.Client.Get(ctx, client.ObjectKeyFromObject(live), live)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		// A dump seldom holds every owner.
		live.SetUID(uuid.NewUUID())
	} else if err != nil {
		return "", err
	}
	uid, _ := l.uids.LoadOrStore(places[0], live.GetUID())
	return uid.(types.UID), nil
}

func inParallel[T any](items []T, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(16)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(item) })
		}
	}
	return group.Wait()
}

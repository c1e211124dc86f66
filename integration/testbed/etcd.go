package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// serverOwnedMetadata is what the API server overwrites or tidies, whatever a client sends.
var serverOwnedMetadata = []string{"creationTimestamp", "deletionTimestamp", "generation", "managedFields"}

// restoreMetadata writes the object's serverOwnedMetadata straight into etcd. There is no other way
// to get a Machine that has been deleting for an hour.
func (s *Server) restoreMetadata(ctx context.Context, given *unstructured.Unstructured) error {
	wanted := map[string]any{}
	for _, field := range serverOwnedMetadata {
		if value, _, _ := unstructured.NestedFieldNoCopy(given.Object, "metadata", field); value != nil {
			wanted[field] = value
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	key, err := s.storageKey(given)
	if err != nil {
		return err
	}

	for {
		var found struct {
			KVs []struct {
				Value    []byte
				Revision string `json:"mod_revision"`
			}
		}
		if err := s.callEtcd(ctx, "range", map[string]any{"key": key}, &found); err != nil {
			return err
		}
		if len(found.KVs) == 0 {
			return fmt.Errorf("etcd has no key %s", key)
		}
		stored := &unstructured.Unstructured{}
		if err := stored.UnmarshalJSON(found.KVs[0].Value); err != nil {
			return err
		}
		maps.Copy(stored.Object["metadata"].(map[string]any), wanted)
		value, err := stored.MarshalJSON()
		if err != nil {
			return err
		}

		var put struct{ Succeeded bool }
		err = s.callEtcd(ctx, "txn", map[string]any{
			"compare": []any{map[string]any{"key": key, "target": "MOD", "mod_revision": found.KVs[0].Revision}},
			"success": []any{map[string]any{"request_put": map[string]any{"key": key, "value": value}}},
		}, &put)
		if err != nil || put.Succeeded {
			return err
		}
	}
}

// Built-in kinds are stored under their plural alone, but for these.
var storagePrefixes = map[schema.GroupResource]string{
	{Resource: "nodes"}:     "minions",
	{Resource: "services"}:  "services/specs",
	{Resource: "endpoints"}: "services/endpoints",
	{Group: "apiregistration.k8s.io", Resource: "apiservices"}: "apiregistration.k8s.io/apiservices",
}

func (s *Server) storageKey(obj *unstructured.Unstructured) ([]byte, error) {
	gvk := obj.GroupVersionKind()
	mapping, err := s.Client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, err
	}
	prefix, special := storagePrefixes[mapping.Resource.GroupResource()]
	switch {
	case special:
	case !strings.Contains(gvk.Group, ".") || strings.HasSuffix(gvk.Group, ".k8s.io"):
		prefix = mapping.Resource.Resource
	default:
		prefix = path.Join(gvk.Group, mapping.Resource.Resource)
	}
	return []byte(path.Join("/registry", prefix, obj.GetNamespace(), obj.GetName())), nil
}

// Two idle connections, the default, would make a large load run out of ports.
var etcdClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

func (s *Server) callEtcd(ctx context.Context, method string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	address := s.plane.Etcd.URL.JoinPath("v3", "kv", method).String()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := etcdClient.Do(post)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s with %s", method, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

const (
	pageSize = 1000
	// parallelLists bounds the load on a Supervisor that is short of memory.
	parallelLists = 12
	// attempts is how often a list starts over after an expired continue token
	// or a dropped connection.
	attempts = 3

	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Server is what List needs of a client.
type Server interface {
	Versions(*api.Kind) ([]string, error)
	Stream(ctx context.Context, path string, params url.Values, accept string, read func(io.Reader) error) error
}

// List runs queries against a server, in parallel. What goes wrong is recorded
// in the Set, kind by kind. It calls counted, if set, with the size of each page.
func List(ctx context.Context, server Server, queries []inventory.Query, counted func(objects int)) *snapshot.Set {
	l := &lister{server: server, counted: counted, set: snapshot.NewSet(), slots: make(chan struct{}, parallelLists)}
	var wg sync.WaitGroup
	for _, q := range queries {
		wg.Go(func() { l.query(ctx, q) })
	}
	wg.Wait()
	l.set.Sort()
	return l.set
}

type lister struct {
	server  Server
	counted func(int)
	slots   chan struct{}

	mu  sync.Mutex
	set *snapshot.Set
}

// listing is one list to make.
type listing struct {
	kind          *api.Kind
	namespace     string
	clusters      []string
	fieldSelector string
}

func (l *lister) query(ctx context.Context, q inventory.Query) {
	whole := listing{kind: q.Kind, fieldSelector: q.FieldSelector}
	versions, err := l.server.Versions(q.Kind)
	switch {
	case err != nil:
		l.record(whole.failure(err), nil)
		return
	case len(versions) == 0:
		l.record(whole.reading(snapshot.NotServed), nil)
		return
	case q.Kind.ClusterScoped:
		l.list(ctx, whole, versions)
		return
	case q.Everywhere && l.list(ctx, whole, versions) != snapshot.Forbidden:
		return
	}
	if slices.ContainsFunc(q.Clusters, func(name string) bool { return len(validation.IsValidLabelValue(name)) > 0 }) {
		q.Clusters = nil
	}
	var wg sync.WaitGroup
	for _, namespace := range q.Namespaces {
		wg.Go(func() { l.list(ctx, listing{q.Kind, namespace, q.Clusters, q.FieldSelector}, versions) })
	}
	wg.Wait()
}

func (l *lister) list(ctx context.Context, what listing, versions []string) snapshot.State {
	l.slots <- struct{}{}
	defer func() { <-l.slots }()
	var firstErr error
	for _, apiVersion := range versions {
		part, err := l.listVersion(ctx, what, apiVersion)
		if err == nil {
			l.record(what.reading(snapshot.Read), part)
			return snapshot.Read
		}
		firstErr = cmp.Or(firstErr, err)
		// Only a version other than the stored one needs the conversion webhook,
		// which may be what is broken. An older server lacks the newer version.
		// A cache that cannot fill for that reason answers with Too Many Requests.
		unconverted := apierrors.IsTooManyRequests(err) && strings.Contains(err.Error(), "conversion webhook")
		if !connect.IsServerError(err) && !apierrors.IsNotFound(err) && !unconverted {
			break
		}
	}
	reading := what.failure(firstErr)
	l.record(reading, nil)
	return reading.State
}

// listVersion returns a whole list or nothing: half a list is unread.
func (l *lister) listVersion(ctx context.Context, what listing, apiVersion string) (part *snapshot.Set, err error) {
	for range attempts {
		part = snapshot.NewSet()
		if what.kind == api.DeprecatedAPIs {
			err = l.server.Stream(ctx, "/metrics", nil, "text/plain", func(body io.Reader) error { return AddMetrics(part, body) })
		} else {
			err = l.pages(ctx, part, what, apiVersion)
		}
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) && !errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
	}
	return part, err
}

func (l *lister) pages(ctx context.Context, part *snapshot.Set, what listing, apiVersion string) error {
	kind, params := what.kind, url.Values{"limit": {strconv.Itoa(pageSize)}}
	if what.clusters != nil {
		params.Set("labelSelector", fmt.Sprintf("%s in (%s)", clusterv1.ClusterNameLabel, strings.Join(what.clusters, ",")))
	}
	if what.fieldSelector != "" {
		params.Set("fieldSelector", what.fieldSelector)
	}
	var decoder api.Decoder
	accept := "application/json"
	if kind.MetadataOnly {
		accept = metadataOnly
	}
	for {
		var next string
		objects := 0
		err := l.server.Stream(ctx, kind.Path(apiVersion, what.namespace, ""), params, accept, func(body io.Reader) (err error) {
			next, err = readPage(body, func(raw []byte) {
				obj, problem := decoder.Decode(kind, raw, apiVersion)
				part.Add(kind, obj, problem)
				objects++
			})
			return err
		})
		if l.counted != nil {
			l.counted(objects)
		}
		if err != nil || next == "" {
			return err
		}
		if next == params.Get("continue") {
			return errors.New("the server sent the same page twice")
		}
		params.Set("continue", next)
	}
}

// readPage decodes one item at a time, so that a page is never in memory whole.
func readPage(body io.Reader, item func(raw []byte)) (next string, err error) {
	page := struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Continue string `json:"continue"`
		} `json:"metadata"`
		Items itemStream `json:"items"`
	}{Items: itemStream{item}}
	if err := json.UnmarshalRead(body, &page, api.Lenient); err != nil {
		return "", fmt.Errorf("the answer is cut off or is not JSON: %w", err)
	}
	if !strings.HasSuffix(page.Kind, "List") {
		return "", errors.New("the answer is not a Kubernetes list")
	}
	return page.Metadata.Continue, nil
}

// itemStream hands over each element of an array as it is read.
type itemStream struct{ each func(raw []byte) }

func (s *itemStream) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	open, err := dec.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	if open.Kind() != '[' {
		return errors.New("items is not a list")
	}
	for dec.PeekKind() != ']' {
		raw, err := dec.ReadValue()
		if err != nil {
			return err
		}
		s.each(raw)
	}
	_, err = dec.ReadToken()
	return err
}

func (l *lister) record(r snapshot.Reading, part *snapshot.Set) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set.Record(r)
	if part != nil {
		l.set.Merge(part)
	}
}

func (what listing) reading(state snapshot.State) snapshot.Reading {
	return snapshot.Reading{Kind: what.kind.Name, Namespace: what.namespace, Clusters: what.clusters, State: state}
}

func (what listing) failure(err error) snapshot.Reading {
	switch {
	case apierrors.IsForbidden(err):
		// The server's message names the user, which a snapshot should not.
		return what.reading(snapshot.Forbidden)
	case apierrors.IsUnauthorized(err):
		return what.reading(snapshot.Expired)
	}
	r := what.reading(snapshot.Failed)
	r.Message = connect.Describe(err)
	return r
}

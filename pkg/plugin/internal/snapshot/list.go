package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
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

// Query asks for the objects of one kind.
type Query struct {
	Kind *api.Kind
	// Everywhere lists across namespaces, and uses Namespaces only if that is forbidden.
	Everywhere bool
	Namespaces []string
	// Selector is a label selector. It narrows only the lists of Namespaces.
	Selector string
}

// List runs queries against a server, in parallel. What goes wrong is recorded
// in the Set, kind by kind. It calls counted, if set, with the size of each page.
func List(ctx context.Context, client *connect.Client, queries []Query, counted func(objects int)) *Set {
	l := &lister{client: client, counted: counted, set: NewSet(), slots: make(chan struct{}, parallelLists)}
	var g errgroup.Group
	for _, q := range queries {
		g.Go(func() error { l.query(ctx, q); return nil })
	}
	_ = g.Wait() // the goroutines return no errors
	l.set.sort()
	return l.set
}

type lister struct {
	client  *connect.Client
	counted func(int)
	slots   chan struct{}

	mu  sync.Mutex
	set *Set
}

func (l *lister) query(ctx context.Context, q Query) {
	versions, err := l.client.Versions(q.Kind)
	if err != nil || len(versions) == 0 {
		reading := Reading{Kind: q.Kind.Name, State: NotServed}
		if err != nil {
			reading = failure(q.Kind, "", err)
		}
		l.record(reading, NewSet())
		return
	}
	if q.Everywhere || q.Kind.ClusterScoped {
		if l.list(ctx, q.Kind, versions, "", "") != Forbidden || q.Kind.ClusterScoped {
			return
		}
	}
	var wg sync.WaitGroup
	for _, namespace := range q.Namespaces {
		wg.Go(func() { l.list(ctx, q.Kind, versions, namespace, q.Selector) })
	}
	wg.Wait()
}

func (l *lister) list(ctx context.Context, kind *api.Kind, versions []string, namespace, selector string) State {
	l.slots <- struct{}{}
	defer func() { <-l.slots }()

	var firstErr error
	for _, apiVersion := range versions {
		part, err := l.listVersion(ctx, kind, apiVersion, namespace, selector)
		if err == nil {
			l.record(Reading{Kind: kind.Name, Namespace: namespace, State: Read}, part)
			return Read
		}
		if firstErr == nil {
			firstErr = err
		}
		// Only a version other than the stored one needs the conversion webhook,
		// which may be what is broken. An older server lacks the newer version.
		if !connect.IsServerError(err) && !apierrors.IsNotFound(err) {
			break
		}
	}
	reading := failure(kind, namespace, firstErr)
	l.record(reading, NewSet())
	return reading.State
}

// listVersion returns a whole list or nothing: half a list is unread.
func (l *lister) listVersion(ctx context.Context, kind *api.Kind, apiVersion, namespace, selector string) (part *Set, err error) {
	for range attempts {
		part = NewSet()
		if kind == api.DeprecatedAPIs {
			err = l.client.Stream(ctx, "/metrics", nil, "text/plain", part.addMetrics)
		} else {
			err = l.pages(ctx, part, kind, apiVersion, namespace, selector)
		}
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) && !errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
	}
	return part, err
}

func (l *lister) pages(ctx context.Context, part *Set, kind *api.Kind, apiVersion, namespace, selector string) error {
	params := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if selector != "" {
		params.Set("labelSelector", selector)
	}
	accept := "application/json"
	if kind.MetadataOnly {
		accept = metadataOnly
	}
	for {
		var next string
		objects := 0
		err := l.client.Stream(ctx, kind.Path(apiVersion, namespace, ""), params, accept, func(body io.Reader) (err error) {
			next, err = readPage(body, func(raw []byte) {
				obj, problem := kind.Decode(raw, apiVersion)
				part.add(kind, obj, problem)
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

func (l *lister) record(r Reading, part *Set) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set.Readings = append(l.set.Readings, r)
	l.set.Damaged = append(l.set.Damaged, part.Damaged...)
	for kind, objects := range part.objects {
		l.set.objects[kind] = append(l.set.objects[kind], objects...)
	}
}

func failure(kind *api.Kind, namespace string, err error) Reading {
	r := Reading{Kind: kind.Name, Namespace: namespace, State: Failed, Message: connect.Describe(err)}
	switch {
	case apierrors.IsForbidden(err):
		// The server's message names the user, which a snapshot should not.
		r.State, r.Message = Forbidden, ""
	case apierrors.IsUnauthorized(err):
		r.State, r.Message = Expired, ""
	}
	return r
}

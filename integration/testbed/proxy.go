package testbed

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy stands in front of an API server. It records requests, and can make them fail.
type Proxy struct {
	// URL is https://127.0.0.1:<port>.
	URL string
	// Config reaches the proxy, with a made-up token.
	Config *rest.Config

	upstream *httputil.ReverseProxy

	mu       sync.Mutex
	requests Requests
	rules    []*rule
	pageSize int
}

// A rule has either a fault or a hook.
type rule struct {
	match         Match
	once          bool
	fault         Fault
	before, after func(Request)
}

// StartProxy starts a proxy that forwards everything to the user's server, as that user.
func StartProxy(t testing.TB, user *User) *Proxy {
	t.Helper()
	target, err := url.Parse(user.Config.Host)
	must(t, err, "parsing the server's address")
	transport, err := rest.TransportFor(user.Config)
	must(t, err, "making a transport")
	quiet := log.New(io.Discard, "", 0) // Broken connections are the purpose here.

	p := &Proxy{upstream: &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
	}}
	front := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	front.EnableHTTP2 = true
	front.Config.ErrorLog = quiet
	// Hangs and watches must end with the test, or Close would wait for them.
	front.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	front.StartTLS()
	t.Cleanup(front.Close)

	p.URL = front.URL
	p.Config = &rest.Config{
		Host: front.URL, BearerToken: "made-up-token-for-" + front.Listener.Addr().String(), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificatePEM(front)},
	}
	return p
}

// Context reaches the server through the proxy. The namespace may be "".
func (p *Proxy) Context(name, namespace string) Context {
	return Context{Name: name, Namespace: namespace, Config: p.Config}
}

// Once injects the fault into the next matching request. Of two faults that match, the earlier wins.
func (p *Proxy) Once(match Match, fault Fault) { p.add(&rule{match: match, fault: fault, once: true}) }

// Always injects the fault into every matching request.
func (p *Proxy) Always(match Match, fault Fault) { p.add(&rule{match: match, fault: fault}) }

// Before calls the hook for every matching request, which waits for it. The hook does not run
// on the test's goroutine, and should report with t.Error.
func (p *Proxy) Before(match Match, hook func(Request)) { p.add(&rule{match: match, before: hook}) }

// After is Before for the moment when the server has answered, and the client does not know yet.
func (p *Proxy) After(match Match, hook func(Request)) { p.add(&rule{match: match, after: hook}) }

// SetPageSize overrides the limit of paged lists, so that a few objects make several pages.
func (p *Proxy) SetPageSize(objects int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pageSize = objects
}

// Requests returns the requests since the start or the last Reset, as the client sent them.
func (p *Proxy) Requests() Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Reset forgets the requests, faults and hooks, and counts from 1 again. The page size stays.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests, p.rules = nil, nil
}

func (p *Proxy) add(r *rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, r)
}

// admit records the request, and returns what is to be done with it.
func (p *Proxy) admit(request *Request) (fault Fault, matched []*rule, pageSize int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	request.N = len(p.requests) + 1
	p.requests = append(p.requests, *request)
	p.rules = slices.DeleteFunc(p.rules, func(r *rule) (spent bool) {
		if (r.fault != nil && fault != nil) || !r.match(*request) {
			return false
		}
		if r.fault != nil {
			fault = r.fault
		}
		matched = append(matched, r)
		return r.once
	})
	return fault, matched, p.pageSize
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	request := Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: body}
	fault, matched, pageSize := p.admit(&request)

	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	if query := r.URL.Query(); pageSize > 0 && query.Has("limit") {
		query.Set("limit", strconv.Itoa(pageSize))
		r.URL.RawQuery = query.Encode()
	}

	for _, m := range matched {
		if m.before != nil {
			m.before(request)
		}
	}
	upstream := *p.upstream
	upstream.ModifyResponse = func(*http.Response) error {
		for _, m := range matched {
			if m.after != nil {
				m.after(request)
			}
		}
		return nil
	}
	if fault != nil {
		fault(w, r, &upstream)
	} else {
		upstream.ServeHTTP(w, r)
	}
}

func certificatePEM(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

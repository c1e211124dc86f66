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
	// testContext ends with the test, and not when a client goes away.
	testContext context.Context

	mu       sync.Mutex
	run      *run
	pageSize int
}

// run is the proxy's state from one Reset to the next. A connection belongs to the run in which it was opened.
type run struct {
	requests Requests
	rules    []*rule
	inFlight sync.WaitGroup
}

type runKey struct{}

// A rule has either a fault or a hook.
type rule struct {
	match         Match
	once          bool
	fault         Fault
	before, after func(Request)
}

func (r *rule) injectsFault() bool { return r.fault != nil }

// StartProxy starts a proxy that forwards everything to the user's server, as that user.
func StartProxy(t testing.TB, user *User) *Proxy {
	t.Helper()
	target, err := url.Parse(user.Config.Host)
	must(t, err, "parsing the server's address")
	transport, err := rest.TransportFor(user.Config)
	must(t, err, "making a transport")
	quiet := log.New(io.Discard, "", 0) // Broken connections are the purpose here.

	p := &Proxy{testContext: t.Context(), run: &run{}}
	p.upstream = &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	front.EnableHTTP2 = true
	front.Config.ErrorLog = quiet
	// Hangs and watches must end with the test, or Close would wait for them.
	front.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	front.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		p.mu.Lock()
		defer p.mu.Unlock()
		return context.WithValue(ctx, runKey{}, p.run)
	}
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
	return slices.Clone(p.run.requests)
}

// Reset prepares the proxy for the next run of a client, once the last one has ended. It waits for the requests
// in flight, and forgets all requests, faults and hooks. The page size stays.
//
// A process can end with requests that the proxy has yet to read from its socket. They are dropped,
// or they would set off the faults and hooks that are meant for the next run.
func (p *Proxy) Reset() {
	p.mu.Lock()
	previous := p.run
	p.run = &run{}
	p.mu.Unlock()
	previous.inFlight.Wait()
}

// ClearFaults removes the faults and hooks, for a client that is still running.
func (p *Proxy) ClearFaults() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.run.rules = nil
}

func (p *Proxy) add(r *rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.run.rules = append(p.run.rules, r)
}

// admit records a request, and returns the rules that apply to it. It returns false if the request's run has ended.
func (p *Proxy) admit(from *run, request *Request) (matched []*rule, admitted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if from != p.run {
		return nil, false
	}
	from.inFlight.Add(1)
	request.N = len(from.requests) + 1
	from.requests = append(from.requests, *request)
	from.rules = slices.DeleteFunc(from.rules, func(r *rule) (spent bool) {
		secondFault := r.injectsFault() && slices.ContainsFunc(matched, (*rule).injectsFault)
		if secondFault || !r.match(*request) {
			return false
		}
		matched = append(matched, r)
		return r.once
	})
	return matched, true
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	from := r.Context().Value(runKey{}).(*run)
	request := Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: body}
	matched, admitted := p.admit(from, &request)
	if !admitted {
		panic(http.ErrAbortHandler)
	}
	defer from.inFlight.Done()

	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.overridePageSize(r.URL)
	for _, m := range matched {
		if m.before != nil {
			m.before(request)
		}
	}
	server := p.forwarder(request, matched)
	if i := slices.IndexFunc(matched, (*rule).injectsFault); i >= 0 {
		matched[i].fault(w, r, server)
		return
	}
	server.ServeHTTP(w, r)
}

func (p *Proxy) overridePageSize(address *url.URL) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if query := address.Query(); p.pageSize > 0 && query.Has("limit") {
		query.Set("limit", strconv.Itoa(p.pageSize))
		address.RawQuery = query.Encode()
	}
}

// forwarder passes a request on to the API server, and calls the After hooks.
func (p *Proxy) forwarder(request Request, matched []*rule) http.Handler {
	upstream := *p.upstream
	upstream.ModifyResponse = func(*http.Response) error {
		for _, m := range matched {
			if m.after != nil {
				m.after(request)
			}
		}
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !Reads(request) {
			// The API server may still store a write that was cancelled, after Reset has returned.
			r = r.WithContext(p.testContext)
		}
		upstream.ServeHTTP(w, r)
	})
}

func certificatePEM(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

package testbed

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

// Request is one HTTP request to an API server.
type Request struct {
	// N counts from 1, in order of arrival.
	N      int
	Method string
	URL    *url.URL
	// Header and Body are known only to a Proxy.
	Header http.Header
	Body   []byte
}

func (r Request) String() string { return r.Method + " " + r.URL.RequestURI() }

// Requests is a record of requests, in order of arrival.
type Requests []Request

// Matching returns the requests that match, such as Matching(Writes).
func (rs Requests) Matching(match Match) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !match(r) })
}

// Match chooses requests.
type Match func(Request) bool

// Any matches every request.
func Any(Request) bool { return true }

// Reads matches GET requests.
func Reads(r Request) bool { return r.Method == http.MethodGet }

// DryRuns matches server dry runs.
func DryRuns(r Request) bool { return r.URL.Query().Has("dryRun") }

// Writes matches whatever is neither a read nor a dry run.
func Writes(r Request) bool { return !Reads(r) && !DryRuns(r) }

// LaterPages matches the second and later requests of a paged list.
func LaterPages(r Request) bool { return r.URL.Query().Get("continue") != "" }

// Nth matches one request, counting from 1.
func Nth(n int) Match {
	return func(r Request) bool { return r.N == n }
}

// Path matches requests whose path has these whole segments, such as "machines" or "namespaces/velero".
func Path(segments string) Match {
	return func(r Request) bool { return strings.Contains(r.URL.Path+"/", "/"+strings.Trim(segments, "/")+"/") }
}

// All matches the requests that every one of the arguments matches.
func All(matches ...Match) Match {
	return func(r Request) bool {
		return !slices.ContainsFunc(matches, func(match Match) bool { return !match(r) })
	}
}

const (
	recordedGroup    = "testbed:recorded"
	accountNamespace = "kube-public"

	// The stage is the one before handling, so the log is complete by the time a client has its answer.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules:
- level: Metadata
  userGroups: ["` + recordedGroup + `", "system:serviceaccounts:` + accountNamespace + `"]
`
)

var methods = map[string]string{
	"list": http.MethodGet, "watch": http.MethodGet, "create": http.MethodPost,
	"update": http.MethodPut, "deletecollection": http.MethodDelete,
}

// Requests returns all that the user has asked of the server, from its audit log.
// To see one run alone, give that run a user of its own.
func (u *User) Requests(t testing.TB) Requests {
	t.Helper()
	log, err := os.ReadFile(u.server.auditLog)
	must(t, err, "reading the audit log")
	var requests Requests
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // Still being written, for another user.
		}
		var event struct {
			RequestURI, Verb string
			User             struct{ Username string }
		}
		must(t, json.Unmarshal(line, &event), "parsing the audit log")
		if event.User.Username != u.Name {
			continue
		}
		address, err := url.ParseRequestURI(event.RequestURI)
		must(t, err, "parsing the audit log")
		method, ok := methods[event.Verb]
		if !ok {
			method = strings.ToUpper(event.Verb)
		}
		requests = append(requests, Request{N: len(requests) + 1, Method: method, URL: address})
	}
	return requests
}

package testbed

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault answers a request in the server's place. It may pass the request on to the server.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Status refuses the request with an HTTP status, in the API server's format.
func Status(code int) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1") // client-go retries only when it is told when.
		}
		status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{}, "", "injected fault", 0, false).Status()
		refuse(w, status)
	}
}

// ExpiredToken answers as the server does when a paged list has taken too long. Use it with LaterPages.
func ExpiredToken(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	refuse(w, apierrors.NewResourceExpired("the continue token is too old").Status())
}

// Hang never answers, and does not pass the request on.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// LoseReply lets the server carry the request out, and breaks the stream before any answer.
func LoseReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// CutBody sends half of the server's answer, and breaks the stream.
func CutBody(w http.ResponseWriter, r *http.Request, server http.Handler) {
	ShortBody(w, r, server)
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// ShortBody sends half of the server's answer as if it were all, so that only a decoder can tell.
func ShortBody(w http.ResponseWriter, r *http.Request, server http.Handler) {
	r.Header.Del("Accept-Encoding") // A gzip reader could tell.
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
}

// Dated gives the server's answer as if its clock showed another time.
func Dated(now time.Time) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

func refuse(w http.ResponseWriter, status metav1.Status) {
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

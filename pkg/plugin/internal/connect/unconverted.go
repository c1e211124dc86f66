package connect

import (
	"bytes"
	"io"
	"net/http"
)

// Unconverted is in a server's message when a conversion webhook has failed.
const Unconverted = "conversion webhook"

// impatient keeps client-go from retrying a list whose cache cannot fill for want of a conversion webhook.
// The server asks for ever longer waits, which would use up the time in which another version could be read.
type impatient struct{ next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t impatient) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusTooManyRequests {
		return resp, err
	}
	const longest = 1 << 20
	body, _ := io.ReadAll(io.LimitReader(resp.Body, longest)) // the status code says enough without it
	_ = resp.Body.Close()
	if resp.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(Unconverted)) {
		resp.Header.Del("Retry-After")
	}
	return resp, nil
}

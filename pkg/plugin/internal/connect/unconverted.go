package connect

import (
	"bytes"
	"io"
	"net/http"
)

// Unconverted is in a server's message when a conversion webhook has failed.
const Unconverted = "conversion webhook"

// noRetryOnConversion keeps client-go from retrying a list whose watch cache cannot fill because a conversion webhook is down.
// The server asks for ever longer waits, which would use up the time in which another version could be read.
type noRetryOnConversion struct{ next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t noRetryOnConversion) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusTooManyRequests {
		return resp, err
	}
	const longest = 1 << 20
	body, _ := io.ReadAll(io.LimitReader(resp.Body, longest)) // the status code says enough without it
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte(Unconverted)) {
		resp.Header.Del("Retry-After")
	}
	return resp, nil
}

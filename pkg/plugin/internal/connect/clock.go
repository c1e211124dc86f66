package connect

import (
	"net/http"
	"sync/atomic"
	"time"
)

// clock is a transport that notes how far the server's clock is from ours.
// Ages come from the server's timestamps, so a wrong local clock must not count.
type clock struct {
	next   http.RoundTripper
	offset atomic.Int64
}

// RoundTrip implements http.RoundTripper.
func (c *clock) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		c.offset.Store(int64(time.Until(date)))
	}
	return resp, nil
}

// Now is the time on the server, by the last answer that it gave.
func (c *Client) Now() time.Time {
	return time.Now().Add(time.Duration(c.clock.offset.Load())).UTC().Round(time.Second)
}

package testbed

import (
	"strings"
	"sync"
)

// transcript is a program's output, which may be read while the program runs.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *transcript) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *transcript) tail() string {
	text := o.String()
	return text[max(0, len(text)-4096):]
}

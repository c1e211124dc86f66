// Package plain turns text from a cluster into text that is safe to show, and
// words lists, counts and ages the same way everywhere.
package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s on one line. Characters that a terminal would act on, or that
// reorder text, are spelled out, and credentials are masked.
func Line(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		s = spellOut(s)
	}
	return Redact(s)
}

func spellOut(s string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(s), " ") {
		switch {
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// Lines is Line for text whose line breaks and indents are our own.
func Lines(s string) string {
	lines := strings.Split(Redact(s), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Controllers sometimes echo their input in an error message. Each pattern has
// a marker that is cheap to look for, as most text holds none.
var credentials = []struct {
	marker  string
	pattern *regexp.Regexp
	mask    string
}{
	{"PRIVATE KEY", regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`), "[redacted]"},
	{"LS0tLS1CRUdJTi", regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/=]*`), "[redacted]"}, // PEM, in base64
	{"eyJ", regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`), "[redacted]"},
	{"Bearer ", regexp.MustCompile(`Bearer [\w.~+/=-]{8,}`), "Bearer [redacted]"},
	{"@", regexp.MustCompile(`://[^/\s:@]+:[^/\s@]+@`), "://[redacted]@"},
}

// Redact masks private keys, tokens and the passwords in URLs.
func Redact(s string) string {
	for _, c := range credentials {
		if strings.Contains(s, c.marker) {
			s = c.pattern.ReplaceAllLiteralString(s, c.mask)
		}
	}
	return s
}

// Quote returns a controller's message as one line of bounded length, in quotes.
func Quote(s string) string {
	const limit = 600
	runes := []rune(Line(strings.TrimSpace(s)))
	if len(runes) > limit {
		// Wrapped errors end with their cause, so keep both ends.
		return `"` + string(runes[:limit/2]) + " ... " + string(runes[len(runes)-limit/2:]) + `"`
	}
	return `"` + string(runes) + `"`
}

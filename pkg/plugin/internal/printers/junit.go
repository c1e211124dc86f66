package printers

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/report"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Timestamp string       `xml:"timestamp,attr"`
	Cases     []*junitCase `xml:"testcase"`
	Out       string       `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name      string     `xml:"name,attr"`
	ClassName string     `xml:"classname,attr"`
	File      string     `xml:"file,attr,omitempty"`
	Line      int        `xml:"line,attr,omitempty"`
	Failure   *junitNote `xml:"failure"`
	Error     *junitNote `xml:"error"`
	Skipped   *junitNote `xml:"skipped"`
	Out       string     `xml:"system-out,omitempty"`
	// role is that of its first result.
	role report.Role
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a suite for each cluster, and in it one case for each check, so
// that a CI system can follow a case from night to night. A blocker is a
// failure, and an unknown is an error.
func (p preflight) JUnit(w io.Writer) error {
	doc := junitSuites{junitCounts: junitCounts{Name: "kubectl vks preflight"}}
	suites := map[string]*junitSuite{}
	cases := map[[2]string]*junitCase{}
	for i := range p.Results {
		r := &p.Results[i]
		suite := suites[r.Subject()]
		if suite == nil {
			suite = &junitSuite{junitCounts: junitCounts{Name: r.Subject()}, Timestamp: p.GeneratedAt.Format("2006-01-02T15:04:05")}
			suites[r.Subject()] = suite
			doc.Suites = append(doc.Suites, suite)
		}
		// Results come worst first, so a check's first decides its case.
		key := [2]string{r.Subject(), r.Check}
		if cases[key] == nil {
			cases[key] = newCase(r)
			suite.Cases = append(suite.Cases, cases[key])
			suite.count(cases[key])
			doc.count(cases[key])
		}
		cases[key].add(r)
	}
	slices.SortFunc(doc.Suites, func(a, b *junitSuite) int { return strings.Compare(a.Name, b.Name) })
	for _, suite := range doc.Suites {
		slices.SortFunc(suite.Cases, func(a, b *junitCase) int {
			return cmp.Or(cmp.Compare(a.role.Rank(), b.role.Rank()), strings.Compare(a.Name, b.Name))
		})
	}
	if len(doc.Suites) > 0 {
		doc.Suites[0].Out = strings.Join(append([]string{p.conclusion().String()}, p.Notes...), "\n")
	}
	for _, a := range p.assumptions() {
		if suite := suites[a.Subject()]; suite != nil {
			suite.Out = strings.TrimSpace(suite.Out + "\n" + findingLabel(&a) + ": " + a.Message)
		}
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func newCase(r *report.Result) *junitCase {
	c := &junitCase{Name: r.Check, ClassName: r.Subject(), File: r.File, Line: r.Line, role: r.Role}
	switch {
	case r.Verdict() == report.Blocked:
		c.Failure = &junitNote{Message: r.Message, Type: r.Reason}
	case r.Verdict() == report.Incomplete:
		c.Error = &junitNote{Message: r.Message, Type: r.Reason}
	case r.Status == report.Waived:
		c.Skipped = &junitNote{Message: "waived: " + waiverNote(r)}
	case r.Status == report.Skipped:
		c.Skipped = &junitNote{Message: r.Message}
	}
	return c
}

func (c *junitCase) add(r *report.Result) {
	if !r.Status.IsFinding() {
		return
	}
	text := strings.TrimSpace(fmt.Sprintf("%s: %s\n%s\n%s",
		strings.TrimSpace(fileAndLine(r)+" "+findingLabel(r)), r.Message, r.Remedy, r.Command)) + "\n"
	switch {
	case c.Failure != nil:
		c.Failure.Text += text
	case c.Error != nil:
		c.Error.Text += text
	default:
		c.Out += text
	}
}

func (n *junitCounts) count(c *junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

package report

import (
	"bytes"
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// The states of a Proposal.
const (
	Created  = "new"
	Modified = "changed"
	Same     = "unchanged"
)

// Proposal is what a cluster's manifest would do.
type Proposal struct {
	File    string             `json:"file"`
	Line    int                `json:"line"`
	State   string             `json:"state"`
	Changes []inventory.Change `json:"changes"`
	// Replaces names the pools each of whose Machines is replaced.
	Replaces []string `json:"replaces"`
}

func poolNamed(name string) string {
	if name == inventory.ControlPlaneTitle {
		return "the control plane"
	}
	return "pool " + name
}

// sentences say each change once, with the pools that it is made to, and then what is replaced.
func (p *Proposal) sentences() []string {
	if p.State == Created {
		return []string{"It does not exist yet, and would be created."}
	}
	var texts distinct
	pools := map[string][]string{}
	for _, c := range p.Changes {
		text := c.Field
		switch {
		case c.Field == "added" || c.Field == "removed":
		case c.From != "" && c.To != "":
			text += " " + c.From + " -> " + c.To
		case c.To != "":
			text += " set to " + c.To
		default:
			text += " changes"
		}
		if texts.add(text); c.Pool != "" {
			pools[text] = append(pools[text], poolNamed(c.Pool))
		}
	}
	var sentences []string
	for _, text := range texts.items {
		if who := pools[text]; who != nil {
			text = plain.ListOf(who, len(who)) + ": " + text
		}
		sentences = append(sentences, plain.Capital(text))
	}
	var replaced []string
	for _, name := range p.Replaces {
		replaced = append(replaced, poolNamed(name))
	}
	if replaced == nil {
		return append(sentences, "That replaces no pool.")
	}
	return append(sentences, "That replaces every node of "+plain.ListOf(replaced, len(replaced))+".")
}

// proposals returns the clusters whose manifests change something, and a sentence on the others.
func (p *Preflight) proposals() (changed []Cluster, others string) {
	var names []string
	for _, c := range p.Clusters {
		if c.Proposal != nil && c.Proposal.State == Same {
			names = append(names, c.Namespace+"/"+c.Name)
		} else if c.Proposal != nil {
			changed = append(changed, c)
		}
	}
	if names != nil {
		others = "Unchanged: " + plain.ListOf(names, len(names)) + "."
	}
	return changed, others
}

func (p *Preflight) proposed() bool {
	return slices.ContainsFunc(p.Clusters, func(c Cluster) bool { return c.Proposal != nil })
}

func (p *Preflight) changesText(page *Page) {
	changed, others := p.proposals()
	for _, c := range changed {
		page.BlankLine()
		page.Heading(Bold, fmt.Sprintf("%s/%s, in %s:%d", c.Namespace, c.Name, c.Proposal.File, c.Proposal.Line))
		for _, sentence := range c.Proposal.sentences() {
			page.Text(2, sentence)
		}
	}
	if others != "" {
		page.BlankLine()
		page.Text(0, others)
	}
}

func (p *Preflight) changesMarkdown(b *bytes.Buffer) {
	if !p.proposed() {
		return
	}
	b.WriteString("\n## What changes\n")
	changed, others := p.proposals()
	for _, c := range changed {
		fmt.Fprintf(b, "\n**%s**, in %s:%d\n\n", escape(c.Namespace+"/"+c.Name), escape(c.Proposal.File), c.Proposal.Line)
		for _, sentence := range c.Proposal.sentences() {
			fmt.Fprintf(b, "- %s\n", escape(sentence))
		}
	}
	if others != "" {
		fmt.Fprintf(b, "\n%s\n", escape(others))
	}
}

// place is FILE:LINE, or "".
func (r *Result) place() string {
	if r.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

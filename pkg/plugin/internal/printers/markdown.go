package printers

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Markdown writes the report for a change ticket.
func (p preflight) Markdown(w io.Writer) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# VKS upgrade preflight: %s\n\n**%s**: %s\n\n%s. Results: %s.\n",
		p.Verdict, strings.ToUpper(string(p.Verdict)), escape(p.conclusion()), escape(sourceText(p.Header)), p.tally())

	p.changesMarkdown(&b)
	if all := causes(p.Results); len(p.Clusters) > 1 && len(all) > 0 {
		fmt.Fprintf(&b, "\n## Overview\n\n%s.\n\n| Status | Check | Count | Clusters |\n|---|---|---|---|\n", census(p.Subjects))
		for _, c := range all {
			fmt.Fprintf(&b, "| %s | %s | %d | %s |\n",
				c.status, c.check, len(c.subjects.items), escape(strings.Join(c.subjects.items, ", ")))
		}
	}
	b.WriteString("\n## Clusters\n\n| Cluster | Verdict | Upgrade | Findings |\n|---|---|---|---|\n")
	for _, l := range p.Subjects {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n",
			escape(l.Name), l.Verdict, escape(strings.Replace(upgradeText(l.Cluster, true), "->", "to", 1)), reasons(l))
	}
	findingsMarkdown(&b, p.Results, p.Notes)
	if p.Baseline != nil {
		fmt.Fprintf(&b, "\n## Resolved\n\n%s\n\n", p.sinceBaseline())
	}
	for _, r := range p.Resolved {
		fmt.Fprintf(&b, "- %s\n", escape(resolvedText(&r)))
	}
	_, err := b.WriteTo(w)
	return err
}

func findingsMarkdown(b *bytes.Buffer, results []report.Result, notes []string) {
	for i, g := range groupFindings(results) {
		if i == 0 {
			b.WriteString("\n## Findings\n")
		}
		fmt.Fprintf(b, "\n### %s: %s\n\n", findingLabel(g.first), escape(g.title()))
		for _, message := range g.messages.items {
			fmt.Fprintf(b, "- **%s**: %s\n", escape(strings.Join(g.concerned[message].items, ", ")), escape(message))
		}
		for _, effect := range g.effects.items {
			fmt.Fprintf(b, "  - So: %s\n", escape(effect))
		}
		if g.first.Waiver != nil {
			fmt.Fprintf(b, "\nReason: %s\n", escape(waiverNote(g.first)))
			continue
		}
		if g.places.items != nil {
			fmt.Fprintf(b, "\nAt: %s\n", escape(strings.Join(g.places.items, ", ")))
		}
		fmt.Fprintf(b, "\nNext: %s\n", escape(g.first.Remedy))
		if commands := strings.Join(g.commands.items, "\n"); commands != "" {
			fence := "```"
			for strings.Contains(commands, fence) {
				fence += "`"
			}
			fmt.Fprintf(b, "\n%ssh\n%s\n%[1]s\n", fence, commands)
		}
	}
	for i, note := range notes {
		if i == 0 {
			b.WriteString("\n## Notes\n\n")
		}
		fmt.Fprintf(b, "- %s\n", escape(note))
	}
}

var (
	// Angle brackets become entities, as not every renderer honours a backslash before them.
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Beside Markdown's own marks, a ticket system acts on mentions, references and bare links.
	marks = regexp.MustCompile("[\\\\`*_\\[\\]|~#@$!{}]|://|www\\.")
)

// escape keeps text from being read as Markdown or HTML.
func escape(text string) string {
	return marks.ReplaceAllStringFunc(entities.Replace(plain.Line(text)), func(mark string) string {
		if mark == "www." {
			return `www\.`
		}
		return `\` + mark
	})
}

package plugin

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/report"
)

func (a *app) checksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checks [ID]",
		Short: "List the checks, or explain one",
		Long:  templates.LongDesc(`List the checks, or explain one in full: its cause, evidence, remedy and source. It needs no cluster.`),
		Example: templates.Examples(`
			# List the checks
			kubectl vks checks

			# Explain one
			kubectl vks checks pinniped-drain`),
		Args: argCount(0, 1, "the id of one check at most"),
		RunE: func(_ *cobra.Command, args []string) error {
			page := newPage(a.Out, false)
			if len(args) == 0 {
				listChecks(page)
				return page.Flush(a.Out)
			}
			c, err := checks.Find(args[0])
			if err != nil {
				return err
			}
			explainCheck(page, c)
			return page.Flush(a.Out)
		},
	}
	return cmd
}

func listChecks(page *report.Page) {
	var rows [][]report.Cell
	for _, c := range checks.All() {
		rows = append(rows, []report.Cell{{Text: c.ID}, {Text: c.Scope()}, {Text: c.Summary}})
	}
	page.Table([]string{"CHECK", "SCOPE", "FINDS"}, rows)
	page.Gap()
	page.Text(0, "To explain one: kubectl vks checks ID")
}

func explainCheck(page *report.Page, c *checks.Check) {
	page.Heading(report.Bold, c.ID+": "+c.Summary)
	for _, section := range c.Sections() {
		page.Gap()
		page.Heading(report.Bold, section.Title)
		page.Text(2, section.Text)
	}
}

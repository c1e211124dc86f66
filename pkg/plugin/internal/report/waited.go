package report

// Waited is the result of kubectl vks wait.
type Waited struct {
	Verdict  Verdict
	Summary  string
	Blockers []Result
}

// Text lays out how the wait ended.
func (w *Waited) Text(page *Page) {
	Findings(page, SortResults(w.Blockers))
	page.BlankLine()
	page.Verdict(w.Verdict, w.Summary)
}

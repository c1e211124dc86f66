package report

// Waited is the result of kubectl vks wait.
type Waited struct {
	Verdict  Verdict
	Summary  string
	Blockers []Result
}

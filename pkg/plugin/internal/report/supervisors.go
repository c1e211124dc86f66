package report

import (
	"slices"
	"strings"
	"time"

	"kubectl-vks/pkg/plugin/internal/plain"
)

// SupervisorRef names the Supervisor that something is on.
type SupervisorRef struct {
	// Supervisor is the context's name, else the address. A hand-made dump has neither.
	Supervisor string `json:"supervisor"`
	// Qualified is true in a report of several, where a cluster's name alone would not tell.
	Qualified bool `json:"-"`
}

// Qualify puts the Supervisor's name before that of a namespace or a cluster, if the report is of several.
func (s SupervisorRef) Qualify(name string) string {
	if s.Qualified {
		return s.Supervisor + "/" + name
	}
	return name
}

func (s SupervisorRef) supervisorSubject() string {
	if s.Qualified {
		return SupervisorSubject + " " + s.Supervisor
	}
	return SupervisorSubject
}

// Supervisor is one Supervisor that a document is of.
type Supervisor struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	// ReadAt is zero if it could not be read. It stays out of JSON, where only generatedAt differs between two runs.
	ReadAt time.Time `json:"-"`
}

// Add notes a Supervisor. The document is as old as the oldest.
func (h *Header) Add(s Supervisor) {
	s.Name, s.Address, s.ReadAt = plain.Line(s.Name), plain.Line(s.Address), s.ReadAt.UTC().Truncate(time.Second)
	if h.Supervisors = append(h.Supervisors, s); len(h.Supervisors) == 1 {
		h.Supervisor = s.Address
	} else {
		h.Supervisor = ""
	}
	if !s.ReadAt.IsZero() && s.ReadAt.Before(h.GeneratedAt) || len(h.Supervisors) == 1 && !s.ReadAt.IsZero() {
		h.GeneratedAt = s.ReadAt
	}
}

// UnreadSupervisor is the result that stands for all the clusters of one that could not be read.
func UnreadSupervisor(name string, err error, login string) Result {
	// The error's own last line is its command.
	problem, _, _ := strings.Cut(err.Error(), "\n")
	r := Result{
		SupervisorRef: SupervisorRef{Supervisor: plain.Line(name)}, ID: "unread-" + plain.Line(name),
		Check: ScopeCheck, Status: Unknown, Reason: "Unreachable",
		OfService: true, Command: login, Remedy: "Check the way to it, or log in again. None of its clusters was judged.",
		Message: plain.Line(plain.Capital(strings.TrimRight(strings.TrimSuffix(problem, " Log in again:"), ".:"))) + ".",
	}
	if strings.Contains(problem, "has expired") {
		r.Reason, r.Remedy = "LoginExpired", "Log in again. None of its clusters was judged."
	}
	return r
}

// Remarks are what a document says of its input.
type Remarks struct {
	// Partial is true if something was left out on purpose. LeftOut says what.
	Partial bool     `json:"partial"`
	LeftOut []string `json:"leftOut,omitempty"`
	// Notes tell of files that were passed over, and of expired and unused waivers.
	Notes []string `json:"notes,omitempty"`
}

// Remark adds those of one Supervisor.
func (r *Remarks) Remark(at SupervisorRef, leftOut, notes []string) {
	add := func(list, more []string) []string {
		for _, text := range more {
			if at.Qualified && !strings.Contains(text, " --") {
				text = at.Supervisor + ": " + text
			}
			if !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
		return list
	}
	r.LeftOut, r.Notes = add(r.LeftOut, leftOut), add(r.Notes, notes)
	r.Partial = len(r.LeftOut) > 0
}

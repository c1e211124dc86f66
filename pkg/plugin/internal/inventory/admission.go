package inventory

import (
	"kubectl-vks/pkg/plugin/internal/input"
)

// Admission is the Supervisor's answer to a dry run of an UpgradePatch. At most
// one of its fields is set.
type Admission struct {
	// Refusal is admission's own message.
	Refusal string
	// Class is the one that the cluster would be moved to.
	Class string
	// Forbidden is true if the credentials may not send it.
	Forbidden bool
	// Failure is any other reason that there is no answer.
	Failure string
}

// AdmissionAnswer is the answer to --server-check. It is nil unless a dry run was sent.
var AdmissionAnswer = input.Given[*Admission]("the answer to the dry run")

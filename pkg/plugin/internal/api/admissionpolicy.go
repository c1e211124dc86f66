package api

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// AdmissionPolicy is a ValidatingAdmissionPolicy or a MutatingAdmissionPolicy, without its expressions.
type AdmissionPolicy struct {
	Header
	Spec struct {
		MatchConstraints admissionv1.MatchResources `json:"matchConstraints,omitzero"`
		MatchConditions  []policyExpression         `json:"matchConditions,omitempty"`
		Variables        []policyExpression         `json:"variables,omitempty"`
		Validations      []policyExpression         `json:"validations,omitempty"`
	} `json:"spec"`
}

// policyExpression is kept only if it depends on who sends the request, and then as that word alone.
type policyExpression struct {
	Expression string `json:"expression,omitempty"`
}

const userInfo = "userInfo"

func (p *AdmissionPolicy) trim() {
	readsUser := func(e policyExpression) bool {
		return strings.Contains(e.Expression, userInfo) || strings.Contains(e.Expression, "authorizer")
	}
	dependsOnUser := slices.ContainsFunc(slices.Concat(p.Spec.MatchConditions, p.Spec.Variables, p.Spec.Validations), readsUser)
	p.Spec.MatchConditions, p.Spec.Variables, p.Spec.Validations = nil, nil, nil
	if dependsOnUser {
		p.Spec.Validations = []policyExpression{{userInfo}}
	}
}

// DependsOnUser reports whether the policy may answer a controller otherwise than it answers the user.
func (p *AdmissionPolicy) DependsOnUser() bool { return len(p.Spec.Validations) > 0 }

// PolicyBinding puts an AdmissionPolicy into force.
type PolicyBinding struct {
	Header
	Spec struct {
		PolicyName        string                         `json:"policyName,omitempty"`
		MatchResources    admissionv1.MatchResources     `json:"matchResources,omitzero"`
		ValidationActions []admissionv1.ValidationAction `json:"validationActions,omitempty"`
	} `json:"spec"`
}

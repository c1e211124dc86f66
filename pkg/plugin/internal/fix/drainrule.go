package fix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/survey"
)

// usualAgentNamespaces are where Pinniped and Tanzu Mission Control run their agents.
var usualAgentNamespaces = []string{"pinniped-concierge", "vmware-system-tmc"}

// DrainRule has a cluster's drains skip Pinniped's agents.
type DrainRule struct {
	Env
	Inventory *inventory.Inventory
	Cluster   *inventory.Cluster
	// PodNamespaces are covered whether or not an agent is seen there.
	PodNamespaces []string
	// Wait, if not zero, is how long to follow the Machines that are draining.
	Wait time.Duration
}

// agents returns those that are seen, and those that must be assumed.
func (t *DrainRule) agents() (agents []drain.Agent, note string) {
	agents = drain.Agents(t.Cluster)
	assumed := t.PodNamespaces
	if g := t.Inventory.Gap(inventory.Pods, t.Cluster); g != nil {
		assumed = slices.Concat(assumed, usualAgentNamespaces)
		note = g.Message + " So the usual namespaces are assumed; --pod-namespace adds others."
	}
	for _, namespace := range assumed {
		if !slices.ContainsFunc(agents, func(a drain.Agent) bool { return a.Pod.Namespace == namespace }) {
			agents = append(agents, drain.AssumedAgent(namespace, "", nil))
		}
	}
	return agents, note
}

// Plan implements Task.
func (t *DrainRule) Plan(ctx context.Context) (*Plan, error) {
	c, p := t.Cluster, planFor(t.Cluster.NamespacedName)
	if err := need(t.Inventory, c, inventory.ClusterObject, inventory.Machines, inventory.DrainRules); err != nil {
		return p, err
	}
	agents, note := t.agents()
	if len(drain.RulesOf(c).Uncovered(agents)) == 0 {
		p.Message = strings.TrimSpace(note + " Every Pinniped agent is skipped already.")
		if len(agents) == 0 {
			p.Message = "The cluster runs no Pinniped agent."
		}
		t.judge(p, c.Shared.DrainRules)
		var err error
		if i := slices.IndexFunc(c.Shared.DrainRules, func(r *api.DrainRule) bool { return r.Name == drain.RuleName(c.Name) }); i >= 0 {
			_, err = p.setManifest(c.Shared.DrainRules[i])
		}
		return p, err
	}

	rule, err := t.drainRuleOf(ctx, c.NamespacedName, p)
	if err != nil {
		return p, err
	}
	p.Message = note
	isNew := rule == nil
	if !isNew && (rule.Spec.Drain.Behavior != drain.Skip || !drain.RulesOf(c).SelectsMachine(rule, nil)) {
		return p, fmt.Errorf("%s is not the rule that this command writes: it does not skip pods on this cluster's Machines. "+
			"Rename it, or remove it by hand", p.Object)
	}
	if isNew {
		rule = newRule(p.Object, c.Name)
		p.Steps = []string{"apply to the Machines with the label " + clusterv1.ClusterNameLabel + "=" + c.Name}
	}
	var missing []string
	for _, a := range agents {
		// The agent's own drain label is no concern of the rule's.
		probe := drain.AssumedAgent(a.Pod.Namespace, "", nil).Pod
		probe.Labels[drain.AgentLabel] = a.Pod.Labels[drain.AgentLabel]
		if isNew || drain.NewRules(c, []*api.DrainRule{rule}).Judge(probe, nil).Behavior != drain.Skip {
			missing = append(missing, a.Pod.Namespace)
		}
	}
	missing = plain.Sorted(missing)
	var additions []api.Operation
	for _, namespace := range missing {
		additions = append(additions, api.Set("/spec/pods/-", agentsIn(namespace)))
		rule.Spec.Pods = append(rule.Spec.Pods, agentsIn(namespace))
		p.Steps = append(p.Steps, "skip the pods with the label "+drain.AgentLabel+" in namespace "+namespace)
	}
	t.judge(p, append(slices.DeleteFunc(slices.Clone(c.Shared.DrainRules), func(r *api.DrainRule) bool { return r.Name == rule.Name }), rule))
	body, err := p.setManifest(rule)
	if len(missing) == 0 {
		p.Message = strings.TrimSpace(note + " " + p.Object.String() + " has every agent's namespace already.")
		return p, err
	}
	if isNew {
		p.Action, p.Write = "create", &connect.Write{Method: http.MethodPost, Object: p.Object, Body: body}
		p.UndoNote, p.Undo = "remove the rule.", t.drainRuleCommand(c.NamespacedName, "--remove")
		return p, err
	}
	p.patch(rule.ResourceVersion, additions...)
	p.UndoNote = "remove these entries."
	p.Undo = t.drainRuleCommand(c.NamespacedName, "--remove", "--pod-namespace", strings.Join(missing, ","))
	return p, err
}

// setManifest leaves out the metadata that the server sets, and returns the rule as JSON.
func (p *Plan) setManifest(rule *api.DrainRule) ([]byte, error) {
	body := api.MustMarshal(api.DrainRule{Header: newRule(rule.Ref(), p.Cluster).Header, Spec: rule.Spec})
	manifest, err := yaml.JSONToYAML(body)
	p.Manifest = "---\n" + string(manifest)
	return body, err
}

// drainRuleOf reads the rule that has our name for a cluster. It returns nil if there is none.
func (e Env) drainRuleOf(ctx context.Context, cluster types.NamespacedName, p *Plan) (*api.DrainRule, error) {
	ref, raw, err := e.get(ctx, api.DrainRules, cluster.Namespace, drain.RuleName(cluster.Name))
	p.Object = ref
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rule, err := decodeWhole[*api.DrainRule](ref, raw)
	if err == nil {
		p.uid = rule.UID
	}
	return rule, err
}

func (e Env) drainRuleCommand(cluster types.NamespacedName, flags ...string) string {
	return e.Destination.VKS(slices.Concat([]string{"drainrule", "pinniped", cluster.Name}, flags, []string{"-n", cluster.Namespace})...)
}

const managedByLabel = "app.kubernetes.io/managed-by"

func newRule(ref api.Ref, cluster string) *api.DrainRule {
	rule := &api.DrainRule{Header: api.Header{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	rule.Name, rule.Namespace = ref.Name, ref.Namespace
	rule.Labels = map[string]string{managedByLabel: connect.FieldManager}
	rule.Spec.Drain.Behavior = drain.Skip
	rule.Spec.Machines = []clusterv1.MachineDrainRuleMachineSelector{{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.ClusterNameLabel: cluster}},
	}}
	return rule
}

// agentsIn always has both selectors. A drain does not wait for the volumes of a
// pod that it skips, so an entry that is too wide can lose a disk with its VM.
func agentsIn(namespace string) clusterv1.MachineDrainRulePodSelector {
	return clusterv1.MachineDrainRulePodSelector{
		Selector:          &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: drain.AgentLabel, Operator: metav1.LabelSelectorOpExists}}},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
	}
}

// judge says what would still hold a drain under the given rules.
func (t *DrainRule) judge(p *Plan, all []*api.DrainRule) {
	rules := drain.NewRules(t.Cluster, all)
	var remains []string
	p.Command = ""
	for _, bad := range rules.Invalid() {
		remains = append(remains, fmt.Sprintf("%s has an invalid selector, which fails every drain in its namespace.", bad.Rule.Ref()))
		p.Command = t.kubectl("edit", bad.Rule.Ref())
	}
	agents, _ := t.agents()
	for _, a := range rules.Uncovered(agents) {
		obstacle, rule := rules.Obstacle(a)
		if obstacle == "" {
			obstacle = "no rule matches it"
		}
		remains = append(remains, fmt.Sprintf("The agent in %s is not skipped: %s.", a.Pod.Namespace, obstacle))
		if rule != nil {
			p.Command = t.kubectl("edit", rule.Ref())
		}
	}
	p.Remains, p.Unknown = strings.Join(plain.Sorted(remains), " "), t.doubt(all)
}

// doubt says how a drain could stay stuck on something that was not read, or returns "".
func (t *DrainRule) doubt(all []*api.DrainRule) string {
	const next = " Log in to the cluster and run this again, or add --wait to see the drain end."
	c := t.Cluster
	if t.Inventory.Gap(inventory.Pods, c) != nil {
		for _, m := range c.Machines {
			if condition, ok := m.Drain(); ok && drain.Abridged(string(condition.Message)) {
				return "The drain of Machine " + m.Name + " does not name every pod that holds it, so there may be an agent in another namespace." + next
			}
		}
	}
	if agents, _ := t.agents(); len(agents) > 0 && t.Inventory.Gap(inventory.Namespaces, c) != nil {
		for _, rule := range slices.SortedFunc(slices.Values(all), func(a, b *api.DrainRule) int { return strings.Compare(a.Name, b.Name) }) {
			rules := drain.NewRules(c, []*api.DrainRule{rule})
			if rules.SelectsMachine(rule, nil) && rules.ReadNamespaceLabels() {
				return rule.Ref().String() + " goes by Namespace labels, which were not read, so the agents may not be skipped." + next
			}
			if len(rules.Uncovered(agents)) == 0 {
				break // no later rule gets a say
			}
		}
	}
	return ""
}

// reread returns the cluster as the Supervisor has it now.
func (e Env) reread(ctx context.Context, c *inventory.Cluster, input *inventory.Input) (*inventory.Cluster, error) {
	sv := *e.Supervisor
	sv.Namespace = c.Namespace
	s, err := survey.Live(ctx, &sv, survey.Request{Names: []string{c.Name}, Inputs: []*inventory.Input{input}}, nil)
	if err != nil {
		return nil, err
	}
	return s.Chosen.Clusters[0], need(s.Inventory, s.Chosen.Clusters[0], input)
}

// Verify implements Task.
func (t *DrainRule) Verify(ctx context.Context, p *Plan) error {
	if !p.Written.IsZero() {
		now, err := t.reread(ctx, t.Cluster, inventory.DrainRules)
		if err != nil {
			return fmt.Errorf("the rule was written, but not verified: %w", err)
		}
		if t.judge(p, now.Shared.DrainRules); p.Remains == "" && p.Unknown == "" {
			p.Outcome = "Drains skip the agents from their next pass."
		}
	}
	if t.Wait == 0 || p.Remains != "" || len(draining(t.Cluster)) == 0 {
		return nil
	}
	// The next Machine of a rollout starts to drain too, and is not ours to wait for.
	followed := draining(t.Cluster)
	left := followed
	err := poll(ctx, 2*pollInterval, t.Wait, func(ctx context.Context) (bool, error) {
		t.Status.Report("", "Waiting for the drain of "+plain.Named("Machine", left))
		now, err := t.reread(ctx, t.Cluster, inventory.Machines)
		if err == nil {
			left = slices.DeleteFunc(draining(now), func(name string) bool { return !slices.Contains(followed, name) })
		}
		return len(left) == 0, err
	})
	switch {
	case errors.Is(err, errTimedOut):
		p.Outcome = "The agents are skipped."
		p.Remains = fmt.Sprintf("After %s the drain of %s has not ended, so something else holds it.", t.Wait, plain.Named("Machine", left))
		p.Command = t.Destination.VKS("preflight", t.Cluster.Name, "-n", t.Cluster.Namespace)
	case err != nil:
		return fmt.Errorf("waiting for the drain: %w", err)
	default:
		p.Outcome, p.Unknown = "The drain of "+plain.Named("Machine", followed)+" has ended.", ""
	}
	return nil
}

func draining(c *inventory.Cluster) []string {
	var names []string
	for _, m := range c.Machines {
		if _, ok := m.Drain(); ok {
			names = append(names, m.Name)
		}
	}
	return names
}

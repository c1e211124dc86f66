package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/klog/v2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/report"
)

func ref(kind, name string) api.Ref { return api.Ref{Kind: kind, Name: name} }

var (
	machine    = ref("Machine", "old")
	podA, podB = ref("Pod", "a"), ref("Pod", "b")
	pdb        = ref("PodDisruptionBudget", "web")
)

// drainOf is the tree of a rollout that waits for the drain of some pods.
func drainOf(pods ...api.Ref) Tree {
	root := &Node{Stage: Rollout}
	root.addStages(Connection)
	m := root.add(Machine, machine)
	m.State, m.Summary, m.Overdue = "deleting", true, true
	for _, pod := range pods {
		n := m.add(observed, pod)
		n.State, n.MustBeExplained = "holds the drain", true
		n.add(Drain, pod)
	}
	return Tree{Root: root}
}

func problem(name string, stage Stage, objects ...api.Ref) Problem {
	return Problem{Check: name, Reason: name, Message: name, Stage: stage, Objects: objects}
}

func transient(p Problem) Problem {
	p.Transient = true
	return p
}

func waived(p Problem) Problem {
	p.Waived = true
	return p
}

func explained(tree Tree, values []Problem) []*Problem {
	problems := make([]*Problem, len(values))
	for i, p := range values {
		problems[i] = &p
	}
	tree.Explain(problems)
	return problems
}

// summarize writes "stuck: holding = pdb" for a redundant problem, and "<" in place of "=" for one that is only caused.
func summarize(p *Problem) string {
	text := p.Check + ": " + string(p.Role)
	for _, cause := range p.Causes {
		if p.Redundant {
			text += " = " + cause.Check
		} else {
			text += " < " + cause.Check
		}
	}
	return text
}

func TestExplain(t *testing.T) {
	stuck, blocksA := problem("stuck", Machine, machine), problem("pdb", Drain, pdb, podA)
	underWay := transient(problem("rollout", Rollout))
	for name, tc := range map[string]struct {
		tree     Tree
		problems []Problem
		want     []string
		chain    string
	}{
		"a symptom alone is the root cause": {
			drainOf(podA), []Problem{stuck}, []string{"stuck: root cause"}, "old old",
		},
		"the deepest problem wins": {
			drainOf(podA), []Problem{underWay, stuck, blocksA}, []string{"rollout: holding < pdb", "stuck: holding = pdb", "pdb: root cause"}, "old a web",
		},
		"a second pod keeps the symptom": {
			drainOf(podA, podB), []Problem{stuck, blocksA}, []string{"stuck: holding < pdb", "pdb: root cause"}, "old a web",
		},
		"a problem outside the tree is ahead": {
			drainOf(podB), []Problem{stuck, blocksA}, []string{"stuck: root cause", "pdb: ahead"}, "old old",
		},
		"a passed stage is behind": {
			drainOf(podA), []Problem{problem("gate", Start, machine), problem("etcd", Etcd)}, []string{"gate: behind", "etcd: behind"}, "",
		},
		"a transient problem explains nothing that lasts": {
			drainOf(podA), []Problem{stuck, transient(blocksA)}, []string{"stuck: root cause", "pdb: ahead"}, "old old",
		},
		"transient problems make no stall": {
			drainOf(podA), []Problem{underWay, transient(stuck), transient(blocksA)}, []string{"rollout: ahead", "stuck: holding = pdb", "pdb: holding"}, "old a web",
		},
		"a prerequisite comes before a deeper branch": {
			drainOf(podA), []Problem{blocksA, problem("probe", Connection, ref("Cluster", "shop"))}, []string{"pdb: holding", "probe: root cause"}, "shop",
		},
		"a cause's own cause is followed": {
			drainOf(podA), []Problem{stuck, blocksA, problem("label", Rescheduling, pdb)}, []string{"stuck: holding = label", "pdb: holding < label", "label: root cause"}, "old a web",
		},
		"a waiver covers what repeats the cause": {
			drainOf(podA), []Problem{underWay, stuck, waived(blocksA)}, []string{"rollout: ahead", "stuck: holding = pdb", "pdb: holding"}, "",
		},
		"a waiver leaves what it does not explain": {
			drainOf(podA, podB), []Problem{stuck, waived(blocksA)}, []string{"stuck: root cause", "pdb: holding"}, "old old",
		},
		"without a rollout, problems are only linked": {
			Tree{}, []Problem{problem("gate", Start, pdb), blocksA, problem("other", Start, podB)}, []string{"gate:  = pdb", "pdb: ", "other: "}, "",
		},
	} {
		var got, chain []string
		for _, p := range explained(tc.tree, tc.problems) {
			got = append(got, summarize(p))
			for _, step := range p.Chain {
				chain = append(chain, step.Object.Name)
			}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if got := strings.Join(chain, " "); got != tc.chain {
			t.Errorf("%s: the chain is %q, want %q", name, got, tc.chain)
		}
	}
}

// Whatever the checks find, no blocker may vanish without a cause that is itself shown.
func TestExplainHidesNothing(t *testing.T) {
	stages := []Stage{Rollout, Connection, Machine, Drain, Rescheduling, Start, Storage}
	objects := []api.Ref{machine, podA, podB, pdb}
	roots, redundant := 0, 0
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var values []Problem
		for i := range 1 + random.IntN(6) {
			p := problem(fmt.Sprint(i), stages[random.IntN(len(stages))], objects[random.IntN(4)], objects[random.IntN(4)])
			p.Transient = random.IntN(4) == 0
			p.Waived = random.IntN(4) == 0
			values = append(values, p)
		}
		problems := explained(drainOf(podA, podB), values)
		inForce := func(p *Problem) bool { return !p.Transient && !p.Waived }
		for _, p := range problems {
			if p.Redundant {
				redundant++
			}
			if p.Redundant && len(p.Causes) == 0 {
				t.Errorf("seed %d: %s is redundant, and has no cause", seed, p)
			}
			for _, cause := range p.Causes {
				if len(cause.Causes) > 0 || (cause.Transient && !p.Transient) || (cause.Waived && !p.Redundant) {
					t.Errorf("seed %d: %+v cannot stand for %+v", seed, cause, p)
				}
			}
		}
		chosen := lists.Filter(problems, func(p *Problem) bool { return p.Role == report.RootCause })
		holds := slices.ContainsFunc(problems, func(p *Problem) bool { return p.Role == report.Holding && inForce(p) && !p.Redundant })
		if len(chosen) > 1 || (holds && len(chosen) == 0) || (len(chosen) == 1 && (!inForce(chosen[0]) || len(chosen[0].Causes) > 0)) {
			t.Errorf("seed %d: the root causes are %v, of %+v", seed, chosen, values)
		}
		roots += len(chosen)
	}
	if roots < 200 || redundant < 200 {
		t.Errorf("only %d trials had a root cause, and %d problems were redundant", roots, redundant)
	}
}

func TestExplainLogsItsChoice(t *testing.T) {
	defer klog.CaptureState().Restore()
	var out strings.Builder
	var level klog.Level
	if err := level.Set("4"); err != nil {
		t.Fatal(err)
	}
	klog.LogToStderr(false)
	klog.SetOutput(&out)
	explained(drainOf(podA), []Problem{problem("pdb", Drain, pdb, podA), problem("quota", Storage)})
	klog.Flush()
	for _, want := range []string{"Chose the root cause", "rollout > machine of Machine old > Pod a > drain of Pod a", "not in the tree"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &out)
		}
	}
}

package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/release"
)

// costLimit is far above what a rule over a cluster's pools needs, and takes some milliseconds to reach.
const costLimit = 100_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	compare := func(name string, want bool) cel.EnvOption {
		operands := []*cel.Type{cel.StringType, cel.StringType}
		return cel.Function(name, cel.MemberOverload("version_"+name, operands, cel.BoolType, cel.BinaryBinding(func(a, b ref.Val) ref.Val {
			v, err := release.ParseVersion(string(a.(types.String)))
			floor, floorErr := release.ParseVersion(string(b.(types.String)))
			if err := errors.Join(err, floorErr); err != nil {
				return types.WrapErr(err)
			}
			return types.Bool(v.Reaches(floor) == want)
		})))
	}
	return cel.NewEnv(
		ext.NativeTypes(reflect.TypeFor[Cluster](), reflect.TypeFor[Versioned](), ext.ParseStructTags(true)),
		cel.Variable("cluster", cel.ObjectType("rules.Cluster")),
		cel.Variable("target", cel.ObjectType("rules.Versioned")),
		cel.Variable("service", cel.ObjectType("rules.Versioned")),
		compare("atLeast", true), compare("below", false),
		cel.ASTValidators(cel.ValidateRegexLiterals()),
	)
})

// Expression is a condition in CEL that has been type-checked.
type Expression struct {
	program cel.Program
	// names are those of the variables and fields that it mentions.
	names map[string]bool
	// dynamic is true if it may reach a field without naming it.
	dynamic bool
	// answers are kept by the view that they were for. A fleet has few that differ, and CEL is slow.
	answers sync.Map
}

func compile(text string) (*Expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		problem := strings.TrimSuffix(strings.Replace(first.Message, " (in container '')", "", 1), ".")
		return nil, fmt.Errorf("%s, at character %d", problem, first.Location.Column()+1)
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return nil, fmt.Errorf("it is not a condition: its type is %s, and not bool", checked.OutputType())
	}
	e := &Expression{names: map[string]bool{}}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		e.dynamic = e.dynamic || checked.NativeRep().GetType(node.ID()).IsExactType(cel.DynType)
		switch node.Kind() {
		case ast.IdentKind:
			e.names[node.AsIdent()] = true
		case ast.SelectKind:
			e.names[node.AsSelect().FieldName()] = true
		case ast.CallKind:
			err = errors.Join(err, checkVersionLiteral(node.AsCall()), checkConditionTypes(checked.NativeRep(), node.AsCall()))
		}
	}))
	if err != nil {
		return nil, err
	}
	e.program, err = env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	return e, err
}

func checkVersionLiteral(call ast.CallExpr) (err error) {
	if name := call.FunctionName(); name == "atLeast" || name == "below" {
		if text, ok := call.Args()[0].AsLiteral().(types.String); ok {
			_, err = release.ParseVersion(string(text))
		}
	}
	return err
}

// checkConditionTypes refuses a test for a condition that is not kept, as it would never find one.
func checkConditionTypes(checked *ast.AST, call ast.CallExpr) error {
	isType := func(e ast.Expr) bool {
		field := e.AsSelect()
		return field.FieldName() == "type" && checked.GetType(field.Operand().ID()).TypeName() == "rules.Condition"
	}
	comparisons := []string{operators.Equals, operators.NotEquals, operators.In}
	if !slices.Contains(comparisons, call.FunctionName()) || !slices.ContainsFunc(call.Args(), isType) {
		return nil
	}
	for _, operand := range slices.Concat(call.Args(), call.Args()[1].AsList().Elements()) {
		if name, ok := operand.AsLiteral().(types.String); ok && !slices.Contains(api.ClusterConditions, string(name)) {
			return fmt.Errorf("a rule cannot see the condition %q, only %s", name, strings.Join(api.ClusterConditions, ", "))
		}
	}
	return nil
}

// Subject is what a rule is about. Target and Service are called only if it comes to them.
type Subject struct {
	View            *input.View
	Target, Service func() (release.Version, error)
}

type activation struct {
	Subject
	names   map[string]bool
	cluster *Cluster
}

func (*activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	switch name {
	case "cluster":
		if a.cluster == nil {
			a.cluster = clusterOf(a.View, a.names)
		}
		return a.cluster, true
	case "target", "service":
		version, err := map[string]func() (release.Version, error){"target": a.Target, "service": a.Service}[name]()
		if err != nil {
			return types.WrapErr(err), true
		}
		return &Versioned{version.String()}, true
	}
	return nil, false
}

func (e *Expression) holds(s Subject) (bool, error) {
	a := &activation{Subject: s, names: e.names}
	if e.dynamic || !e.names["cluster"] || e.names["target"] || e.names["service"] {
		return e.evaluate(a)
	}
	a.cluster = clusterOf(s.View, e.names)
	view, err := json.Marshal(a.cluster.only(e.names), json.Deterministic(true), json.OmitZeroStructFields(true))
	if err != nil {
		return e.evaluate(a)
	}
	if answer, known := e.answers.Load(string(view)); known {
		return answer == true, nil
	}
	answer, err := e.evaluate(a)
	if err == nil {
		e.answers.Store(string(view), answer)
	}
	return answer, err
}

func (e *Expression) evaluate(a *activation) (bool, error) {
	value, _, err := e.program.Eval(a)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		err = errors.New("it is over its cost limit")
	}
	return value == types.True, err
}

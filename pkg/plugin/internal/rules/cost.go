package rules

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/parser"
)

// CEL charges for a call only after it has run, and counts only the top level of a list. A short
// expression can build a list of exponential size and compare it for hours within the limit. So each operand
// that may be large first goes through a function that returns it unchanged, and costs as much as the call may.

// costLimit is far above what a rule over a cluster's pools needs, and takes under a second to reach.
const costLimit = 100_000

// A rule cannot call these itself, because of the @.
const (
	chargeLinear    = "@chargeLinear"
	chargeQuadratic = "@chargeQuadratic"
)

func declareCharge(name string) cel.EnvOption {
	identity := cel.UnaryBinding(func(v ref.Val) ref.Val { return v })
	return cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType}, cel.DynType, identity))
}

var (
	// These functions of ext.Strings have no cost of their own. The work of the quadratic ones is the product of their operands' sizes.
	linearStringFunctions    = []string{"charAt", "lowerAscii", "split", "substring", "trim", "upperAscii"}
	quadraticStringFunctions = []string{"indexOf", "join", "lastIndexOf", "replace"}
	// lookups do not read all of their first operand.
	lookups = []string{operators.Index, operators.OptIndex, operators.OptSelect, overloads.Size}
	// branches return an operand without reading it.
	branches = []string{operators.Conditional, "or", "orValue"}
)

// addCharges rewrites a checked expression so that it pays for each operand before using it.
func addCharges(checked *ast.AST) {
	factory := ast.NewExprFactory()
	nextID := ast.MaxID(checked)
	ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if node.Kind() != ast.CallKind {
			return
		}
		call := node.AsCall()
		operands := slices.Clone(call.Args())
		if call.IsMemberFunction() {
			operands = slices.Insert(operands, 0, call.Target())
		}
		charged := false
		for i, operand := range operands {
			operandType := checked.GetType(operand.ID())
			charge := chargeFor(call.FunctionName(), operands, i, operandType.Kind())
			if charge == "" {
				continue
			}
			nextID++
			operands[i] = factory.NewCall(nextID, charge, operand)
			checked.SetType(nextID, operandType)
			checked.SetReference(nextID, ast.NewFunctionReference(charge))
			charged = true
		}
		switch {
		case !charged:
		case call.IsMemberFunction():
			node.SetKindCase(factory.NewMemberCall(node.ID(), call.FunctionName(), operands[0], operands[1:]...))
		default:
			node.SetKindCase(factory.NewCall(node.ID(), call.FunctionName(), operands...))
		}
	}))
}

// chargeFor returns the function that must charge for a call's operand, or "".
func chargeFor(function string, operands []ast.Expr, i int, kind types.Kind) string {
	mayNest := slices.Contains([]types.Kind{types.ListKind, types.MapKind, types.OpaqueKind, types.DynKind}, kind)
	switch {
	case slices.Contains(quadraticStringFunctions, function):
		return chargeQuadratic
	case slices.Contains(linearStringFunctions, function):
		return chargeLinear
	case !mayNest, slices.Contains(branches, function), i == 0 && slices.Contains(lookups, function), isAccumulator(operands[i]):
		return ""
	case function == operators.In && i == 1 && (kind == types.MapKind || isListOfLiterals(operands[i])):
		return ""
	case function == operators.Add && !isAccumulator(operands[0]):
		// The sum of two lists is a tree, and reading one element visits all of it.
		return chargeQuadratic
	}
	return chargeLinear
}

// isAccumulator reports whether e is the result so far of a macro, such as map, whose elements have been paid for.
func isAccumulator(e ast.Expr) bool {
	return e.AsIdent() == parser.HiddenAccumulatorName
}

func isListOfLiterals(e ast.Expr) bool {
	isComputed := func(element ast.Expr) bool { return element.Kind() != ast.LiteralKind }
	return e.Kind() == ast.ListKind && !slices.ContainsFunc(e.AsList().Elements(), isComputed)
}

// charges is the cost estimator for the two charging functions.
type charges struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (charges) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	switch function {
	case chargeLinear:
		return new(addSize(0, args[0]))
	case chargeQuadratic:
		size := addSize(0, args[0])
		return new(size * size)
	}
	return nil
}

// addSize adds one to total for each value that is nested in v, and for every ten bytes of text. It stops above the limit.
func addSize(total uint64, v ref.Val) uint64 {
	total++
	switch v := v.(type) {
	case types.String:
		total += uint64(len(v) / 10)
	case types.Bytes:
		total += uint64(len(v) / 10)
	case *types.Optional:
		if v.HasValue() {
			total = addSize(total, v.GetValue())
		}
	case traits.Iterable:
		for it := v.Iterator(); total <= costLimit && it.HasNext() == types.True; {
			element := it.Next()
			total = addSize(total, element)
			if entries, isMap := v.(traits.Mapper); isMap {
				total = addSize(total, entries.Get(element))
			}
		}
	}
	return total
}

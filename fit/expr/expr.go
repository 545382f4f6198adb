package expr

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/fit/expr/internal/engine"
)

// An Expr is a scalar or a vector, constant or dependent on parameters. It is
// immutable, and safe to share between goroutines. The zero Expr is not valid:
// start a sum from Of(0).
type Expr struct{ node *engine.Node }

// An Operand is an [Expr], a type that embeds one, a float64 or an int, or a
// vector as a []float64, an []int or an []Expr. Numbers must not be NaN.
type Operand = any

// expression makes whatever embeds an Expr an Operand.
func (e Expr) expression() Expr { return e }

// Of returns x as an expression. It copies a slice.
func Of(x Operand) Expr {
	switch x := x.(type) {
	case Expr:
		if x.node == nil {
			return failf("an operand is the zero Expr; start a sum from expr.Of(0)")
		}
		return x
	case float64:
		if math.IsNaN(x) {
			return failf("an operand is NaN")
		}
		return Expr{&engine.Node{Op: engine.Const, Value: x}}
	case int:
		return Of(float64(x))
	case []float64:
		return vector(slices.Clone(x))
	case []int:
		data := make([]float64, len(x))
		for i, v := range x {
			data[i] = float64(v)
		}
		return vector(data)
	case []Expr:
		return concat(x)
	case interface{ expression() Expr }:
		if !isNil(x) {
			return Of(x.expression())
		}
		return failf("an operand is a nil %T", x)
	}
	return failf("an operand is a %T; use an Expr, float64, int, []float64, []int or []Expr", x)
}

func vector(data []float64) Expr {
	if len(data) == 0 {
		return failf("an operand is an empty slice")
	}
	if i := slices.IndexFunc(data, math.IsNaN); i >= 0 {
		return failf("element %d of %d in the data is NaN; remove it", i, len(data))
	}
	return Expr{engine.Vector(data)}
}

// Param returns the parameter x[slot] of the slice x that a [Program] is given.
func Param(slot int) Expr {
	if slot < 0 {
		return failf("Param(%d): slots count from 0", slot)
	}
	return Expr{engine.Parameters(slot, 0)}
}

// Params returns the vector of parameters x[slot:slot+n].
func Params(slot, n int) Expr {
	if slot < 0 || n < 1 {
		return failf("Params(%d, %d): slots count from 0, and a vector needs an element", slot, n)
	}
	return Expr{engine.Parameters(slot, n)}
}

// Named returns e with a name for messages.
func (e Expr) Named(name string) Expr {
	if e.Err() != nil {
		return e
	}
	n := *e.node
	n.Label = &engine.Label{Name: name}
	return Expr{&n}
}

// Err returns the first mistake made in building e, which wraps [ErrInvalid], or nil.
func (e Expr) Err() error {
	if e.node == nil {
		return Of(e).Err()
	}
	if e.node.Op == engine.Invalid {
		return e.node.Label.Err
	}
	return nil
}

// Len returns the number of elements of a vector, and 0 for a scalar.
func (e Expr) Len() int {
	if e.node == nil {
		return 0
	}
	return e.node.Len
}

func (e Expr) is(op engine.Op) bool { return e.node != nil && e.node.Op == op }

func (e Expr) isConst() bool { return e.is(engine.Const) }

// arg returns the first argument of the operation that made e.
func (e Expr) arg() Expr { return Expr{e.node.Args[0]} }

// Const returns a copy of the elements of e if it depends on no parameter.
func (e Expr) Const() (values []float64, ok bool) {
	if !e.isConst() {
		return nil, false
	}
	return slices.Clone(e.node.Values()), true
}

// Slots returns the slots of the parameters that e reads, in rising order.
func (e Expr) Slots() []int {
	if e.Err() != nil {
		return nil
	}
	return e.node.Slots()
}

// build returns the node n of the given arguments, or the first of their mistakes.
func build(n engine.Node, args ...Expr) Expr {
	nodes := make([]*engine.Node, 0, 3)
	for _, a := range args {
		if a.Err() != nil {
			return Of(a)
		}
		nodes = append(nodes, a.node)
	}
	return Expr{engine.New(n, nodes...)}
}

// longest returns the first mistake among the operands of an element-wise
// operation, or else the operand that has the length of the result.
func longest(operation string, args ...Expr) Expr {
	result := args[0]
	for _, a := range args {
		switch {
		case a.Err() != nil:
			return Of(a)
		case result.Len() == 0:
			result = a
		case a.Len() != 0 && a.Len() != result.Len():
			return failf("%s: %v has %d elements but %v has %d", operation, result, result.Len(), a, a.Len())
		}
	}
	return result
}

// each applies an element-wise operation, which messages call name.
func each(name string, n engine.Node, operands ...Operand) Expr {
	args := make([]Expr, 0, 3)
	for _, x := range operands {
		args = append(args, Of(x))
	}
	shape := longest(name, args...)
	if shape.Err() != nil {
		return shape
	}
	n.Len = shape.Len()
	return build(n, args...)
}

func apply(op engine.Op, operands ...Operand) Expr {
	return each(op.String(), engine.Node{Op: op}, operands...)
}

// chain applies op to e and each operand in turn.
func chain(op engine.Op, e Expr, operands []Operand) Expr {
	for _, x := range operands {
		e = apply(op, e, x)
	}
	return e
}

// Add returns e plus all the terms.
func (e Expr) Add(terms ...Operand) Expr { return chain(engine.Add, e, terms) }

// Sub returns e - x.
func (e Expr) Sub(x Operand) Expr { return apply(engine.Sub, e, x) }

// Mul returns e times all the factors.
func (e Expr) Mul(factors ...Operand) Expr { return chain(engine.Mul, e, factors) }

// Div returns e / x.
func (e Expr) Div(x Operand) Expr { return apply(engine.Div, e, x) }

// Neg returns -e.
func (e Expr) Neg() Expr { return Of(-1).Mul(e) }

// Pow returns e to the power y.
func (e Expr) Pow(y Operand) Expr {
	exponent := Of(y)
	if shape := longest("Pow", e, exponent); shape.Err() != nil {
		return shape
	}
	known := exponent.isConst() && exponent.Len() == 0
	switch p := exponent.node.Value; {
	case e.isConst() && !exponent.isConst() && slices.Min(e.node.Values()) > 0:
		return Exp(Log(e).Mul(exponent))
	case !known || p == 0 || math.Abs(p) > 16 || 2*p != math.Trunc(2*p):
		return apply(engine.Pow, e, exponent)
	case p < 0:
		return Of(1).Div(e.Pow(-p))
	case p == 0.5:
		return Sqrt(e)
	case p == 1:
		return e
	case p != math.Trunc(p):
		return apply(engine.Pow, e, exponent)
	case math.Mod(p, 2) == 0:
		return Square(e.Pow(p / 2))
	default:
		return e.Pow(p - 1).Mul(e)
	}
}

package expr_test

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/num/dual"

	"github.com/ergodic/ergodic/fit/expr"
)

// An operation is element-wise, and is known both to expr and in gonum's dual numbers.
type operation struct {
	name   string
	arity  int
	record func(a []expr.Expr) expr.Expr
	dual   func(a []dual.Number) dual.Number
}

func number(v float64) dual.Number { return dual.Number{Real: v} }

func quotient(x, y dual.Number) dual.Number { return dual.Mul(x, dual.Inv(y)) }

func unary(name string, f func(expr.Operand) expr.Expr, d func(dual.Number) dual.Number) operation {
	return operation{name, 1, func(a []expr.Expr) expr.Expr { return f(a[0]) }, func(a []dual.Number) dual.Number { return d(a[0]) }}
}

func binary(name string, f func(x expr.Expr, y expr.Operand) expr.Expr, d func(x, y dual.Number) dual.Number) operation {
	return operation{name, 2, func(a []expr.Expr) expr.Expr { return f(a[0], a[1]) }, func(a []dual.Number) dual.Number { return d(a[0], a[1]) }}
}

func withSlope(f, slope func(float64) float64) func(dual.Number) dual.Number {
	return func(x dual.Number) dual.Number { return dual.Number{Real: f(x.Real), Emag: slope(x.Real) * x.Emag} }
}

// A domain maps any number into the arguments that an operation allows.
type domain struct {
	record func(expr.Expr) expr.Expr
	dual   func(dual.Number) dual.Number
}

var (
	positive = domain{
		func(x expr.Expr) expr.Expr { return expr.Square(x).Add(0.5) },
		func(x dual.Number) dual.Number { return dual.Add(dual.Mul(x, x), number(0.5)) },
	}
	small = domain{
		func(x expr.Expr) expr.Expr { return expr.Sin(x).Mul(0.9) },
		func(x dual.Number) dual.Number { return dual.Scale(0.9, dual.Sin(x)) },
	}
)

// on returns the operation with its argument k mapped into a domain.
func (o operation) on(k int, d domain) operation {
	return operation{o.name, o.arity,
		func(a []expr.Expr) expr.Expr { a[k] = d.record(a[k]); return o.record(a) },
		func(a []dual.Number) dual.Number { a[k] = d.dual(a[k]); return o.dual(a) }}
}

func power(y float64) operation {
	return unary("Pow by a number", func(x expr.Operand) expr.Expr { return expr.Of(x).Pow(y) },
		func(x dual.Number) dual.Number { return dual.PowReal(x, y) }).on(0, positive)
}

func method(f func(x, y expr.Operand) expr.Expr) func(expr.Expr, expr.Operand) expr.Expr {
	return func(x expr.Expr, y expr.Operand) expr.Expr { return f(x, y) }
}

// decide is test > 0. Near a tie, where rounding could decide, it gives NaN.
func decide(test float64, yes, no dual.Number) dual.Number {
	switch {
	case test > 1e-6:
		return yes
	case test < -1e-6:
		return no
	}
	return number(math.NaN())
}

var hypot = expr.Define(func(grad, a []float64) float64 {
	h := math.Hypot(a[0], a[1])
	grad[0], grad[1] = a[0]/h, a[1]/h
	return h
})

func gaussian(x float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }

// The first few are the arithmetic, which the compiler rearranges most.
var operations = []operation{
	binary("Add", func(x expr.Expr, y expr.Operand) expr.Expr { return x.Add(y) }, dual.Add),
	binary("Sub", expr.Expr.Sub, dual.Sub),
	binary("Mul", func(x expr.Expr, y expr.Operand) expr.Expr { return x.Mul(y) }, dual.Mul),
	binary("Div", expr.Expr.Div, quotient).on(1, positive),
	unary("Neg", func(x expr.Operand) expr.Expr { return expr.Of(x).Neg() }, func(x dual.Number) dual.Number { return dual.Scale(-1, x) }),
	binary("Div by any", expr.Expr.Div, func(x, y dual.Number) dual.Number {
		return decide(math.Abs(y.Real)-0.01, quotient(x, y), number(math.NaN()))
	}),
	binary("Pow", expr.Expr.Pow, dual.Pow).on(0, positive).on(1, small),
	power(0), power(1), power(3), power(-2), power(0.5), power(1.5), power(-0.5),
	binary("XLogY", method(expr.XLogY), func(x, y dual.Number) dual.Number { return dual.Mul(x, dual.Log(y)) }).on(1, positive),
	binary("LogAddExp", method(expr.LogAddExp), func(x, y dual.Number) dual.Number { return dual.Log(dual.Add(dual.Exp(x), dual.Exp(y))) }),
	binary("Max", method(expr.Max), func(x, y dual.Number) dual.Number { return decide(x.Real-y.Real, x, y) }),
	binary("Min", method(expr.Min), func(x, y dual.Number) dual.Number { return decide(x.Real-y.Real, y, x) }),
	binary("Define", func(x expr.Expr, y expr.Operand) expr.Expr { return hypot(x, y) },
		func(x, y dual.Number) dual.Number { return dual.Sqrt(dual.Add(dual.Mul(x, x), dual.Mul(y, y))) }).on(0, positive),
	{"Where", 3, func(a []expr.Expr) expr.Expr { return expr.Where(a[0], a[1], a[2]) },
		func(a []dual.Number) dual.Number { return decide(a[0].Real, a[1], a[2]) }},
	{"Where around NaN", 2, func(a []expr.Expr) expr.Expr {
		return expr.Where(a[0], expr.Sqrt(a[0]).Mul(a[1]), expr.Sqrt(a[0].Neg()))
	},
		func(a []dual.Number) dual.Number {
			return decide(a[0].Real, dual.Mul(dual.Sqrt(a[0]), a[1]), dual.Sqrt(dual.Scale(-1, a[0])))
		}},
	unary("Abs", expr.Abs, func(x dual.Number) dual.Number { return decide(x.Real, x, dual.Scale(-1, x)) }),
	unary("Square", expr.Square, func(x dual.Number) dual.Number { return dual.Mul(x, x) }),
	unary("Exp", expr.Exp, dual.Exp),
	unary("Expm1", expr.Expm1, withSlope(math.Expm1, math.Exp)),
	unary("Log", expr.Log, dual.Log).on(0, positive),
	unary("Log1p", expr.Log1p, func(x dual.Number) dual.Number { return dual.Log(dual.Add(x, number(1))) }).on(0, small),
	unary("Sqrt", expr.Sqrt, dual.Sqrt).on(0, positive),
	unary("Sin", expr.Sin, dual.Sin), unary("Cos", expr.Cos, dual.Cos), unary("Tan", expr.Tan, dual.Tan).on(0, small),
	unary("Asin", expr.Asin, dual.Asin).on(0, small), unary("Acos", expr.Acos, dual.Acos).on(0, small), unary("Atan", expr.Atan, dual.Atan),
	unary("Sinh", expr.Sinh, dual.Sinh), unary("Cosh", expr.Cosh, dual.Cosh), unary("Tanh", expr.Tanh, dual.Tanh),
	unary("Erf", expr.Erf, withSlope(math.Erf, gaussian)),
	unary("Erfc", expr.Erfc, withSlope(math.Erfc, func(x float64) float64 { return -gaussian(x) })),
	unary("LogGamma", expr.LogGamma, withSlope(func(x float64) float64 { return math.Log(math.Gamma(x)) }, mathext.Digamma)).on(0, positive),
	unary("Logistic", expr.Logistic, func(x dual.Number) dual.Number { return dual.Inv(dual.Add(number(1), dual.Exp(dual.Scale(-1, x)))) }),
}

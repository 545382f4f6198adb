// Package expr records a model as it is written in Go, and then evaluates it
// at vector speed with exact gradients. There is no code generation and no
// compiler to wait for.
//
// An [Expr] is a scalar or a vector that depends on parameters. Methods and
// funcs make new ones, and take plain numbers and slices as readily as other
// expressions:
//
//	rate := expr.Exp(expr.Of(t).Div(tau).Neg()).Mul(signal).Add(background)
//	logLikelihood := expr.Poisson(rate).LogProb(counts)
//
// Operations work element by element, and a scalar goes with a vector of any
// length. A mistake, such as adding vectors of different lengths, does not
// panic: it yields an Expr that carries an error, which names the operands and
// the line of the call, and so does every Expr made from it.
//
// Package fit supplies named parameters that are expressions, and compiles the
// model itself. Without it, [Param] and [Params] read a slice of parameters,
// and [Compile] returns a [Program] that gives values, gradients and Jacobians.
//
// The compiler rearranges arithmetic as algebra allows, so results can differ
// in their last digits from those of the same formula in plain Go.
package expr

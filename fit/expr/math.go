package expr

import "github.com/ergodic/ergodic/fit/expr/internal/engine"

// Exp returns e to the power x.
func Exp(x Operand) Expr { return apply(engine.Exp, x) }

// Expm1 returns exp(x) - 1, accurately also for small x.
func Expm1(x Operand) Expr { return apply(engine.Expm1, x) }

// Log returns the natural logarithm of x.
func Log(x Operand) Expr { return apply(engine.Log, x) }

// Log1p returns log(1 + x), accurately also for small x.
func Log1p(x Operand) Expr { return apply(engine.Log1p, x) }

// Sqrt returns the square root of x.
func Sqrt(x Operand) Expr { return apply(engine.Sqrt, x) }

// Abs returns the absolute value of x.
func Abs(x Operand) Expr { return apply(engine.Abs, x) }

// Sin returns the sine of x radians.
func Sin(x Operand) Expr { return apply(engine.Sin, x) }

// Cos returns the cosine of x radians.
func Cos(x Operand) Expr { return apply(engine.Cos, x) }

// Tan returns the tangent of x radians.
func Tan(x Operand) Expr { return apply(engine.Tan, x) }

// Asin returns the inverse sine of x.
func Asin(x Operand) Expr { return apply(engine.Asin, x) }

// Acos returns the inverse cosine of x.
func Acos(x Operand) Expr { return apply(engine.Acos, x) }

// Atan returns the inverse tangent of x.
func Atan(x Operand) Expr { return apply(engine.Atan, x) }

// Sinh returns the hyperbolic sine of x.
func Sinh(x Operand) Expr { return apply(engine.Sinh, x) }

// Cosh returns the hyperbolic cosine of x.
func Cosh(x Operand) Expr { return apply(engine.Cosh, x) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Operand) Expr { return apply(engine.Tanh, x) }

// Erf returns the error function of x.
func Erf(x Operand) Expr { return apply(engine.Erf, x) }

// Erfc returns 1 - erf(x), accurately also for large x.
func Erfc(x Operand) Expr { return apply(engine.Erfc, x) }

// LogGamma returns log |Γ(x)|.
func LogGamma(x Operand) Expr { return apply(engine.LogGamma, x) }

// Logistic returns 1 / (1 + exp(-x)), the inverse of the logit.
func Logistic(x Operand) Expr { return apply(engine.Logistic, x) }

// Square returns x².
func Square(x Operand) Expr {
	e := Of(x)
	return e.Mul(e)
}

// XLogY returns x log(y), and 0 where x is 0.
func XLogY(x, y Operand) Expr { return apply(engine.XLogY, x, y) }

// LogAddExp returns log(exp(x) + exp(y)) without overflow.
func LogAddExp(x, y Operand) Expr { return apply(engine.LogAddExp, x, y) }

// Max returns the larger of x and y.
func Max(x, y Operand) Expr { return apply(engine.Max, x, y) }

// Min returns the smaller of x and y. At a tie it has the gradient of x, and
// [Max] that of y.
func Min(x, y Operand) Expr {
	a, b := Of(x), Of(y)
	if shape := longest("Min", a, b); shape.Err() != nil {
		return shape
	}
	return Max(b.Neg(), a.Neg()).Neg()
}

// Where returns yes where test is positive and no elsewhere. The branch that is
// not taken may be NaN; it affects neither the value nor the gradient.
func Where(test, yes, no Operand) Expr { return apply(engine.Where, test, yes, no) }

// Define returns a new element-wise operation. For each element, f gets one
// number per operand in args, writes its partial derivatives to grad and returns
// its value. Chains call f from several goroutines at once, so it must not write
// to shared variables.
func Define(f func(grad, args []float64) float64) func(operands ...Operand) Expr {
	aux := &engine.Aux{Func: f}
	return func(operands ...Operand) Expr {
		if f == nil || len(operands) == 0 {
			return failf("a defined operation needs a func and at least one operand")
		}
		return each("a defined operation", engine.Node{Op: engine.Defined, Aux: aux}, operands...)
	}
}

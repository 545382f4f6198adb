// Arith generates the kernels for arithmetic, choices and plain sums.
package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	l "github.com/ergodic/ergodic/internal/vec/gen/lanes"
)

const signBit = 1 << 63

func main() {
	linear()
	choices()
	reductions()
	l.Generate("arith")
}

func linear() {
	affine := func(s l.Step) l.Value { return l.MulAdd(s.Get("x"), s.Get("a"), s.Get("c")) }
	affine2 := func(s l.Step) l.Value { return l.AddProduct(affine(s), s.Get("b"), s.Get("y")) }
	product := func(s l.Step) l.Value { return l.Mul(s.Get("x"), s.Get("y")) }
	mulAffine := func(s l.Step) l.Value { return l.MulAdd(product(s), s.Get("a"), s.Get("c")) }
	l.Map("fill", "c", "", 4, func(s l.Step) l.Value { return s.Get("c") })
	l.Map("axpy", "a", "x y", 4, func(s l.Step) l.Value { return l.MulAdd(s.Get("x"), s.Get("a"), s.Get("y")) })
	l.Map("affine", "c a", "x", 4, affine)
	l.Map("affine2", "c a b", "x y", 4, affine2)
	l.Map("affine3", "c a b d", "x y z", 4, func(s l.Step) l.Value { return l.AddProduct(affine2(s), s.Get("d"), s.Get("z")) })
	l.Map("mul", "", "x y", 4, product)
	l.Map("mulAffine", "c a", "x y", 4, mulAffine)
	l.Map("mulAffine2", "c a b", "x y z", 4, func(s l.Step) l.Value { return l.AddProduct(mulAffine(s), s.Get("b"), s.Get("z")) })
	l.Map("div", "", "x y", 2, func(s l.Step) l.Value { return l.Div(s.Get("x"), s.Get("y")) })
	l.Map("sqrt", "", "x", 2, func(s l.Step) l.Value { return l.Unary(build.VSQRTPD, s.Get("x")) })
}

func choices() {
	l.Map("abs", "", "x", 4, func(s l.Step) l.Value { return l.And(s.Get("x"), l.Bits(signBit-1)) })
	l.Map("negAbs", "", "x", 4, func(s l.Step) l.Value {
		return l.Binary(build.VMINPD, l.Or(s.Get("x"), l.Bits(signBit)), l.Const(0)) // NaN yields the second operand
	})
	l.Map("ratio", "", "x y", 2, func(s l.Step) l.Value {
		x := s.Get("x")
		return l.And(l.Div(x, s.Get("y")), l.Compare(x, l.NotEqual, l.Const(0)))
	})
	l.Map("max", "", "x y", 2, func(s l.Step) l.Value {
		x := s.Get("x")
		return l.Or(l.Binary(build.VMAXPD, x, s.Get("y")), l.Compare(x, l.Unordered, x))
	})
	l.Map("where", "", "test x y", 2, func(s l.Step) l.Value {
		test := s.Get("test")
		chosen := l.Select(l.Compare(test, l.Greater, l.Const(0)), s.Get("x"), s.Get("y"))
		return l.Or(chosen, l.Compare(test, l.Unordered, test))
	})
}

func reductions() {
	l.Sum("sum", "x", 4, func(s l.Step) func(l.Value) { return l.Into(build.VADDPD, s.Get("x")) })
	l.Sum("dot", "x y", 4, func(s l.Step) func(l.Value) {
		x, y := s.Get("x"), s.Get("y")
		return func(sum l.Value) { l.AddProduct(sum, x, y) }
	})

	l.Function("min", l.Signature("", "x", "float64"))
	least := l.Accumulators(4, math.Inf(1))
	l.Loop("", "x", 4, func(s l.Step) { s.Update(least, l.Into(build.VMINPD, s.Get("x"))) })
	l.Return(l.Across(build.VMINPD, least))
}

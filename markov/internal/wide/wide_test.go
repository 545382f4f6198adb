package wide

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
)

func (a Float) big() *big.Float { return new(big.Float).SetMantExp(big.NewFloat(a.M), stepBits*a.E) }

func TestAgainstBigFloat(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) Float {
		x := From(1)
		for range 3 {
			x = x.Mul(From(math.Ldexp(rapid.Float64Range(0.5, 1).Draw(t, "m"), rapid.IntRange(-1080, 1023).Draw(t, "e"))))
		}
		return x
	})
	proptest.Check(t, func(t *rapid.T) {
		a, b, c := number.Draw(t, "a"), number.Draw(t, "b"), number.Draw(t, "c")
		checkRange := func(x Float) {
			if x.M != 0 && (x.M < low || x.M >= high) {
				t.Fatalf("%v is out of range", x)
			}
		}
		check := func(op string, got Float, want *big.Float) {
			if checkRange(got); got.big().Cmp(want) != 0 {
				t.Fatalf("%s: got %v, want %v", op, got, want)
			}
		}
		check("add", a.Add(b), new(big.Float).Add(a.big(), b.big()))
		check("sum", Sum([]Float{a, b, c}), a.Add(b).Add(c).big())
		check("mul", a.Mul(b), new(big.Float).Mul(a.big(), b.big()))
		check("sqrt", a.Mul(a).Sqrt(), a.big())
		if !b.IsZero() {
			check("div", a.Div(b), new(big.Float).Quo(a.big(), b.big()))
		}
		dst, x := []Float{c, b, a, {}, c, c}, []Float{b, c, {}, a, c, b} // a vector's worth, and a tail
		before := slices.Clone(dst)
		Axpy(dst, a, x)
		for i, got := range dst {
			want := before[i].Add(a.Mul(x[i]))
			if got.IsZero() != want.IsZero() || math.Abs(got.Div(want).Float64()-1) > 1e-15 {
				t.Fatalf("axpy %d: got %v, want %v", i, got, want)
			}
			checkRange(got)
		}
		if want, _ := a.big().Float64(); a.Float64() != want {
			t.Fatalf("%v converts to %g, want %g", a, a.Float64(), want)
		}
	})
}

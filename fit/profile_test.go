package fit_test

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"gonum.org/v1/gonum/floats"
)

func TestDerivedIntervalIsTheImageOfTheParameters(t *testing.T) {
	var m fit.Model
	tau := m.Param("tau").Start(2)
	m.Param("Nsig").Start(100)
	m.Param("Nbg").Start(1)
	m.Poisson(must(fit.Fill(fit.Bins(15, 0, 15), simulatedDecays(300))), m.Curve(decay), fit.PerBin)
	m.Derived("rate", m.Func(func(p []float64) float64 { return 1 / p[0] }, tau))
	best := fitted(t, &m, fit.Options{})
	lifetime, rate := must(best.Interval(t.Context(), "tau", 0.95)), must(best.Interval(t.Context(), "rate", 0.95))
	near(t, "lower end", rate.Lo, 1/lifetime.Hi, 1e-4)
	near(t, "upper end", rate.Hi, 1/lifetime.Lo, 1e-4)
	near(t, "error", must(best.Param("rate")).Error, best.Params[0].Error/pow(best.Params[0].Value, 2), 1e-7)
	near(t, "one-sided limit", must(best.UpperLimit(t.Context(), "tau", 0.975)), lifetime.Hi, 1e-6)
}

// In these models the cost is ((x-1)/0.5)² + ((y - bend·x²)/0.3)², plus a term
// in a third parameter that profiles away.
func bentModel(bend, yLo float64) *fit.Model {
	m := new(fit.Model)
	x, y, z := m.Param("x").Start(2), m.Param("y").Range(yLo, inf).Start(5), m.Param("z").Start(0)
	m.Observe([]float64{1, 0, 0}, expr.Normal(expr.Concat(x, y.Sub(expr.Square(x).Mul(bend)), z.Sub(x.Mul(y))), []float64{0.5, 0.3, 1}))
	return m
}

func TestScanFollowsTheValley(t *testing.T) {
	values := []float64{3, -2, 1, 0.5, 1.2}
	for i, rise := range must(fitted(t, bentModel(1, -inf), fit.Options{}).Scan(t.Context(), "x", values)) {
		near(t, "rise", rise, pow((values[i]-1)/0.5, 2), 1e-4)
	}
	near(t, "rise outside the range", must(fitted(t, bentModel(1, 0), fit.Options{}).Scan(t.Context(), "y", []float64{-1}))[0], inf, 0)
}

func TestContoursEncloseTheRightRegion(t *testing.T) {
	level := -2 * math.Log(1-0.9)
	area := math.Pi * level * 0.5 * 0.3 // which the bend preserves
	for _, c := range []struct{ bend, yLo, area float64 }{{0, -inf, area}, {2, -inf, area}, {0, 0, area / 2}} {
		x, y, err := fitted(t, bentModel(c.bend, c.yLo), fit.Options{}).Contour(t.Context(), "x", "y", 0.9, 100)
		if err != nil || len(x) != 100 {
			t.Fatalf("%d points, %v", len(x), err)
		}
		got := 0.0
		for i := range x {
			j := (i + 1) % len(x)
			got += (x[i]*y[j] - x[j]*y[i]) / 2
			if y[i] > c.yLo {
				near(t, "rise on the contour", pow((x[i]-1)/0.5, 2)+pow((y[i]-c.bend*x[i]*x[i])/0.3, 2), level, 0.01)
			}
		}
		near(t, "area", got, c.area, 0.01*c.area)
		near(t, "extent", floats.Max(x), 1+0.5*math.Sqrt(level), 2e-3)
	}
}

func TestIntervalThatNeverClosesIsOpen(t *testing.T) {
	var m fit.Model
	x := m.Param("x").Start(0.3)
	m.Observe([]float64{0.1}, expr.Normal(expr.Tanh(x), 0.5))
	interval := must(fitted(t, &m, fit.Options{}).Interval(t.Context(), "x", 0.95))
	if !interval.HiOpen || interval.Hi != inf || interval.LoOpen {
		t.Errorf("got %+v", interval)
	}
	near(t, "lower end", interval.Lo, math.Atanh(0.1-0.5*1.959964), 1e-3)
}

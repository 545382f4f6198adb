package mh_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

func TestTemperatureKeepsTheDeclarations(t *testing.T) {
	// x^2 exp(-x) to the power 1/2 is a gamma law of shape 2 and scale 2.
	cold := mh.With(zoo.Declared(zoo.Gamma(3), zoo.Normal).Target(true), mh.Info{
		Names: []string{"rate", "shift"}, DerivedNames: []string{"half"}, Derive: func(dst, x []float64) { dst[0] = x[0] / 2 },
	})
	hot := zoo.Product(zoo.Gamma(2), zoo.Normal).Scaled([]float64{0, 0}, []float64{2, math.Sqrt2})
	d := converged(t, mh.Temperature(cold, 2), mh.Config{Method: mh.NUTS{}}).Draws
	var scores zoo.Scores
	if scores.AddAll(d, hot.Reference(100_000, rand.New(rand.NewPCG(1, 2)))); scores.Worst > zoo.MaxZ {
		t.Error(scores.Where)
	}
	if lo, _ := d.Params()[0].Bounds(); lo != 0 || !slices.Equal(d.Names(), []string{"rate", "shift", "half"}) || math.Abs(d.Mean(2)-d.Mean(0)/2) > 1e-9 {
		t.Errorf("the declarations are lost: %+v", d.Params())
	}
}

func TestTemperaturesMultiply(t *testing.T) {
	cold := zoo.Gaussian(2).Bent(0, 1, 1)
	proptest.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64Range(0.01, 100).Draw(t, "a"), rapid.Float64Range(0.01, 100).Draw(t, "b")
		x := rapid.SliceOfN(rapid.Float64Range(-5, 5), 2, 2).Draw(t, "x")
		got, want := make([]float64, 3), make([]float64, 3)
		got[2] = mh.Temperature(mh.Temperature(cold.Target(true), a), b).(mh.GradTarget).LogProbGrad(got[:2], x)
		want[2] = cold.New()(want[:2], x)
		for i := range got {
			if math.Abs(got[i]*a*b-want[i]) > 1e-12*(1+math.Abs(want[i])) {
				t.Fatalf("got %v for %v", got, want)
			}
		}
	})
}

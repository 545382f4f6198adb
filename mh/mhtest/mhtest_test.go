package mhtest_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

type recorder struct{ said string }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { r.said += fmt.Sprintf(format, args...) }

// autoregressive returns four chains of a standard normal "x" with the given
// lag-one correlation, shifted and scaled.
func autoregressive(t *testing.T, seed uint64, n int, rho, shift, scale float64) *diag.Draws {
	rng := rand.New(rand.NewPCG(seed, 0))
	chains := make([]diag.Chain, 4)
	for k := range chains {
		values, x := make([]float64, n), rng.NormFloat64()
		for i := range values {
			x = rho*x + math.Sqrt(1-rho*rho)*rng.NormFloat64()
			values[i] = shift + scale*x
		}
		chains[k].Values = [][]float64{values}
	}
	d, err := diag.New(diag.Named("x"), chains...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRightDrawsPassDespiteAutocorrelation(t *testing.T) {
	for seed := range uint64(50) {
		d := autoregressive(t, seed, 3000, 0.9, 0, 1)
		mhtest.Mean(t, d, "x", 0)
		mhtest.SD(t, d, "x", 1)
		mhtest.Marginal(t, d, "x", distuv.UnitNormal)
		mhtest.Agree(t, d, autoregressive(t, 100+seed, 500, 0, 0, 1))
	}
}

func TestWrongDrawsFail(t *testing.T) {
	right := autoregressive(t, 1, 2000, 0, 0, 1)
	shifted, wide := autoregressive(t, 2, 2000, 0, 0.12, 1), autoregressive(t, 3, 2000, 0, 0, 1.12)
	for want, check := range map[string]func(mhtest.T) bool{
		"the mean of x":               func(t mhtest.T) bool { return mhtest.Mean(t, shifted, "x", 0) },
		"the standard deviation of x": func(t mhtest.T) bool { return mhtest.SD(t, wide, "x", 1) },
		"the 0.5 quantile of x":       func(t mhtest.T) bool { return mhtest.Marginal(t, shifted, "x", distuv.UnitNormal) },
		"quantile of x":               func(t mhtest.T) bool { return mhtest.Marginal(t, wide, "x", distuv.UnitNormal) },
		"Monte Carlo errors":          func(t mhtest.T) bool { return mhtest.Agree(t, wide, right) },
		"want NaN":                    func(t mhtest.T) bool { return mhtest.Mean(t, right, "x", math.NaN()) },
		`nothing is named "y"`:        func(t mhtest.T) bool { return mhtest.Mean(t, right, "y", 0) },
		"no draws":                    func(t mhtest.T) bool { return mhtest.Mean(t, nil, "x", 0) },
		"too few to check":            func(t mhtest.T) bool { return mhtest.Quantile(t, right, "x", 1e-5, -4.26) },
		"draw more":                   func(r mhtest.T) bool { return mhtest.Mean(r, autoregressive(t, 4, 200, 0.999, 0, 1), "x", 0) },
	} {
		var r recorder
		if check(&r) || !strings.Contains(r.said, want) {
			t.Errorf("the check said %q, want a failure with %q", r.said, want)
		}
	}
}

// normalMean simulates five unit-variance measurements of a standard normal
// parameter, and analyses them with the given offset and weight.
func normalMean(offset, weight float64) mhtest.Simulation {
	return func(rng *rand.Rand) ([]float64, mh.Target) {
		truth := rng.NormFloat64()
		mean := truth + rng.NormFloat64()/math.Sqrt(5) + offset
		return []float64{truth}, mh.Func(1, func(x []float64) float64 {
			return -x[0]*x[0]/2 - weight*5*(x[0]-mean)*(x[0]-mean)/2
		})
	}
}

func TestCalibrateFindsPlantedBugs(t *testing.T) {
	for _, c := range []struct {
		offset, weight float64
		want           string
	}{{0, 1, ""}, {0.3, 1, "x[1] are too high"}, {-0.3, 1, "x[1] are too low"}, {0, 3, "x[1] are too narrow"}, {0, 0.15, "too wide"}} {
		report, err := mhtest.Calibrate(t.Context(), normalMean(c.offset, c.weight), mhtest.Options{Runs: 400, Config: mh.Config{MinESS: 200}})
		if c.want == "" {
			if err != nil || len(report.Quantities) != 2 || len(report.Quantities[0].Below) != 400 {
				t.Errorf("the right model gave %v, with %d quantities", err, len(report.Quantities))
			}
		} else if !errors.Is(err, mhtest.ErrMiscalibrated) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("offset %g, weight %g: got %v, want %q", c.offset, c.weight, err, c.want)
		}
	}
}

func TestCalibrateDoesNotPassOnRefusedRuns(t *testing.T) {
	_, err := mhtest.Calibrate(t.Context(), normalMean(0, 1), mhtest.Options{Runs: 20, Config: mh.Config{Draws: 20}})
	if !errors.Is(err, mhtest.ErrMiscalibrated) || !strings.Contains(err.Error(), "20 of 20 runs were refused") {
		t.Errorf("got %v", err)
	}
}

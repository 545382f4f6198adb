package fit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/shared"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// Is there a trend in six measurements, or are they all the same?
func ExampleBayesFactor() {
	data := fit.Points{
		X:     []float64{-5, -3, -1, 1, 3, 5},
		Y:     []float64{1.1, 1.3, 2.2, 1.9, 2.9, 3.0},
		Sigma: []float64{0.4, 0.4, 0.4, 0.4, 0.4, 0.4},
	}
	var m fit.Model
	m.Param("level").Range(-10, 10)
	slope := m.Param("slope").Range(-1, 1)
	m.ChiSquare(data, m.Curve(func(x float64, p []float64) float64 { return p[0] + p[1]*x }))

	trend, err := m.Evidence(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	slope.Fix(0)
	flat, err := m.Evidence(context.Background(), mh.Config{})
	if err != nil {
		log.Fatal(err)
	}
	odds, err := fit.BayesFactor(trend, flat)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("ln B = %.0f for a trend\n", odds.Log)
	// Output: ln B = 6 for a trend
}

// meanOf returns a model of one measurement y ± 1.
func meanOf(y float64) (*fit.Model, *fit.Param) {
	m := new(fit.Model)
	mu := m.Param("mu")
	m.Observe([]float64{y}, expr.Normal(mu, 1))
	return m, mu
}

func mustEvidence(t *testing.T, m *fit.Model, cfg mh.Config) *fit.Evidence {
	t.Helper()
	e, err := m.Evidence(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestBayesFactorMatchesClosedForms(t *testing.T) {
	marginal := func(mean, variance float64) float64 {
		return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.LogProb(3)
	}
	null, mu := meanOf(3)
	mu.Fix(0)
	simple := mustEvidence(t, null, mh.Config{})
	for name, c := range map[string]struct {
		declare func(m *fit.Model, mu *fit.Param)
		method  mh.Method
		want    float64
	}{
		"gonum prior": {func(_ *fit.Model, mu *fit.Param) { mu.Prior(distuv.Normal{Mu: 1, Sigma: 4}) }, nil, marginal(1, 17)},
		"constraint":  {func(_ *fit.Model, mu *fit.Param) { mu.Constrain(2, 0.5) }, mh.Tempered{Rungs: 4}, marginal(2, 1.25)},
		"cut prior": {func(_ *fit.Model, mu *fit.Param) { mu.Prior(expr.Normal(0, 2)).Positive() }, mh.Metropolis{},
			marginal(0, 5) + math.Log(2*distuv.Normal{Mu: -2.4, Sigma: math.Sqrt(0.8)}.CDF(0))},
		"hierarchy": {func(m *fit.Model, mu *fit.Param) {
			mu.Prior(expr.Normal(m.Param("centre").Prior(expr.Normal(0, 5)), 2))
		}, mh.NUTS{}, marginal(0, 30)},
	} {
		m, mu := meanOf(3)
		c.declare(m, mu)
		odds, err := fit.BayesFactor(mustEvidence(t, m, mh.Config{Method: c.method}), simple)
		if want := c.want - marginal(0, 1); err != nil || math.Abs(odds.Log-want) > zoo.MaxZ*odds.Error || odds.Error > fit.DefaultEvidenceError {
			t.Errorf("%s: got %v, %v for %.4f", name, odds, err, want)
		}
	}
}

func TestMuonEvidenceMatchesQuadrature(t *testing.T) {
	times, err := chainio.ReadValues(shared.Path(t, "muon", "decay_times_1000.dat"))
	if err != nil {
		t.Fatal(err)
	}
	hist, _ := fit.Fill(fit.Bins(30, 0, 15), times)
	decay := func(t float64, p []float64) float64 { return p[1]/p[0]*math.Exp(-t/p[0]) + p[2] }
	var m fit.Model
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Range(0, 5000)
	m.Param("Nbg").Range(0, 100)
	m.Poisson(hist, m.Curve(decay), fit.PerBin)

	// The box holds all but a millionth of the posterior.
	centres := hist.Centres()
	over := func(lo, hi float64, f func(float64) float64) float64 { return quad.Fixed(f, lo, hi, 32, nil, 0) }
	want := math.Log(over(1.6, 3.2, func(tau float64) float64 {
		return over(320, 560, func(nsig float64) float64 {
			return over(0, 10, func(nbg float64) float64 {
				logL := 0.0
				for i, n := range hist.Counts {
					logL += distuv.Poisson{Lambda: decay(centres[i], []float64{tau, nsig, nbg})}.LogProb(n)
				}
				return math.Exp(logL)
			})
		})
	}) / (19.9 * 5000 * 100))

	var scores zoo.Scores
	for seed := range uint64(60) {
		e := mustEvidence(t, &m, mh.Config{Seed: seed, MinESS: 400})
		z := (e.Log - want) / e.Error
		if scores.Z = append(scores.Z, z); math.Abs(e.Log-want) > 0.1 || math.Abs(z) > zoo.MaxZ {
			t.Errorf("seed %d: got %v for %.4f", seed, e, want)
		}
		if testing.Short() {
			return
		}
	}
	t.Logf("quadrature gives %.4f; the errors have a root mean square of %.2f stated ones", want, scores.RMS())
	if err := scores.Err(); err != nil {
		t.Error(err)
	}
}

func TestEvidenceRefusals(t *testing.T) {
	m, mu := meanOf(3)
	if _, err := m.Evidence(t.Context(), mh.Config{}); !errors.Is(err, fit.ErrImproperPrior) || !strings.Contains(err.Error(), "mu") {
		t.Errorf("a flat prior on the line gave %v", err)
	}
	mu.Fix(0)
	other, mu := meanOf(4)
	mu.Fix(0)
	events := func(add func(*fit.Model, fit.Events, *fit.Curve)) *fit.Evidence {
		var m fit.Model
		m.Param("rate").Fix(2)
		add(&m, fit.Events{X: []float64{0.2, 0.7}, Hi: 1}, m.Curve(func(_ float64, p []float64) float64 { return p[0] }))
		return mustEvidence(t, &m, mh.Config{})
	}
	for _, pair := range [][2]*fit.Evidence{
		{mustEvidence(t, m, mh.Config{}), mustEvidence(t, other, mh.Config{})},
		{events((*fit.Model).Unbinned), events((*fit.Model).Extended)},
	} {
		if odds, err := fit.BayesFactor(pair[0], pair[1]); !errors.Is(err, fit.ErrData) {
			t.Errorf("different data gave %v, %v", odds, err)
		}
	}
	if _, err := fit.BayesFactor(nil, nil); !errors.Is(err, fit.ErrModel) {
		t.Errorf("nil gave %v", err)
	}
}

package fit_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
	"github.com/ergodic/ergodic/internal/shared"
)

// The reference fits were made with iminuit. The tolerances are those that come with them.
func TestMuonFitsMatchMinuit(t *testing.T) {
	var reference struct {
		Counts []float64
		Fits   map[string]struct {
			Minimum            float64
			NDF                *int
			Values             []float64
			Hesse              []float64 `json:"hesse_errors"`
			GaussNewton        []float64 `json:"gauss_newton_errors"`
			Minos, Correlation [][]float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(shared.Path(t, "fits", "muon.json"))), &reference); err != nil {
		t.Fatal(err)
	}
	times := must(chainio.ReadValues(shared.Path(t, "muon", "decay_times_1000.dat")))
	hist := must(fit.Fill(fit.Bins(30, 0, 15), times))
	for i, n := range reference.Counts {
		near(t, "count", hist.Counts[i], n, 0)
	}
	points := fit.Points{X: hist.Centres(), Y: hist.Counts, Sigma: mapped(hist.Counts, func(n float64) float64 { return math.Sqrt(n + 1) })}

	for _, name := range []string{"chi2", "chi2_constrained", "poisson", "unbinned_extended"} {
		for _, form := range []string{"func", "formula"} {
			t.Run(name+"/"+form, func(t *testing.T) {
				var m fit.Model
				tau, nsig, nbg := m.Param("tau").Start(2), m.Param("Nsig").Start(1000), m.Param("Nbg").Start(5)
				curve := func(scale float64) *fit.Curve {
					if form == "func" {
						return m.Curve(func(t float64, p []float64) float64 { return scale * decay(t, p) })
					}
					return m.Formula(func(t expr.Expr) expr.Expr {
						return nsig.Div(tau).Mul(expr.Exp(t.Div(tau).Neg())).Add(nbg).Mul(scale)
					})
				}
				switch name {
				case "chi2_constrained":
					nbg.Constrain(5, 0.5)
					fallthrough
				case "chi2":
					m.ChiSquare(points, curve(1))
				case "poisson":
					m.Poisson(hist, curve(1), fit.PerBin)
				default:
					m.Extended(fit.Events{X: times, Lo: 0, Hi: 15}, curve(2))
				}
				want, best := reference.Fits[name], fitted(t, &m, fit.Options{Profile: true})
				near(t, "minimum", best.Cost, want.Minimum, 1e-3)
				if want.NDF != nil {
					near(t, "NDF", float64(best.NDF), float64(*want.NDF), 0)
					near(t, "chi-square", best.ChiSquare, want.Minimum, 1e-3)
				}
				gaussNewton := fitted(t, &m, fit.Options{Errors: fit.GaussNewton})
				for i, p := range best.Params {
					sigma := want.Hesse[i]
					near(t, p.Name, p.Value, want.Values[i], 0.01*sigma)
					near(t, p.Name+"'s error", p.Error, sigma, 0.005*sigma)
					near(t, p.Name+"'s lower offset", p.Interval.Lo-p.Value, want.Minos[i][0], -0.005*want.Minos[i][0])
					near(t, p.Name+"'s upper offset", p.Interval.Hi-p.Value, want.Minos[i][1], 0.005*want.Minos[i][1])
					for j, rho := range want.Correlation[i] {
						near(t, "correlation", best.Correlation().At(i, j), rho, 0.005)
					}
					if want.GaussNewton != nil {
						near(t, p.Name+"'s Gauss-Newton error", gaussNewton.Params[i].Error, want.GaussNewton[i], 0.005*sigma)
					}
				}
			})
		}
	}
}

func TestProfileIntervalsCoverTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const toys = 1000
	truth := []float64{2.2, 440, 4}
	for _, constrained := range []bool{false, true} {
		var m fit.Model
		m.Param("tau")
		m.Param("Nsig")
		if nbg := m.Param("Nbg").Positive(); constrained {
			nbg.Constrain(4, 0.5)
		}
		m.Poisson(fit.Histogram{Edges: fit.Bins(30, 0, 15), Counts: make([]float64, 30)}, m.Curve(decay), fit.PerBin)
		covered, rng := make([]float64, len(truth)), newRand(1)
		for range toys {
			for i, p := range fitted(t, must(m.Toy(truth, rng)), fit.Options{Profile: true}).Params {
				if p.Interval.Lo < truth[i] && truth[i] < p.Interval.Hi {
					covered[i] += 1.0 / toys
				}
			}
		}
		t.Logf("constrained %v: coverage %.3f", constrained, covered)
		for _, share := range covered {
			// Intervals 15% too narrow or too wide cover 60% or 75%, and fail.
			near(t, "coverage", share, fit.OneSigma, 3.5*math.Sqrt(fit.OneSigma*(1-fit.OneSigma)/toys))
		}
	}
}

package posteriors

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/shared"
	"github.com/ergodic/ergodic/internal/zoo"
	"github.com/ergodic/ergodic/mh"
)

// score adds the errors of the draws against the reference.
func (p *Posterior) score(scores *zoo.Scores, d *diag.Draws) {
	for _, name := range slices.Sorted(maps.Keys(p.Reference)) {
		m, i := p.Reference[name], d.Index(name)
		ref := zoo.Reference{Value: [4]float64{m.Mean, m.SD, m.Q05, m.Q95}}
		if m.MCSE > 0 {
			// The reference gives the error of its mean alone. The others follow
			// from as many independent draws.
			ref.Count = math.Pow(m.SD/m.MCSE, 2)
			excessKurtosis := stat.ExKurtosis(slices.Concat(d.Param(i)...), nil)
			ref.Error = [2]float64{m.MCSE, m.MCSE * math.Sqrt(excessKurtosis+2) / 2}
		}
		scores.Add(d, i, ref)
	}
}

func TestPosteriorsMatchTheirReferences(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 200 runs")
	}
	for _, name := range Names() {
		for _, asExpr := range []bool{false, true} {
			if asExpr && expressions[name] == nil {
				continue
			}
			t.Run(name, func(t *testing.T) {
				p, err := Load(shared.Path(t, "posteriors", name), asExpr)
				if err != nil {
					t.Fatal(err)
				}
				if name == radonName {
					p.useExactRadon(t)
				}
				var scores zoo.Scores
				for seed := uint64(1); seed <= 20; seed++ {
					res, err := p.Model().Sample(t.Context(), mh.Config{MinESS: 2000, Seed: seed})
					if err != nil {
						t.Fatalf("seed %d: %v", seed, err)
					}
					p.score(&scores, res.Draws)
				}
				t.Logf("%d scores: the largest |z| is %.2f and the root mean square %.2f", len(scores.Z), scores.Worst, scores.RMS())
				if err := scores.Err(); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestAWrongPriorIsCaught(t *testing.T) {
	p, err := Load(shared.Path(t, "posteriors", "muon_binned"), false)
	if err != nil {
		t.Fatal(err)
	}
	model := p.Model()
	nbg := slices.Index(model.Names(), "Nbg")
	flatInLog := mh.With(mh.Func(3, func(x []float64) float64 { return model.LogProb(x) - math.Log(x[nbg]+0.1) }),
		mh.Info{Names: model.Names(), Constraints: model.Constraints()})
	res, err := mh.Sample(t.Context(), flatInLog, mh.Config{MinESS: 2000})
	if err != nil {
		t.Fatal(err)
	}
	var scores zoo.Scores
	if p.score(&scores, res.Draws); scores.Worst < zoo.MaxZ {
		t.Errorf("a prior that is flat in log Nbg scores only %.1f", scores.Worst)
	}
}

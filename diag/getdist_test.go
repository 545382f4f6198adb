package diag_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/internal/shared"
)

type getDistValues struct {
	Rows       []int  // after burn-in
	RMinus1    number `json:"r_minus_1"`
	Parameters map[string]struct {
		Mean, SD float64
		Tails68  []float64 `json:"equal_tail_68"`
		Tails95  []float64 `json:"equal_tail_95"`
		Limits68 []any     `json:"marge_68"`
		Limits95 []any     `json:"marge_95"`
	}
	Density struct {
		Name       string
		X, Density []float64
	} `json:"density_1d"`
	Density2D struct {
		Names []string
		Areas []float64 `json:"areas_68_95"`
	} `json:"density_2d"`
}

// lastRows keeps the rows that GetDist kept, since it counts burn-in in rows.
func lastRows(d *diag.Draws, rows []int) *diag.Draws {
	if d.Chain(0).Repeats == nil {
		return d
	}
	return must(diag.New(d.Params(), generate(d.NumChains(), func(k int) diag.Chain {
		c := d.Chain(k)
		c.Repeats = slices.Clone(c.Repeats)
		clear(c.Repeats[:len(c.Repeats)-rows[k]])
		return c
	})...))
}

func TestMatchesGetDist(t *testing.T) {
	dir := shared.Path(t, "chainfiles")
	var ref struct{ GetDist map[string]getDistValues }
	readJSON(t, filepath.Join(dir, "expected.json"), &ref)
	for root, want := range ref.GetDist {
		t.Run(root, func(t *testing.T) {
			d := lastRows(must(chainio.Read(filepath.Join(dir, root))), want.Rows)
			rMinus1, _ := d.RMinus1()
			near(t, "R-1", rMinus1, float64(want.RMinus1), 1e-9*rMinus1)
			n := d.EquivalentCount()
			for name, p := range want.Parameters {
				i := d.Index(name)
				near(t, name+" mean", d.Mean(i), p.Mean, 1e-9*math.Abs(p.Mean))
				near(t, name+" sd, dividing by n", d.SD(i)*math.Sqrt((n-1)/n), p.SD, 1e-9*p.SD)
				// GetDist does not interpolate, so it may be a draw away.
				for j, q := range slices.Concat(p.Tails68, p.Tails95) {
					prob := []float64{0.16, 0.84, 0.025, 0.975}[j]
					if lo, hi := d.Quantile(i, max(prob-2/n, 0)), d.Quantile(i, min(prob+2/n, 1)); n > 100 && (q < lo || q > hi) {
						t.Errorf("%s: GetDist's %g quantile %g is not within %g to %g", name, prob, q, lo, hi)
					}
				}
				for prob, limits := range map[float64][]any{0.68: p.Limits68, 0.95: p.Limits95} {
					if limits != nil {
						checkLimits(t, d, name, prob, limits)
					}
				}
			}
			if want.Density.Name != "" {
				checkDensities(t, d, want)
			}
		})
	}
}

func checkLimits(t *testing.T, d *diag.Draws, name string, prob float64, want []any) {
	i := d.Index(name)
	got := d.Interval(i, prob)
	open := map[any][2]bool{"two": {}, ">": {true, false}, "<": {false, true}, "none": {true, true}}[want[2]]
	if [2]bool{got.LoOpen, got.HiOpen} == open {
		near(t, name+" lower limit", got.Lo, want[0].(float64), d.SD(i)/4)
		near(t, name+" upper limit", got.Hi, want[1].(float64), d.SD(i)/4)
		return
	}
	// The kind may differ only where the density at a bound is as near to the
	// deciding height as two smoothings are to each other.
	y, height := must(d.Density(i)).Y, gauss(distuv.UnitNormal.Quantile((1+prob)/2))/gauss(0)
	gap := min(math.Abs(y[0]/floats.Max(y)-height), math.Abs(y[len(y)-1]/floats.Max(y)-height))
	if gap > 0.1 {
		t.Errorf("%s: limits %#v, want %v", name, got, want)
	}
}

func checkDensities(t *testing.T, d *diag.Draws, want getDistValues) {
	curve := must(d.Density(d.Index(want.Density.Name)))
	for j, x := range want.Density.X {
		near(t, "density over its peak", curve.At(x)/floats.Max(curve.Y), want.Density.Density[j], 0.1)
	}
	p := must(d.Density2D(d.Index(want.Density2D.Names[0]), d.Index(want.Density2D.Names[1])))
	for j, level := range p.Levels(0.68, 0.95) {
		cells := floats.Count(func(z float64) bool { return z >= level }, p.Z.RawMatrix().Data)
		near(t, "contour's area over GetDist's", float64(cells)*(p.X[1]-p.X[0])*(p.Y[1]-p.Y[0])/want.Density2D.Areas[j], 1, 0.25)
	}
}

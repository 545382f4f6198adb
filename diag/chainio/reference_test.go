package chainio_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/shared"
)

type references struct {
	GetDist map[string]struct {
		BurnIn     float64 `json:"burn_in_fraction"`
		Rows       []int
		Parameters map[string]struct {
			Label   string
			Derived bool
			Range   [2]*float64
			Mean    float64
		}
	}
	StanSummary map[string]map[string]struct{ Mean any }
}

func readReferences(t *testing.T) (dir string, want references) {
	dir = shared.Path(t, "chainfiles")
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &want))
	return dir, want
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-10*math.Abs(b) }

func TestTextChainsMatchGetDist(t *testing.T) {
	dir, refs := readReferences(t)
	for root, want := range refs.GetDist {
		d := load(t, filepath.Join(dir, root)).Draws
		nested := strings.HasPrefix(root, "nested_fit")
		if c := d.Chain(0); d.NumChains() != len(want.Rows) || (c.Weights != nil) != nested || c.Unordered != nested {
			t.Fatalf("%s: %d chains, weighted %v, unordered %v", root, d.NumChains(), c.Weights != nil, c.Unordered)
		}
		var chains []diag.Chain
		for k := range d.NumChains() { // GetDist counts burn-in in rows
			c := d.Chain(k)
			skip := int(math.Round(want.BurnIn * float64(len(c.Values[0]))))
			cut := diag.Chain{Weights: c.Weights}
			for _, column := range c.Values {
				cut.Values = append(cut.Values, column[skip:])
			}
			if c.Repeats != nil {
				cut.Repeats = c.Repeats[skip:]
			}
			if rows := len(cut.Values[0]); rows != want.Rows[k] && !nested {
				t.Errorf("%s: chain %d has %d rows, want %d", root, k, rows, want.Rows[k])
			}
			chains = append(chains, cut)
		}
		d = newDraws(t, d.Params(), chains...)
		for name, w := range want.Parameters {
			i := d.Index(name)
			if i < 0 {
				t.Fatalf("%s lacks %s", root, name)
			}
			p := d.Params()[i]
			bounds := [2]float64{math.Inf(-1), math.Inf(1)}
			for end, bound := range w.Range {
				if bound != nil {
					bounds[end] = *bound
				}
			}
			lo, hi := p.Bounds()
			sameLabel := p.Label == w.Label || p.Label == "" && w.Label == name || strings.Contains(name, "__")
			if !near(d.Mean(i), w.Mean) || p.Derived != w.Derived || !sameLabel || bounds != [2]float64{lo, hi} {
				t.Errorf("%s: got %+v with mean %v, want %+v in %v", root, p, d.Mean(i), w, bounds)
			}
		}
	}
}

func TestStanMatchesStansummary(t *testing.T) {
	dir, refs := readReferences(t)
	for pattern, want := range refs.StanSummary {
		d := load(t, filepath.Join(dir, strings.TrimSuffix(pattern, "_*.csv"))).Draws
		for name, w := range want {
			var all []float64
			for k := range d.NumChains() {
				c := d.Chain(k)
				column, ok := map[string][]float64{
					"lp__": c.LogProb, "energy__": c.Stats["energy"], "divergent__": c.Stats["divergent"], "treedepth__": c.Stats["tree_depth"],
					"accept_stat__": c.Stats["accept_stat"], "stepsize__": c.Stats["step_size"], "n_leapfrog__": c.Stats["n_leapfrog"],
				}[name]
				if !ok {
					column = c.Values[d.Index(name)]
				}
				all = append(all, column...)
			}
			got := 0.0
			for _, v := range all {
				got += v
			}
			got /= float64(len(all))
			if mean, finite := w.Mean.(float64); finite && !near(got, mean) || !finite && got-got == 0 {
				t.Errorf("%s: %s has mean %v, want %v", pattern, name, got, w.Mean)
			}
		}
	}
	names := load(t, filepath.Join(dir, "stan", "nuts_1.csv")).Draws.Names()
	if last := names[len(names)-5:]; !slices.Equal(last, []string{"z.real", "z.imag", "t:1", "t:2[1]", "t:2[2]"}) {
		t.Errorf("the last names are %q", last)
	}
}

func TestNumPyLayouts(t *testing.T) {
	for _, name := range []string{"f8", "f4", "i8", "big_endian", "fortran_order", "version2"} {
		d := load(t, shared.Path(t, "chainfiles", "npy", name+".npy")).Draws
		if d.NumChains() != 2 || d.NumParams() != 4 {
			t.Fatalf("%s: %d chains of %d parameters", name, d.NumChains(), d.NumParams())
		}
		for k := range 2 {
			for i, got := range d.Chain(k).Values {
				if v := float64(100*k + i); !slices.Equal(got, []float64{v, v + 10, v + 20}) {
					t.Errorf("%s: chain %d, parameter %d is %v", name, k, i, got)
				}
			}
		}
	}
}

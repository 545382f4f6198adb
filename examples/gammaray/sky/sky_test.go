package sky

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/shared"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
	"github.com/ergodic/ergodic/mh/sphere"
)

type moments struct{ Mean, SD float64 }

type reference struct {
	Checks []struct {
		Iso, Crab, Gal, Value float64
		Sources               []struct{ L, B, Flux float64 }
	} `json:"log_likelihood_checks"`
	Model1 struct{ Posterior map[string]moments }
	Model2 struct {
		Quadrature struct{ Iso, Crab, Gal, L, B, Flux moments }
	}
}

func fermi(t *testing.T) (s *Sky, ref reference) {
	t.Helper()
	text, err := os.ReadFile(shared.Path(t, "fermi", "reference.json"))
	if err == nil {
		err = json.Unmarshal(text, &ref)
	}
	if err == nil {
		s, err = Load(shared.Path(t, "fermi", "photons.csv"), shared.Path(t, "fermi", "exposure.csv"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, ref
}

func sample(t *testing.T, s *Sky, k int) *diag.Draws {
	t.Helper()
	target, cfg, err := s.Posterior(k)
	if err != nil {
		t.Fatal(err)
	}
	res, err := mh.Sample(t.Context(), target, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return res.Draws
}

func TestLogLikelihoodMatchesTheChecks(t *testing.T) {
	s, ref := fermi(t)
	if len(ref.Checks) != 5 {
		t.Fatalf("%d checks", len(ref.Checks))
	}
	for _, c := range ref.Checks {
		x := []float64{c.Iso, c.Crab, c.Gal}
		if len(c.Sources) == 0 {
			x = append(x, 0, 0, 0) // the band comes with a source, so this one is dark
		}
		for _, source := range c.Sources {
			x = append(x, source.L, source.B, source.Flux)
		}
		process, err := s.Process(len(x)/3 - 1)
		if err != nil {
			t.Fatal(err)
		}
		if got := process.LogLikelihood(x); !(math.Abs(got-c.Value) < 1e-4) {
			t.Errorf("log L is %.6f at %v, want %.6f", got, x, c.Value)
		}
	}
}

func TestRealSkyMatchesTheReferences(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	s, ref := fermi(t)
	q := ref.Model2.Quadrature
	for k, want := range []map[string]moments{
		ref.Model1.Posterior,
		{"iso": q.Iso, "crab": q.Crab, "gal": q.Gal, "l[1]": q.L, "b[1]": q.B, "flux[1]": q.Flux},
	} {
		d := sample(t, s, k)
		for _, name := range d.Names() {
			mhtest.Mean(t, d, name, want[name].Mean)
			mhtest.SD(t, d, name, want[name].SD)
		}
	}
	sites := Sample(sample(t, s, 2), 2).Catalogue(0.01)
	if got := fmt.Sprintf("%d: %.1f %.1f, %.1f %.1f", len(sites), sites[0].L, sites[0].B, sites[1].L, sites[1].B); got != "2: 184.6 -5.8, 179.8 65.0" {
		t.Errorf("two sources give the sites %s, not the Crab and Markarian 421", got)
	}
}

func TestSimulatedSourcesAreFound(t *testing.T) {
	k := 6
	if testing.Short() {
		k = 2
	}
	s, truth := Simulate(k, 0.05, 1)
	sampled, bright := Sample(sample(t, s, k), k), 0
	sites := sampled.Catalogue(0.9)
	for _, source := range truth {
		if source.Flux < 0.05 {
			continue
		}
		bright++
		i := slices.IndexFunc(sites, func(s Site) bool { return source.IsAt(sphere.At(s.L, s.B)) })
		if i < 0 {
			t.Fatalf("%v is not among %v", source, sites)
		}
		l, b := sphere.LonLat(source.At)
		if s := sites[i]; math.Abs(s.L-l) > 4*s.LError || math.Abs(s.B-b) > 4*s.BError || math.Abs(s.Flux-source.Flux) > 4*s.FluxError {
			t.Errorf("the source at %v, %v with flux %v is given as %+v", l, b, source.Flux, s)
		}
	}
	if bright == 0 {
		t.Error("the sky has no bright source")
	}
}

// Every move must leave a known density alone, and fail to without its Hastings term.
func TestMovesKeepAKnownLaw(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	// Two sources, each normal about one place and with an exponential flux of mean 0.1.
	place, spread := sphere.At(0, 60), math.Pow(0.08*sphere.Degree, 2)
	chord2 := func(p []float64) float64 { return sphere.Chord2(sphere.At(p[0], p[1]), place) / spread }
	target := mh.With(mh.Func(6, func(x []float64) float64 { return -chord2(x) - chord2(x[3:]) - 10*(x[2]+x[5]) }), mh.Info{
		Constraints:  []mh.Constraint{mh.Direction(0), mh.Bounded(2, 0, 10), mh.Direction(3), mh.Bounded(5, 0, 10)},
		DerivedNames: []string{"chord2", "least flux"},
		Derive:       func(dst, x []float64) { dst[0], dst[1] = chord2(x), min(x[2], x[5]) },
	})
	spots := []spot{{at: place, photons: 2, flux: 0.05}, {at: sphere.At(0.1, 60.05), photons: 5, flux: 0.2}}
	prior := mh.Guide{Weight: 0.1, Draw: drawSource, LogProb: sourcePrior}
	for name, c := range map[string]struct {
		move   mh.Proposal
		params []int
	}{
		"stepFlux":  {mh.ProposalFunc(stepFlux), []int{0, 1, 2}},
		"guided":    {mh.Guided(prior, spotGuide(0.9, spots, 2)), []int{0, 1, 2}},
		"shareFlux": {mh.ProposalFunc(shareFlux), []int{0, 1, 2, 3, 4, 5}},
	} {
		spoilt := mh.ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
			c.move.Propose(dst, x, rng)
			return 0
		})
		for i, move := range []mh.Proposal{c.move, spoilt} {
			start := []float64{0, 60, 0.1, 0, 60, 0.1}
			res, err := mh.Sample(t.Context(), target, mh.Config{
				Init: [][]float64{start, start, start, start}, Warmup: 100, Draws: 1500, SkipVerdict: true,
				Method: mh.Blocks{
					{Params: []int{2, 3, 4, 5}, Method: mh.Slice{}},
					{Params: []int{0, 1, 2}, Method: mh.Metropolis{Proposal: mh.ProposalFunc(stepPosition)}, Repeat: 3},
					{Params: c.params, Method: mh.Metropolis{Proposal: move}, Repeat: 10},
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			d := res.Draws
			if z := max(math.Abs(d.Mean(6)-1)/d.MCSE(6), math.Abs(d.Mean(7)-0.05)/d.MCSE(7)); z < 4.5 != (i == 0) {
				t.Errorf("%s, spoilt %v: a mean is %.1f standard errors off", name, i > 0, z)
			}
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "table.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for want, files := range map[string][2]string{
		"photon 1 has b = 95":          {"l,b\n1,2\n3,95\n", ""},
		"at even degrees":              {"l,b\n1,2\n", "l,b,exposure\n1,0,3e11\n"},
		"at l = 2, b = -90 is missing": {"l,b\n1,2\n", "l,b,exposure\n0,-90,3e11\n"},
	} {
		if _, err := Load(write(files[0]), write(files[1])); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

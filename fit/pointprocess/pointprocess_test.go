package pointprocess_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/pointprocess"
	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/mhtest"
)

// times has an event in each of 100 seconds, and a flare of 20 more around 42.
func times() (t []float64) {
	for i := range 100 {
		t = append(t, float64(i)+0.5)
	}
	for i := range 20 {
		t = append(t, 41.62+0.04*float64(i))
	}
	slices.Sort(t)
	return t
}

// A steady rate and one flare, which rises for a second and falls for a second.
func Example() {
	events := times()
	process, err := pointprocess.New(pointprocess.Model{
		Templates: []pointprocess.Template{{Rates: slices.Repeat([]float64{1}, len(events)), Expected: 100}},
		Sources:   1,
		SourceDim: 2,
		Source: func(f *pointprocess.Footprint, p []float64) {
			peak, size := p[0], p[1]
			f.Expected = size
			for i, _ := slices.BinarySearch(events, peak-1); i < len(events) && events[i] < peak+1; i++ {
				f.Add(i, size*(1-math.Abs(events[i]-peak)))
			}
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	target := mh.With(process, mh.Info{
		Names:       []string{"rate", "peak", "size"},
		Constraints: []mh.Constraint{mh.Bounded(0, 0, 10), mh.Bounded(1, 1, 99), mh.Bounded(2, 0, 100)},
	})
	anywhere := mh.Mixture(mh.Weighted{Weight: 1, Proposal: mh.Box(0.3, 8)}, mh.Weighted{Weight: 1, Proposal: mh.Box(50, 8)})
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.Blocks{
		{Names: []string{"rate"}},
		{Names: []string{"peak", "size"}, Method: mh.Metropolis{Proposal: anywhere}, Repeat: 20},
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.0f event a second, and a flare at %.0f s\n", res.Draws.Mean(0), res.Draws.Mean(1))
	// Output: 1 event a second, and a flare at 42 s
}

// bumps has two templates and three triangular sources among five events.
func bumps() pointprocess.Model {
	return pointprocess.Model{
		Templates: []pointprocess.Template{{Rates: []float64{1, 1, 1, 1, 1}, Expected: 5}, {Rates: []float64{0, 1, 2, 3, 4}, Expected: 8}},
		Sources:   3, SourceDim: 2,
		Source: func(f *pointprocess.Footprint, p []float64) {
			f.Expected = 4 * p[1]
			for i := range 5 {
				if rate := 2 - math.Abs(float64(i)-p[0]); rate > 0 {
					f.Add(i, p[1]*rate)
				}
			}
		},
		AmplitudePrior: func(a []float64) float64 { return -a[0] * a[1] },
		SourcePrior:    func(p []float64) float64 { return -math.Log(p[1]) },
	}
}

func mustNew(t interface{ Fatal(...any) }, m pointprocess.Model) *pointprocess.Target {
	target, err := pointprocess.New(m)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestDensityByHand(t *testing.T) {
	target, x := mustNew(t, bumps()), []float64{2, 0.5, 0, 1, 0.5, 2, 9, 3}
	logL := math.Log((2+2+3)*(2.5+1+3)*(3+1)*3.5*4) - (10 + 4 + 4*6)
	if got := target.LogLikelihood(x); math.Abs(got-logL) > 1e-12 {
		t.Errorf("log L is %v, want %v", got, logL)
	}
	if got, want := target.LogProb(x), logL-1-math.Log(6); math.Abs(got-want) > 1e-12 {
		t.Errorf("the log density is %v, want %v", got, want)
	}
	if got := target.LogProb(x[:3]); !math.IsNaN(got) {
		t.Errorf("a short point gives %v", got)
	}
}

func TestChangesAgreeWithTheDensity(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		target, value := mustNew(t, bumps()), rapid.Float64Range(0.1, 6)
		from := rapid.SliceOfN(value, 8, 8).Draw(t, "start")
		target.Reset(from)
		for range 20 {
			params, to := rapid.SliceOfNDistinct(rapid.IntRange(0, 7), 1, 8, rapid.ID).Draw(t, "params"), slices.Clone(from)
			for _, i := range params {
				to[i] = value.Draw(t, "value")
			}
			want := target.LogProb(to) - target.LogProb(from)
			if got := target.Change(params, from, to); !(math.Abs(got-want) < 1e-9) {
				t.Fatalf("the change is %v, want %v", got, want)
			}
			if rapid.Bool().Draw(t, "keep") {
				target.Keep()
				from = to
			} else {
				target.Undo()
			}
		}
	})
}

func TestASteadyRateHasAGammaPosterior(t *testing.T) {
	steady := mustNew(t, pointprocess.Model{Templates: []pointprocess.Template{{Rates: slices.Repeat([]float64{3}, 2500), Expected: 40}}})
	info := mh.Info{Names: []string{"rate"}, Constraints: []mh.Constraint{mh.Bounded(0, 0, 1000)}}
	res, err := mh.Sample(t.Context(), mh.With(steady, info), mh.Config{Method: mh.Slice{}})
	if err != nil {
		t.Fatal(err)
	}
	mhtest.Marginal(t, res.Draws, "rate", distuv.Gamma{Alpha: 2501, Beta: 40})

	var m fit.Model
	m.Param("rate").Range(0, 1000)
	m.LogLikelihood(m.Func(steady.LogLikelihood))
	best, err := m.Fit(t.Context(), fit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if p := best.Params[0]; math.Abs(p.Value-62.5) > 0.02 || math.Abs(p.Error-1.25) > 0.01 {
		t.Errorf("the best fit is %v +- %v, want 62.5 +- 1.25", p.Value, p.Error)
	}
}

func TestAResumedRunIsTheSame(t *testing.T) {
	info := mh.Info{Start: func(dst []float64, rng *rand.Rand) { dst[0] = 1 + rng.Float64() }}
	for i := range 8 {
		info.Constraints = append(info.Constraints, mh.Bounded(i, 0.1, 6))
	}
	run := func(draws int, checkpoint string) []float64 {
		cfg := mh.Config{Method: mh.Slice{}, Warmup: 20, Draws: draws, SkipVerdict: true, Checkpoint: checkpoint}
		res, err := mh.Sample(t.Context(), mh.With(mustNew(t, bumps()), info), cfg)
		if err != nil {
			t.Fatal(err)
		}
		return res.Draws.Chain(0).LogProb
	}
	path := filepath.Join(t.TempDir(), "run.ckpt")
	run(30, path)
	if got, want := run(100, path), run(100, ""); !reflect.DeepEqual(got, want) {
		t.Error("the log densities differ")
	}
}

func TestBadModelsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(m *pointprocess.Model){
		"no Templates":                         func(m *pointprocess.Model) { m.Templates = nil },
		"a Source func":                        func(m *pointprocess.Model) { m.Source = nil },
		"over the limit":                       func(m *pointprocess.Model) { m.Sources = 1e6 },
		"template 1 has 2 Rates":               func(m *pointprocess.Model) { m.Templates[1].Rates = []float64{1, 2} },
		"template 1 has the rate NaN at event": func(m *pointprocess.Model) { m.Templates[1].Rates[3] = math.NaN() },
		"template 0 has Expected 0":            func(m *pointprocess.Model) { m.Templates[0].Expected = 0 },
		"a positive rate at event 0":           func(m *pointprocess.Model) { m.Templates = m.Templates[1:] },
	} {
		m := bumps()
		spoil(&m)
		if _, err := pointprocess.New(m); !errors.Is(err, pointprocess.ErrModel) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

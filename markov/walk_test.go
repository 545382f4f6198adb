package markov_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/markov"
)

// scattered has the given number of moves from each state, in proportion 1:2:3...
func scattered(n, moves int) *markov.Matrix {
	rng := rand.New(rand.NewPCG(3, 4))
	var entries []markov.Entry
	for i := range n {
		for k := range moves {
			to := rng.IntN(n)
			if k == 0 {
				to = (i + 1) % n
			}
			entries = append(entries, markov.Entry{From: i, To: to, P: float64(2*(k+1)) / float64(moves*(moves+1))})
		}
	}
	return must(markov.NewSparse(n, entries))
}

// walkers covers each kind of table, and walks that merge and that never do.
func walkers() map[string]*markov.Matrix {
	return map[string]*markov.Matrix{
		"atom": atom(), "small": scattered(30, 9), "middling": scattered(200, 20),
		"large": scattered(2100, 2), "ring": must(markov.RandomWalk(200, 0.7, markov.Wrap)),
	}
}

func TestPathIsWhatStepGives(t *testing.T) {
	for name, m := range walkers() {
		w := must(m.Walk(1, rand.NewPCG(1, 2)))
		path := must(markov.Path(t.Context(), w, 400_000))
		if w.State() != path[len(path)-1] {
			t.Errorf("%s: the walk is not at the end of its path", name)
		}
		stepped := struct{ markov.Chain[int] }{must(m.Walk(1, rand.NewPCG(1, 2)))}
		if !slices.Equal(path, must(markov.Path(t.Context(), stepped, 400_000))) {
			t.Errorf("%s: Path and Step differ", name)
		}
		if allocs := testing.AllocsPerRun(3, func() { w.Fill(path[:20_000]); _ = w.Step() }); allocs > 0 {
			t.Errorf("%s: %g allocations", name, allocs)
		}
	}
}

// pValue is that of Pearson's test that a path follows m.
func pValue(m *markov.Matrix, path []int) float64 {
	seen := must(markov.FromSequences(m.Len(), [][]int{path}, markov.EstimateOptions{NeverLeft: markov.MakeAbsorbing}))
	visits := make([]float64, m.Len())
	for t, i := range path[:len(path)-1] {
		if visits[i]++; m.At(i, path[t+1]) == 0 {
			return 0
		}
	}
	chi2, freedom := 0.0, 0.0
	last := -1
	m.DoNonZero(func(i, j int, p float64) {
		if visits[i] < 100 {
			return
		}
		chi2 += math.Pow(seen.Count(i, j)-p*visits[i], 2) / (p * visits[i])
		if i == last {
			freedom++
		}
		last = i
	})
	return distuv.ChiSquared{K: freedom}.Survival(chi2)
}

func TestWalkFollowsTheMatrix(t *testing.T) {
	for name, m := range walkers() {
		if p := pValue(m, must(markov.Path(t.Context(), must(m.Walk(0, rand.NewPCG(5, 6))), 1e6))); p < 1e-4 {
			t.Errorf("%s: p = %g", name, p)
		}
	}
	biased := chainOf(0.895, 0, 0.105, 0.002, 0.998, 0, 0.2, 0.01, 0.79)
	if p := pValue(atom(), must(markov.Path(t.Context(), must(biased.Walk(0, rand.NewPCG(5, 6))), 1e6))); p > 1e-4 {
		t.Errorf("a biased walk passes with p = %g", p)
	}
}

func TestPaths(t *testing.T) {
	m := scattered(30, 9)
	start := func(k int, src rand.Source) (markov.Chain[int], error) { return m.Walk(k/2, src) }
	cfg := markov.PathsOptions{Paths: 9, Steps: 100, Seed: 1, Workers: 1}
	one := must(markov.Paths(t.Context(), start, cfg))
	cfg.Workers = 4
	if !reflect.DeepEqual(one, must(markov.Paths(t.Context(), start, cfg))) {
		t.Error("the paths depend on the workers")
	}
	cfg.Seed = 2
	if other := must(markov.Paths(t.Context(), start, cfg)); slices.Equal(one[0], one[1]) || slices.Equal(one[0], other[0]) || one[8][0] != 4 {
		t.Error("the paths repeat, or start in the wrong place")
	}
}

func TestPathsSurviveBadChains(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		step func(*int) error
		kind error
		word string
	}{
		{func(*int) error { return broken }, broken, "step 1"},
		{func(*int) error { panic("oops") }, markov.ErrPanic, "oops"},
		{func(*int) error { runtime.Goexit(); return nil }, markov.ErrPanic, "t.Fatal"},
		{func(*int) error { cancel(); return nil }, context.Canceled, ""},
	} {
		start := func(int, rand.Source) (markov.Chain[int], error) { return &inPlace[int]{step: c.step}, nil }
		checkError(t, errOf(markov.Paths(ctx, start, markov.PathsOptions{Paths: 3, Steps: 5})), c.kind, c.word)
	}
}

func TestOccupationAndDwellTimes(t *testing.T) {
	paths := [][]string{{"a", "a", "b", "a", "a", "a", "c"}, {"c", "b", "b"}, {}}
	if got, want := markov.Occupation(paths...), (map[string]float64{"a": 0.5, "b": 0.3, "c": 0.2}); !reflect.DeepEqual(got, want) {
		t.Errorf("occupation %v, want %v", got, want)
	}
	if got, want := markov.DwellTimes(paths...), (map[string][]int{"a": {2, 3}, "b": {1}, "c": {1}}); !reflect.DeepEqual(got, want) {
		t.Errorf("dwell times %v, want %v", got, want)
	}
}

func TestSimulatedLawHasHonestErrors(t *testing.T) {
	const seeds = 40
	var squares, biased float64
	for seed := range uint64(seeds) {
		law := must(atom().StationaryLaws(t.Context(), markov.StationaryOptions{Method: markov.Simulated, Steps: 1e6, Seed: seed}))[0]
		squares += math.Pow((law.P[1]-50.0/81)/law.StdErr[1], 2)
		biased += math.Pow((law.P[1]-51.5/81)/law.StdErr[1], 2)
	}
	if rms := math.Sqrt(squares / seeds); rms < 0.7 || rms > 1.3 || math.Sqrt(biased/seeds) < 1.3 {
		t.Errorf("the errors are %g times those claimed, and %g times for a wrong law", rms, math.Sqrt(biased/seeds))
	}
	stuck := must(markov.New(mat.NewDense(2, 2, []float64{1, 1e-14, 2e-14, 1})))
	checkError(t, errOf(stuck.StationaryLaws(t.Context(), markov.StationaryOptions{Method: markov.Simulated, Steps: 1e4})), markov.ErrNotConverged, "disagree")
}

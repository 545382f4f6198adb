package solve

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// shapes give a state's neighbour in graphs that exercise each part of the ordering.
var shapes = []func(rng *rand.Rand, i, n int) int{
	func(rng *rand.Rand, _, n int) int { return rng.IntN(n) },
	func(rng *rand.Rand, i, n int) int { return max(0, min(n-1, i+rng.IntN(7)-3)) },
	func(rng *rand.Rand, i, n int) int { return (i + []int{1, n - 1, 20, 20*n - 20}[rng.IntN(4)]) % n },
	func(rng *rand.Rand, i, n int) int { return rng.IntN(2) * (n / 2) },
	func(_ *rand.Rand, i, _ int) int { return i / 2 },
}

// circulation returns an irreducible chain made of cycles of flow, and its
// stationary weights, which are known by construction and span some decades.
func circulation(rng *rand.Rand, n, shape int, decades float64) (*sparse.Matrix, []float64) {
	type flow struct {
		from, to int
		size     float64
	}
	var flows []flow
	weights := make([]float64, n)
	cycle := func(states ...int) {
		size := math.Pow(10, -decades*rng.Float64())
		for k, i := range states {
			flows = append(flows, flow{i, states[(k+1)%len(states)], size})
			weights[i] += size
		}
	}
	for i := range n {
		cycle(i, max(i-1, 0))
		j := shapes[shape](rng, i, n)
		cycle(i, j, shapes[shape](rng, j, n))
	}
	return sparse.Collect(n, func(add func(int, int, float64)) {
		for _, f := range flows {
			add(f.from, f.to, f.size/weights[f.from])
		}
	}), weights
}

func drawChain(t *rapid.T, decades float64) (*sparse.Matrix, []float64, *rand.Rand) {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	a, weights := circulation(rng, 2+rng.IntN(300), rapid.IntRange(0, len(shapes)-1).Draw(t, "shape"), decades)
	return a, weights, rng
}

func worstError(got, want []float64) (worst float64) {
	for i, w := range want {
		if got[i] != w {
			worst = max(worst, math.Abs(got[i]/w-1))
		}
	}
	return worst
}

func lawError(got []wide.Float, want []float64) float64 {
	return worstError(wide.Ratios(got, got[0].Div(wide.From(want[0]))), want)
}

func TestEliminationFindsKnownLaws(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		a, want, rng := drawChain(t, rapid.SampledFrom([]float64{1, 30, 295}).Draw(t, "decades"))
		p, err := newPlan(t.Context(), a, 0, rng.IntN(2)*keptCells)
		if err != nil {
			t.Fatal(err)
		}
		got, err := p.stationary(t.Context())
		if err != nil || !(lawError(got, want) < 1e-12) {
			t.Fatalf("relative error %g, %v", lawError(got, want), err)
		}
	})
}

func TestIterationIsRightOrFails(t *testing.T) {
	answered, refused := 0, 0
	proptest.Check(t, func(t *rapid.T) {
		a, want, rng := drawChain(t, rapid.SampledFrom([]float64{1, 5, 20, 100}).Draw(t, "decades"))
		got, err := iterateLaw(t.Context(), a, []effort{trialEffort, longerEffort, {sweeps: 2000, patience: 128, hold: 0.125}}[rng.IntN(3)])
		if errors.Is(err, ErrSlow) {
			refused++
		} else if answered++; err != nil || !(lawError(got, want) < 1e-10) {
			t.Fatalf("relative error %g, %v", lawError(got, want), err)
		}
	})
	if answered == 0 || refused == 0 {
		t.Errorf("%d answered and %d refused; the test needs both", answered, refused)
	}
}

// leaky lets a chain leave from a few states, and rewards it in a few and in all.
func leaky(a *sparse.Matrix, rng *rand.Rand, leak float64) System {
	n := a.Len()
	s := System{a, make([]float64, n), make([]float64, 2*n)}
	for i := range n {
		s.Rewards[2*i] = 1
	}
	for range 3 {
		s.Exit[rng.IntN(n)], s.Rewards[2*rng.IntN(n)+1] = leak, rng.Float64()
	}
	return s
}

func TestRewardsAgainstLU(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		a, _, rng := drawChain(t, 1)
		s, n := leaky(a, rng, 0.5), a.Len()
		system := mat.NewDense(n, n, nil)
		a.Each(func(i, j int, p float64) { system.Set(i, j, -p) })
		for i := range n {
			system.Set(i, i, a.Leaving(i)+s.Exit[i])
		}
		var want mat.Dense
		if err := want.Solve(system, mat.NewDense(n, 2, s.Rewards)); err != nil {
			t.Fatal(err)
		}
		p, err := newPlan(t.Context(), a, 4, rng.IntN(2)*keptCells)
		if err != nil {
			t.Fatal(err)
		}
		got, err := p.accumulate(t.Context(), s)
		if worst := worstError(got, want.RawMatrix().Data); err != nil || !(worst < 1e-9) {
			t.Fatalf("relative error %g, %v", worst, err)
		}
	})
}

func TestIteratedRewardsAreRightOrFail(t *testing.T) {
	answered := 0
	proptest.Check(t, func(t *rapid.T) {
		a, _, rng := drawChain(t, rapid.SampledFrom([]float64{1, 10}).Draw(t, "decades"))
		s := leaky(a, rng, rapid.SampledFrom([]float64{0.5, 1e-30}).Draw(t, "leak"))
		got, err := iterateRewards(t.Context(), s, effort{sweeps: 1000, patience: 128, hold: 0.125})
		if errors.Is(err, ErrSlow) {
			return
		}
		answered++
		want, err := AccumulateExactly(t.Context(), s)
		if worst := worstError(got, want); err != nil || !(worst < 1e-10) {
			t.Fatalf("relative error %g, %v", worst, err)
		}
	})
	if answered == 0 {
		t.Error("none was answered")
	}
}

func TestDenseIsTheSameOnAnyCores(t *testing.T) {
	const n = 2*panel + 77
	rng := rand.New(rand.NewPCG(1, 2))
	// A sum of permutations has a uniform flow, so the weights are the rows' scales.
	want, perms, sizes := make([]float64, n), [][]int{}, []float64{}
	for i := range want {
		want[i] = n * (1 + rng.Float64())
		perms, sizes = append(perms, rng.Perm(n)), append(sizes, rng.Float64())
	}
	a := sparse.Collect(n, func(add func(int, int, float64)) {
		for k, perm := range perms {
			for i, j := range perm {
				add(i, j, sizes[k]/want[i])
			}
		}
	})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, err := Eliminate(t.Context(), a)
	if err != nil || !(lawError(one, want) < 1e-13) {
		t.Fatalf("relative error %g, %v", lawError(one, want), err)
	}
	runtime.GOMAXPROCS(3)
	if three, _ := Eliminate(t.Context(), a); !slices.Equal(one, three) {
		t.Error("the law depends on the number of cores")
	}
}

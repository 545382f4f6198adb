package markov_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/markov"
)

// anyChain is small and often reducible or periodic.
func anyChain(t *rapid.T) *markov.Matrix {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	n := 1 + rng.IntN(10)
	counts := mat.NewDense(n, n, nil)
	for i := range n {
		for range 1 + rng.IntN(2) + rng.IntN(5)/4 {
			counts.Set(i, rng.IntN(n), 0.2+rng.Float64())
		}
	}
	return must(markov.FromCounts(counts, markov.EstimateOptions{})).Matrix
}

func gcd(a, b int) int {
	if a == 0 {
		return b
	}
	return gcd(b%a, a)
}

func TestStructureAgainstMatrixPowers(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		m := anyChain(t)
		n := m.Len()
		reach, periods := make([][]int, n), make([]int, n)
		for steps := range 3*n + 1 {
			var power mat.Dense
			power.Pow(m, steps)
			for i := range n {
				for j := range n {
					if power.At(i, j) > 0 && !slices.Contains(reach[i], j) {
						reach[i] = append(reach[i], j)
					}
				}
				if power.At(i, i) > 0 {
					periods[i] = gcd(periods[i], steps)
				}
			}
		}
		for i := range n {
			slices.Sort(reach[i])
			if got := must(m.Accessible(i)); !slices.Equal(got, reach[i]) {
				t.Fatalf("state %d reaches %v, want %v", i, got, reach[i])
			}
			states := slices.DeleteFunc(slices.Clone(reach[i]), func(j int) bool { return !slices.Contains(reach[j], i) })
			want := markov.Class{States: states, Recurrent: len(states) == len(reach[i]), Period: periods[i]}
			if got := must(m.ClassOf(i)); !reflect.DeepEqual(got, want) {
				t.Fatalf("state %d is in %v, want %v", i, got, want)
			}
			if slices.Contains(m.Recurrent(), i) != want.Recurrent || slices.Contains(m.Transient(), i) == want.Recurrent ||
				slices.Contains(m.Absorbing(), i) != (len(reach[i]) == 1) {
				t.Fatalf("state %d of %v is in the wrong lists", i, want)
			}
			checkCyclic(t, m, i, want)
		}
	})
}

func checkCyclic(t *rapid.T, m *markov.Matrix, state int, class markov.Class) {
	sets := must(m.CyclicClasses(state))
	if len(sets) != class.Period || len(sets) > 0 && !slices.Contains(sets[0], state) {
		t.Fatalf("cyclic classes %v from state %d of %v", sets, state, class)
	}
	for k, set := range sets {
		m.DoNonZero(func(i, j int, _ float64) {
			if slices.Contains(set, i) && slices.Contains(class.States, j) && !slices.Contains(sets[(k+1)%len(sets)], j) {
				t.Fatalf("the step from %d to %d breaks the cycle %v", i, j, sets)
			}
		})
	}
}

func TestErgodic(t *testing.T) {
	for name, c := range map[string]struct {
		m                      *markov.Matrix
		irreducible, aperiodic bool
	}{
		"one state":       {chainOf(1), true, true},
		"atom":            {atom(), true, true},
		"urn":             {must(markov.Ehrenfest(49)), true, false},
		"ruin":            {must(markov.RandomWalk(5, 0.5, markov.Absorb)), false, true},
		"bounce":          {must(markov.RandomWalk(5, 0.3, markov.Bounce)), true, false},
		"odd ring":        {must(markov.RandomWalk(5, 0.3, markov.Wrap)), true, true},
		"even ring":       {must(markov.RandomWalk(6, 0.3, markov.Wrap)), true, false},
		"very rare steps": {chainOf(1, 1e-300, 1e-320, 1), true, true},
	} {
		if c.m.IsIrreducible() != c.irreducible || c.m.IsAperiodic() != c.aperiodic || c.m.IsErgodic() != (c.irreducible && c.aperiodic) {
			t.Errorf("%s: irreducible %t, aperiodic %t", name, c.m.IsIrreducible(), c.m.IsAperiodic())
		}
	}
}

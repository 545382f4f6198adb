package markov_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/markov"
)

func largeSize() int {
	if testing.Short() {
		return 20_000
	}
	return 1_000_000
}

func TestLongChains(t *testing.T) {
	n := largeSize()
	up, down := 0.4, 0.40001
	queue := must(markov.BirthDeath(slices.Repeat([]float64{up}, n-1), slices.Repeat([]float64{down}, n-1)))
	want := make([]float64, n)
	for i := range want {
		want[i] = math.Exp(-float64(i) * math.Log1p((down-up)/up))
	}
	floats.Scale(1/floats.SumCompensated(want), want)
	checkClose(t, "law", must(queue.Stationary()), want, 1e-10)
	checkClose(t, "solved law", must(queue.StationaryLaws(t.Context(), markov.StationaryOptions{Method: markov.Solved}))[0].P, want, 1e-10)

	ruin := must(markov.RandomWalk(n+1, 0.5, markov.Absorb))
	mean, variance, err := ruin.AbsorptionTime(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range []int{1, n / 3, n / 2} {
		a, b := float64(k), float64(n-k)
		checkClose(t, "ruin", []float64{mean[k], variance[k]}, []float64{a * b, a * b * (a*a + b*b - 2) / 3}, 1e-10)
	}

	if classes := must(markov.RandomWalk(n, 1, markov.Wrap)).Classes(); len(classes) != 1 || classes[0].Period != n {
		t.Errorf("a cycle has %d classes, the first of period %d", len(classes), classes[0].Period)
	}
}

// A tandem queue is not reversible, but its law is a product, here over more
// decades than a float64 spans.
func TestTandemQueue(t *testing.T) {
	const customers = 150
	rates := [3]float64{0.001, 0.3, 0.699}
	index := func(a, b int) int { return a*(2*customers+3-a)/2 + b }
	var entries []markov.Entry
	var want []float64
	for a := 0; a <= customers; a++ {
		for b := 0; a+b <= customers; b++ {
			for station, to := range [3][2]int{{a + 1, b}, {a - 1, b + 1}, {a, b - 1}} {
				if min(to[0], to[1]) < 0 || to[0]+to[1] > customers {
					to = [2]int{a, b}
				}
				entries = append(entries, markov.Entry{From: index(a, b), To: index(to[0], to[1]), P: rates[station]})
			}
			want = append(want, math.Pow(rates[0]/rates[1], float64(a))*math.Pow(rates[0]/rates[2], float64(b)))
		}
	}
	floats.Scale(1/floats.Sum(want), want)
	got := must(must(markov.NewSparse(len(want), entries)).Stationary())
	for i := range got { // the closed form is itself inexact near underflow
		if want[i] < 1e-300 && got[i] < 1e-300 {
			got[i] = want[i]
		}
	}
	checkClose(t, "law", got, want, exact)
}

// clusters returns well-mixed parts in a ring, each leaking into the next, and
// the law: it is uniform within a part, since its moves are permutations.
func clusters(size int, leaks ...float64) (*markov.Matrix, []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	var entries []markov.Entry
	var law []float64
	for part, leak := range leaks {
		for _, move := range []struct {
			part int
			p    float64
		}{{part, 0.4}, {part, 0.3}, {part, 0.2}, {part, 0.1 - leak}, {(part + 1) % len(leaks), leak}} {
			for i, j := range rng.Perm(size) {
				entries = append(entries, markov.Entry{From: part*size + i, To: move.part*size + j, P: move.p})
			}
		}
		law = append(law, slices.Repeat([]float64{1 / leak}, size)...)
	}
	floats.Scale(1/floats.SumCompensated(law), law)
	return must(markov.NewSparse(len(law), entries)), law
}

func TestWeaklyCoupledParts(t *testing.T) {
	for _, leak := range []float64{1e-2, 1e-5, 1e-9, 1e-15, 1e-100} {
		for _, size := range []int{400, largeSize() / 100} {
			m, want := clusters(size, leak, 2*leak, 5*leak)
			checkClose(t, "law", must(m.Stationary()), want, 1e-10)
		}
	}
}

// A Metropolis chain on a hypercube is too large to eliminate and too slow to iterate.
func TestSpinsInADoubleWell(t *testing.T) {
	const spins = 14
	flips := func(stay float64) *markov.Matrix {
		var entries []markov.Entry
		for i := range 1 << spins {
			entries = append(entries, markov.Entry{From: i, To: i, P: stay})
			for s := range spins {
				entries = append(entries, markov.Entry{From: i, To: i ^ 1<<s, P: (1 - stay) / spins})
			}
		}
		return must(markov.NewSparse(1<<spins, entries))
	}
	want := make([]float64, 1<<spins)
	for i := range want {
		moment := float64(2*bits.OnesCount(uint(i)) - spins)
		want[i] = math.Exp(moment*moment/4 + moment/10)
	}
	cold := must(markov.Metropolis(want, flips(0)))
	floats.Scale(1/floats.Sum(want), want)
	checkClose(t, "law", must(cold.Stationary()), want, exact)
	checkError(t, errOf(cold.SpectralGap(t.Context())), markov.ErrNotConverged)
	checkValue(t, "gap", must(flips(0.5).SpectralGap(t.Context())), 1.0/spins, 1e-9)
	checkValue(t, "gap near period 2", must(flips(0.001).SpectralGap(t.Context())), 0.002, 1e-9)
}

func TestGapOfALongWalk(t *testing.T) {
	const n = markov.MaxDenseStates + 1
	if testing.Short() {
		t.Skip("takes thousands of iterations")
	}
	checkValue(t, "gap", must(must(markov.RandomWalk(n, 0.4, markov.Hold)).SpectralGap(t.Context())), 1-math.Sqrt(0.96)*math.Cos(math.Pi/n), 1e-6)
}

// By Kac's formula, a state's mean return time is the reciprocal of its probability.
func TestPassageOnALargeRandomGraph(t *testing.T) {
	m := scattered(largeSize()/20, 6)
	times, back := must(m.MeanPassageTimes(t.Context(), 7)), 1.0
	for j, time := range times {
		back += m.At(7, j) * time
	}
	checkValue(t, "return time", back, 1/must(m.Stationary())[7], 1e-10)
}

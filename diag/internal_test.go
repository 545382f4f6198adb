package diag

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSorterAgreesWithSlices(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var s sorter
	for name, draw := range map[string]func() float64{
		"normal":      rng.NormFloat64,
		"few values":  func() float64 { return float64(rng.IntN(3)) },
		"every scale": func() float64 { return math.Ldexp(rng.NormFloat64(), rng.IntN(2090)-1070) },
		"clusters":    func() float64 { return float64(rng.IntN(3)) + 1e-13*rng.Float64() },
		"subnormal":   func() float64 { return float64(rng.IntN(2000)-1000) * math.SmallestNonzeroFloat64 },
		"infinite":    func() float64 { return rng.NormFloat64() / float64(rng.IntN(9)) },
	} {
		for _, n := range []int{1, 2, 24, 25, 333, 5000, 140_000} {
			x := make([]float64, n)
			for i := range x {
				x[i] = draw()
			}
			lo, hi := extent(x)
			var got []float64
			for _, item := range s.order(x, lo, hi) {
				got = append(got, x[uint32(item)])
			}
			if slices.Sort(x); !slices.Equal(got, x) {
				t.Errorf("%s: %d values are out of order", name, n)
			}
		}
	}
}

func TestScoreTableIsExact(t *testing.T) {
	for _, n := range []int{0, 1, 63, 64, 65, 100, 3200, 3217, 200_000} {
		table := make([]float64, 2*n+1)
		fillScores(table)
		for j := range n + 1 {
			if want := normalScore(float64(j), float64(n)); math.Abs(table[j]-want) > 1e-12 || math.Abs(table[2*n-j]+want) > 1e-12 {
				t.Fatalf("score %d of %d = %v, want %v", j, n, table[j], want)
			}
		}
	}
}

// Dot products, the FFT and counts of bits must all give the plain sums.
func TestLagSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	spans := []span{{0, 5000}, {5001, 5065}, {5065, 6500}, {6500, 6501}}
	x, level := make([]float64, 6501), make([]int32, 6501)
	for i := range x {
		level[i] = rng.Int32N(5)
		x[i] = float64(count(level[i] < 2))
	}
	centreSpans(nil, x, nil, spans)
	var sums lagSums
	var bits indicator
	sums.reset(x, spans)
	bits.set(level, 2, spans)
	for lag := 1; lag < 5010; lag++ {
		want := 0.0
		for _, s := range spans {
			if lag < s.len() {
				want += floats.Dot(x[s.lo:s.hi-lag], x[s.lo+lag:s.hi])
			}
		}
		if a, b := sums.at(lag), bits.next(lag); math.Abs(a-want) > 1e-9 || math.Abs(b-want) > 1e-9 {
			t.Fatalf("lag %d: %v and by bits %v, want %v", lag, a, b, want)
		}
	}
}

package markov

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// weighted returns the chain whose steps have the given weights.
func weighted(t *testing.T, n int, steps func(i int, add func(j int, weight float64))) *Matrix {
	t.Helper()
	counts := mat.NewDense(n, n, nil)
	for i := range n {
		steps(i, func(j int, weight float64) { counts.Set(i, (j+n)%n, counts.At(i, (j+n)%n)+weight) })
	}
	e, err := FromCounts(counts, EstimateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return e.Matrix
}

// The outermost eigenvalues must be found without falling back on all of them.
func TestOuterGapAgreesWithAllEigenvalues(t *testing.T) {
	const n = 150
	var rng *rand.Rand
	type adder = func(int, float64)
	within := func(part int, add adder) { // one of three
		for range 6 {
			add(part*n/3+rng.IntN(n/3), 1+rng.Float64())
		}
	}
	for name, steps := range map[string]func(int, adder){
		"dense": func(_ int, add adder) {
			for j := range n {
				add(j, rng.Float64())
			}
		},
		"sparse":        func(i int, add adder) { add(i+1, 1); add(rng.IntN(n), 2) },
		"drifting ring": func(i int, add adder) { add(i+1, 5+rng.Float64()); add(i, 1) },
		"queue":         func(i int, add adder) { add(min(i+1, n-1), 3); add(max(i-2, 0), 1); add(i, 1) },
		"line":          func(i int, add adder) { add(min(i+1, n-1), 1+rng.Float64()); add(max(i-1, 0), 1+rng.Float64()) },
		"wells":         func(i int, add adder) { within(3*i/n, add); add(i+1, 1e-30) },
		"near period 3": func(i int, add adder) { within((3*i/n+1)%3, add); add(i+n/3, 1); add(i+1, 1e-18) },
		"near period 2": func(i int, add adder) { add(i+1, 1); add(i-1, 1); add(i, 1e-20) },
		"reversible wells": func(i int, add adder) {
			slope := math.Copysign(1, float64(2*i-n))
			add(min(i+1, n-1), 3+slope)
			add(max(i-1, 0), 3-slope)
		},
		"transient": func(i int, add adder) {
			if add(n-1, 1e-12*rng.Float64()); i < n-1 {
				add((i+1)%(n-1), 1)
				add(rng.IntN(n-1), 1)
			}
		},
	} {
		rng = rand.New(rand.NewPCG(3, 4))
		m := weighted(t, n, steps)
		s, err := m.scaled(t.Context())
		if err != nil {
			t.Fatal(name, err)
		}
		got, err := m.outerGap(t.Context(), s)
		want, fullErr := m.fullGap(t.Context(), s)
		if err := errors.Join(err, fullErr); err != nil || !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("%s: gap %.15g, want %.15g; error %v", name, got, want, err)
		}
	}
}

// The eigenvalues of a ring are the Fourier transform of its steps.
func TestGapOfALargeRing(t *testing.T) {
	const n = 600
	for _, steps := range []map[int]float64{{0: 0.3, 1: 0.7}, {1: 0.5, 38: 0.2, -171: 0.3}, {1: 0.45, -1: 0.549, 2: 0.001}} {
		want := 1.0
		for k := 1; k < n; k++ {
			var value complex128
			for length, p := range steps {
				value += cmplx.Rect(p, 2*math.Pi*float64(k*length%n)/n)
			}
			want = min(want, 1-cmplx.Abs(value))
		}
		got, err := weighted(t, n, func(i int, add func(int, float64)) {
			for length, p := range steps {
				add(i+length, p)
			}
		}).SpectralGap(t.Context())
		if err != nil || !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("steps %v: gap %.15g, want %.15g; error %v", steps, got, want, err)
		}
	}
}

// lateContext is cancelled once it has been asked a number of times.
type lateContext struct {
	context.Context
	left int
}

func (c *lateContext) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestGapIsCancelledMidway(t *testing.T) {
	m := weighted(t, 1000, func(i int, add func(int, float64)) { add(i, 1); add(i+1, 2) })
	if _, err := m.SpectralGap(&lateContext{t.Context(), 500}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want a cancellation", err)
	}
}

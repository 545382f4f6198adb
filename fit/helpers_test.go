package fit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/fit"
)

var inf = math.Inf(1)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func mapped(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

func generate(n int, f func() float64) []float64 {
	return mapped(make([]float64, n), func(float64) float64 { return f() })
}

func constant(_ float64, p []float64) float64 { return p[0] }
func line(x float64, p []float64) float64     { return p[0] + p[1]*x }
func decay(t float64, p []float64) float64    { return p[1]/p[0]*math.Exp(-t/p[0]) + p[2] }

// A reporter is a *testing.T or a *rapid.T.
type reporter interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func near(t reporter, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.10g, want %.10g within %.2g", what, got, want, tolerance)
	}
}

// must returns value, and ends the test with a panic if there is an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitted(t *testing.T, m *fit.Model, opt fit.Options) *fit.Result {
	t.Helper()
	best, err := m.Fit(t.Context(), opt)
	if err != nil {
		t.Fatalf("%v\n%v", err, best)
	}
	return best
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

package markov_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"
)

// reporter is a *testing.T or a *rapid.T.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func square(values ...float64) *mat.Dense {
	n := int(math.Sqrt(float64(len(values))))
	return mat.NewDense(n, n, values)
}

func chainOf(values ...float64) *markov.Matrix { return must(markov.New(square(values...))) }

func atom() *markov.Matrix { return chainOf(0.9, 0, 0.1, 0.002, 0.998, 0, 0.2, 0.01, 0.79) }

// checkClose compares component by component: relatively, but absolutely for
// values near underflow. An exact zero must be met exactly.
func checkClose(t reporter, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		limit := tolerance * w
		if w > 0 && w < 1e-300 {
			limit = tolerance * 1e-300
		}
		if got[i] != w && (math.IsInf(w, 0) || !(math.Abs(got[i]-w) <= limit)) {
			t.Fatalf("%s[%d] = %.17g, want %.17g", what, i, got[i], w)
		}
	}
}

func checkValue(t reporter, what string, got, want, tolerance float64) {
	t.Helper()
	checkClose(t, what, []float64{got}, []float64{want}, tolerance)
}

func checkError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.HasPrefix(err.Error(), "markov: ") {
		t.Errorf("error %v, want %v", err, kind)
		return
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("error %q lacks %q", err, w)
		}
	}
}

// spread returns a class's law over all n states.
func spread(law markov.Law, n int) []float64 {
	p := make([]float64, n)
	for k, i := range law.States {
		p[i] = law.P[k]
	}
	return p
}

package diag_test

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ergodic/ergodic/diag"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}

func newRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// chainsOf wraps the chains of a single parameter.
func chainsOf(values ...[]float64) []diag.Chain {
	chains := make([]diag.Chain, len(values))
	for k, x := range values {
		chains[k].Values = [][]float64{x}
	}
	return chains
}

// drawsOf returns the chains of a single parameter x.
func drawsOf(values ...[]float64) *diag.Draws {
	return must(diag.New(diag.Named("x"), chainsOf(values...)...))
}

// generate returns n values of f.
func generate[T any](n int, f func(int) T) []T {
	x := make([]T, n)
	for t := range x {
		x[t] = f(t)
	}
	return x
}

// ar1 returns a stationary standard normal series with autocorrelation rho.
func ar1(rng *rand.Rand, n int, rho float64) []float64 {
	x := rng.NormFloat64()
	return generate(n, func(int) float64 {
		x = rho*x + math.Sqrt(1-rho*rho)*rng.NormFloat64()
		return x
	})
}

func ar1Chains(rng *rand.Rand, chains, n int, rho float64) [][]float64 {
	return generate(chains, func(int) []float64 { return ar1(rng, n, rho) })
}

func normalLogProb(x float64) float64 { return -x * x / 2 }

// metropolis returns a random walk from x with Gaussian steps.
func metropolis(rng *rand.Rand, logProb func(float64) float64, x, step float64, n int) []float64 {
	return generate(n, func(int) float64 {
		if y := x + step*rng.NormFloat64(); -rng.ExpFloat64() < logProb(y)-logProb(x) {
			x = y
		}
		return x
	})
}

// near fails unless got is within an absolute tolerance of want. NaN matches NaN.
func near(t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance && !math.IsInf(want, 0)) && !(math.IsNaN(got) && math.IsNaN(want)) {
		t.Errorf("%s = %.12g, want %.12g within %.3g", what, got, want, tolerance)
	}
}

// number is a value of expected.json, where null is NaN and infinities are strings.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	text := string(data)
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	} else if text == "null" {
		text = "NaN"
	}
	x, err := strconv.ParseFloat(text, 64)
	*n = number(x)
	return err
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path)), into); err != nil {
		t.Fatal(err)
	}
}

// readColumns returns the columns of a CSV file in testdata.
func readColumns(name string) [][]float64 {
	file := must(os.Open(filepath.Join("testdata", name)))
	defer file.Close()
	rows := must(csv.NewReader(file).ReadAll())
	return generate(len(rows[0]), func(j int) []float64 {
		return generate(len(rows), func(i int) float64 { return must(strconv.ParseFloat(rows[i][j], 64)) })
	})
}

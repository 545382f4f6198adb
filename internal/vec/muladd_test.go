package vec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
)

// wholeMatrix has small whole numbers, so that products are exact in any order.
func wholeMatrix(rng *rand.Rand, rows, cols int) blas64.General {
	g := blas64.General{Rows: rows, Cols: cols, Stride: cols + rng.IntN(4)}
	g.Data = make([]float64, rows*g.Stride+8)
	for i := range g.Data {
		g.Data[i] = float64(rng.IntN(19) - 9)
	}
	return g
}

func TestMulAdd(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size := func(most int) int { return 1 + rng.IntN([]int{17, most}[rng.IntN(2)]) }
		m, n, k := size(40), size(2*blockWidth+20), size(2*blockDepth+20)
		a, b, want := wholeMatrix(rng, m, k), wholeMatrix(rng, k, n), wholeMatrix(rng, m, n)
		got := slices.Clone(want.Data)
		blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, a, b, 1, want)
		MulAdd(got, want.Stride, a.Data, a.Stride, b.Data, b.Stride, m, n, k)
		if !slices.Equal(got, want.Data) {
			t.Fatalf("%d by %d by %d: the product or its margin differs from gonum's", m, n, k)
		}
	})
}

func TestPushPairs(t *testing.T) {
	x, sent := [][2]float64{{1, 2}, {3, 4}, {5, 6}}, make([][2]float64, 3)
	PushPairs(x, sent, []float64{2, 1, 0.5}, []int32{0, 2, 2, 3}, []int32{0, 2, 1}, []float64{7, 10, 2}, 0.25)
	if want := [][2]float64{{2, 4}, {3, 4}, {12.5, 23}}; !slices.Equal(sent, want) {
		t.Errorf("sent %v, want %v", sent, want)
	}
	if want := [][2]float64{{0.25, 0.5}, {25.75, 47}, {6.25, 11.5}}; !slices.Equal(x, want) {
		t.Errorf("left %v, want %v", x, want)
	}
}

func BenchmarkMulAdd(b *testing.B) {
	const n = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, z := wholeMatrix(rng, n, n), wholeMatrix(rng, n, n), wholeMatrix(rng, n, n)
	for b.Loop() {
		MulAdd(z.Data, z.Stride, x.Data, x.Stride, y.Data, y.Stride, n, n, n)
	}
}

package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

var (
	inf     = math.Inf(1)
	unusual = []float64{0, negativeZero, -1, 1, 5e-324, -5e-324, 1e-310, 0x1p-1022, math.MaxFloat64, -math.MaxFloat64, inf, -inf, math.NaN(), 710, -708.5, -740, -745.1, -745.2, -1e10}
)

func positives(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Exp(2 * rng.NormFloat64())
	}
	return x
}

func identical(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func near(got, want, tolerance float64) bool {
	return identical(got, want) || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

func ulps(got, want float64) float64 {
	if identical(got, want) {
		return 0
	}
	return math.Abs(got-want) / (math.Nextafter(math.Abs(want), inf) - math.Abs(want))
}

func choose(test bool, yes, no float64) float64 {
	if test {
		return yes
	}
	return no
}

// exactLog is math.Log, which on amd64 takes all subnormals for about 1e-308.
func exactLog(x float64) float64 {
	if x > 0 && x < 0x1p-1022 {
		fraction, exponent := math.Frexp(x)
		return math.Log(fraction) + float64(exponent)*math.Ln2
	}
	return math.Log(x)
}

var elementwise = map[string]struct {
	kernel func(dst, x, y, z []float64)
	want   func(x, y, z float64) float64
}{
	"Fill":       {func(d, _, _, _ []float64) { Fill(d, 3) }, func(_, _, _ float64) float64 { return 3 }},
	"AxpyTo":     {func(d, x, y, _ []float64) { AxpyTo(d, 3, x, y) }, func(x, y, _ float64) float64 { return 3*x + y }},
	"Axpy":       {func(d, x, y, _ []float64) { copy(d, x); Axpy(d, 0.5, y) }, func(x, y, _ float64) float64 { return x + y/2 }},
	"Scale":      {func(d, x, _, _ []float64) { Scale(d, 3, x) }, func(x, _, _ float64) float64 { return 3 * x }},
	"Affine":     {func(d, x, _, _ []float64) { Affine(d, 2, 3, x) }, func(x, _, _ float64) float64 { return 2 + 3*x }},
	"Affine2":    {func(d, x, y, _ []float64) { Affine2(d, 2, 3, 4, x, y) }, func(x, y, _ float64) float64 { return 2 + 3*x + 4*y }},
	"Affine3":    {func(d, x, y, z []float64) { Affine3(d, 2, 3, 4, 5, x, y, z) }, func(x, y, z float64) float64 { return 2 + 3*x + 4*y + 5*z }},
	"Mul":        {func(d, x, y, _ []float64) { Mul(d, x, y) }, func(x, y, _ float64) float64 { return x * y }},
	"MulAffine":  {func(d, x, y, _ []float64) { MulAffine(d, 2, 3, x, y) }, func(x, y, _ float64) float64 { return 2 + 3*(x*y) }},
	"MulAffine2": {func(d, x, y, z []float64) { MulAffine2(d, 2, 3, 4, x, y, z) }, func(x, y, z float64) float64 { return 2 + 3*(x*y) + 4*z }},
	"Div":        {func(d, x, y, _ []float64) { Div(d, y, x) }, func(x, y, _ float64) float64 { return y / x }},
	"Ratio":      {func(d, x, _, _ []float64) { Ratio(d, x, x) }, func(x, _, _ float64) float64 { return choose(x == 0, 0, x/x) }},
	"Sqrt":       {func(d, x, _, _ []float64) { Sqrt(d, x) }, func(x, _, _ float64) float64 { return math.Sqrt(x) }},
	"Abs":        {func(d, x, _, _ []float64) { Abs(d, x) }, func(x, _, _ float64) float64 { return math.Abs(x) }},
	"NegAbs":     {func(d, x, _, _ []float64) { NegAbs(d, x) }, func(x, _, _ float64) float64 { return choose(math.IsNaN(x), 0, -math.Abs(x)) }},
	"Max":        {func(d, x, y, _ []float64) { Max(d, x, y) }, func(x, y, _ float64) float64 { return max(x, y) }},
	"MaxSwapped": {func(d, x, y, _ []float64) { Max(d, y, x) }, func(x, y, _ float64) float64 { return max(x, y) }},
	"Where":      {Where, func(x, y, z float64) float64 { return choose(math.IsNaN(x), x, choose(x > 0, y, z)) }},
	"Exp":        {func(d, x, _, _ []float64) { ExpScaled(d, -0.25, x) }, func(x, _, _ float64) float64 { return math.Exp(-x / 4) }},
	"Log":        {func(d, x, _, _ []float64) { Log(d, x) }, func(x, _, _ float64) float64 { return exactLog(x) }},
	"Log1p":      {func(d, x, _, _ []float64) { Log1p(d, x) }, func(x, _, _ float64) float64 { return math.Log1p(x) }},
	"Sin":        {func(d, x, _, _ []float64) { Sin(d, x) }, func(x, _, _ float64) float64 { return math.Sin(x) }},
	"Cos":        {func(d, x, _, _ []float64) { Cos(d, x) }, func(x, _, _ float64) float64 { return math.Cos(x) }},
	"LogGamma":   {func(d, x, _, _ []float64) { LogGamma(d, x) }, func(x, _, _ float64) float64 { return LogGammaOf(x) }},
	"Digamma":    {func(d, x, _, _ []float64) { Digamma(d, x) }, func(x, _, _ float64) float64 { return DigammaOf(x) }},
}

// Every length, an unusual value in every position, a shifted copy and a dst
// that is an input must all give the plain formula and touch nothing else.
func TestElementwise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, c := range elementwise {
		for n := range 40 {
			for trial := range 60 {
				x, y, z := positives(rng, n), positives(rng, n), positives(rng, n)
				if trial > 0 && n > 0 {
					x[rng.IntN(n)] = unusual[trial%len(unusual)]
				}
				dst, shifted := make([]float64, n+4), append([]float64{0}, x...)[1:]
				c.kernel(dst[:n], x, y, z)
				c.kernel(shifted, shifted, y, z)
				for i := range n {
					if want := c.want(x[i], y[i], z[i]); !near(dst[i], want, 1e-13) || !identical(shifted[i], dst[i]) {
						t.Fatalf("%s(%v, %v, %v) at %d of %d = %v, in place %v, want %v", name, x[i], y[i], z[i], i, n, dst[i], shifted[i], want)
					}
				}
				if !slices.Equal(dst[n:], make([]float64, 4)) {
					t.Fatalf("%s writes past %d elements", name, n)
				}
			}
		}
	}
}

func TestWithinTwoUlp(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	anyBits := func() float64 { return math.Float64frombits(rng.Uint64()) }
	for _, c := range []struct {
		name   string
		kernel func(dst, x []float64)
		want   func(float64) float64
		draw   func() float64
	}{
		{"Exp", Exp, math.Exp, rng.NormFloat64},
		{"Exp", Exp, math.Exp, func() float64 { return 709 - 1460*rng.Float64() }},
		{"Exp", Exp, math.Exp, anyBits},
		{"Log", Log, exactLog, func() float64 { return 3 * rng.Float64() }},
		{"Log", Log, exactLog, func() float64 { return 1 + 1e-6*rng.NormFloat64() }},
		{"Log", Log, exactLog, func() float64 { return math.Abs(anyBits()) }},
		{"ExpOf", func(dst, x []float64) { Apply(dst, x, ExpOf) }, math.Exp, func() float64 { return 709 - 1460*rng.Float64() }},
		{"LogOf", func(dst, x []float64) { Apply(dst, x, LogOf) }, exactLog, func() float64 { return math.Exp(rng.NormFloat64()) }},
		{"Log1p", Log1p, math.Log1p, func() float64 { return rng.NormFloat64() * math.Exp(-40*rng.Float64()) }},
	} {
		x := slices.Clone(unusual)
		for range 200000 {
			x = append(x, c.draw())
		}
		got := make([]float64, len(x))
		c.kernel(got, x)
		for i, v := range x {
			if want := c.want(v); !(ulps(got[i], want) <= 2) {
				t.Fatalf("%s(%v) = %v, want %v", c.name, v, got[i], want)
			}
		}
	}
}

func TestExpNearOverflow(t *testing.T) {
	got := []float64{709.7}
	Exp(got, got)
	if want := math.Exp(354.85) * math.Exp(354.85); !near(got[0], want, 1e-14) || !near(ExpOf(709.7), want, 1e-14) {
		t.Errorf("exp(709.7) = %v and %v, want %v", got[0], ExpOf(709.7), want)
	}
}

func TestDigammaOf(t *testing.T) {
	const euler = 0.5772156649015328606
	if got := DigammaOf(0.5); !near(got, -euler-2*math.Ln2, 1e-15) {
		t.Errorf("digamma(1/2) = %v", got)
	}
	for _, x := range []float64{-2.3, 1e-3, 1, 7.5, 300} {
		if got, want := DigammaOf(x), mathext.Digamma(x); !near(got, want, 1e-9) {
			t.Errorf("digamma(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestReductions(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for trial := range 3000 {
		n := rng.IntN([]int{8, 50, 3000}[trial%3])
		x, w := positives(rng, n), positives(rng, n)
		if n > 0 && trial%2 == 0 {
			i := rng.IntN(n)
			x[i], w[i] = unusual[rng.IntN(len(unusual))], float64(rng.IntN(2))
		}
		var sum, dot, logs, logs1p, dotLog float64
		least := inf
		for i, v := range x {
			sum, dot, logs, logs1p = sum+v, dot+v*w[i], logs+exactLog(v), logs1p+math.Log1p(v)
			dotLog += choose(w[i] == 0, 0, w[i]*exactLog(v))
			least = choose(v < least, v, least)
		}
		for name, c := range map[string][2]float64{
			"Sum": {Sum(x), sum}, "Dot": {Dot(x, w), dot}, "Min": {Min(x), least},
			"SumLog": {SumLog(x), logs}, "SumLog1p": {SumLog1p(x), logs1p}, "DotLog": {DotLog(w, x), dotLog},
		} {
			if !near(c[0], c[1], 1e-11) {
				t.Fatalf("%s of %d elements = %v, want %v", name, n, c[0], c[1])
			}
		}
	}
}

func TestSumLogExtremes(t *testing.T) {
	x := make([]float64, 5000)
	for _, v := range []float64{math.Nextafter(2, 0), math.MaxFloat64, 0x1p-1022} {
		Fill(x, v)
		if got, want := SumLog(x), 5000*math.Log(v); !near(got, want, 1e-14) {
			t.Errorf("SumLog of %v = %v, want %v", v, got, want)
		}
	}
	Fill(x, 1e-20)
	if got := SumLog1p(x); !near(got*1e20, 5000, 1e-13) {
		t.Errorf("SumLog1p of tiny terms = %v, want 5e-17", got)
	}
}

func TestMatrixProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for rows := 1; rows < 22; rows++ {
		for cols := 1; cols < 70; cols++ {
			// NaN after each operand shows a read past its end.
			padded := func(n int) []float64 { return append(positives(rng, n), math.NaN(), math.NaN(), math.NaN())[:n] }
			a := mat.NewDense(rows, cols, padded(rows*cols))
			check := func(kernel func(dst, a, x []float64), m mat.Matrix) {
				r, c := m.Dims()
				x, got := padded(c), padded(r)
				var want mat.VecDense
				want.MulVec(m, mat.NewVecDense(c, x))
				kernel(got, a.RawMatrix().Data, x)
				if !mat.EqualApprox(mat.NewVecDense(r, got), &want, 1e-13) || !math.IsNaN(got[:r+1][r]) {
					t.Fatalf("%d by %d: got %v, want %v", r, c, got[:r+1], want.RawVector().Data)
				}
			}
			check(MatVec, a)
			check(MatTVec, a.T())
		}
	}
}

func TestIndexing(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		var index []int
		for len(index) < 80 {
			index = append(index, slices.Repeat([]int{rng.IntN(5)}, 1+rng.IntN(12))...)
		}
		lo, n := rng.IntN(20), rng.IntN(60) // a block may cut runs at both ends
		index, runs := index[lo:], Runs(index)[lo:]
		groups, x := positives(rng, 5), positives(rng, n+4)
		picked, sums := make([]float64, n+4), slices.Clone(groups)
		for i, g := range index[:n] {
			picked[i] = groups[g]
			sums[g] += x[i]
		}
		check := func(name string, start, want []float64, kernel func(dst []float64)) {
			got := slices.Clone(start)
			if kernel(got); !floats.EqualApprox(got, want, 1e-13) {
				t.Fatalf("%s with %v = %v, want %v", name, index[:n], got, want)
			}
		}
		check("Gather", make([]float64, n+4), picked, func(dst []float64) { Gather(dst[:n], groups, index) })
		check("GatherRuns", make([]float64, n+4), picked, func(dst []float64) { GatherRuns(dst[:n], groups, index, runs) })
		check("Scatter", groups, sums, func(dst []float64) { Scatter(dst, x[:n], index) })
		check("ScatterRuns", groups, sums, func(dst []float64) { ScatterRuns(dst, x[:n], index, runs) })
	}
}

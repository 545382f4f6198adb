package markov_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
	"github.com/ergodic/ergodic/markov"
)

// The solved quantities must be the sums of the distributions, which are found by stepping.
func TestMeansAgainstDistributions(t *testing.T) {
	const steps = 20000
	moments := func(pmf []float64) (total, mean, variance float64) {
		for t, p := range pmf {
			total, mean = total+p, mean+float64(t)*p
		}
		for t, p := range pmf {
			variance += p * (float64(t) - mean) * (float64(t) - mean)
		}
		return total, mean, variance
	}
	proptest.Check(t, func(t *rapid.T) {
		m, ctx := anyChain(t), t.Context()
		state := rapid.IntRange(0, m.Len()-1)
		from, targets := state.Draw(t, "from"), rapid.SliceOfN(state, 1, 3).Draw(t, "targets")

		total, mean, _ := moments(must(m.PassagePMF(ctx, from, steps, targets...)))
		hit := must(m.HittingProbabilities(ctx, targets...))[from]
		checkValue(t, "hitting probability", hit, total, 1e-9)
		if hit < 1 {
			mean = math.Inf(1)
		}
		checkValue(t, "passage time", must(m.MeanPassageTimes(ctx, targets...))[from], mean, 1e-9)
		checkClose(t, "passage matrix", mat.Col(nil, from, must(m.MeanPassageMatrix(ctx))), must(m.MeanPassageTimes(ctx, from)), exact)

		total, mean, _ = moments(must(m.ReturnPMF(ctx, from, steps)))
		back := must(m.ReturnProbability(ctx, from))
		checkValue(t, "return probability", back, total, 1e-9)
		checkValue(t, "visits", must(m.ExpectedVisits(ctx, from))[from], 1/(1-back), 1e-9)
		if back < 1 {
			mean = math.Inf(1)
		}
		checkValue(t, "return time", must(m.MeanReturnTimes(ctx))[from], mean, 1e-9)

		_, mean, variance := moments(must(m.AbsorptionPMF(ctx, from, steps)))
		means, variances, err := m.AbsorptionTime(ctx)
		if err != nil {
			t.Fatal(err)
		}
		checkClose(t, "absorption time", []float64{means[from], 1 + variances[from]}, []float64{mean, 1 + variance}, 1e-9)
	})
}

func TestLimitAndMixingAgainstPowers(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		m, ctx := anyChain(t), t.Context()
		limit, err := m.Limit(ctx)
		if !m.IsAperiodic() {
			if !errors.Is(err, markov.ErrPeriodic) {
				t.Fatalf("a periodic chain gave %v", err)
			}
			return
		}
		if !mat.EqualApprox(limit, must(m.Power(ctx, 1e15+1)), exact) {
			t.Fatalf("the limit %v is not a high power", mat.Formatted(limit))
		}
		if len(m.RecurrentClasses()) > 1 {
			return
		}
		epsilon := rapid.Float64Range(1e-3, 0.999).Draw(t, "epsilon")
		steps := must(m.MixingTime(ctx, epsilon))
		before, after := 0.0, 0.0
		for i := range m.Len() {
			d := must(m.Distance(ctx, must(m.PointMass(i)), []int{steps, max(0, steps-1)}))
			after, before = max(after, d[0]), max(before, d[1])
		}
		if after > epsilon+exact || steps > 0 && before <= epsilon {
			t.Fatalf("distances %g and %g around the mixing time %d", before, after, steps)
		}

		var eigen mat.Eigen
		if !eigen.Factorize(m, mat.EigenNone) {
			t.Fatal("no eigenvalues")
		}
		moduli := []float64{0}
		for _, v := range eigen.Values(nil) {
			moduli = append(moduli, cmplx.Abs(v))
		}
		slices.Sort(moduli)
		checkValue(t, "gap", must(m.SpectralGap(ctx)), 1-moduli[len(moduli)-2], 1e-4) // repeated roots are ill-conditioned
	})
}

func TestGapClosedForms(t *testing.T) {
	const e = 1e-14
	for name, c := range map[string]struct {
		m    *markov.Matrix
		want float64
	}{
		"sticky":          {chainOf(1, 1e-200, 2e-200, 1), 3e-200},
		"nearly period 2": {chainOf(e, 1-e, 1-2*e, 2*e), 3 * e},
		"nearly period 3": {chainOf(e, 1-e, 0, 0, e, 1-e, 1-e, 0, e), 1.5 * e},
		"slow leak":       {chainOf(0.5-e, 0.5, e, 0.5, 0.5-e, e, 0, 0, 1), e},
		"drift":           {must(markov.RandomWalk(300, 0.1, markov.Hold)), 1 - 0.6*math.Cos(math.Pi/300)},
		"ring":            {must(markov.RandomWalk(101, 0.5, markov.Wrap)), 2 * math.Pow(math.Sin(math.Pi/202), 2)},
		"no memory":       {chainOf(0.25, 0.75, 0.25, 0.75), 1},
		"periodic":        {chainOf(0, 1, 1, 0), 0},
		"two laws":        {chainOf(1, 0, 0, 1), 0},
	} {
		checkValue(t, name, must(c.m.SpectralGap(t.Context())), c.want, exact)
	}
}

func TestEvolveTwoStates(t *testing.T) {
	const a, b = 1e-13, 3e-13
	m := chainOf(1-a, a, b, 1-b)
	for _, times := range [][]int{{2, 0, 1, 2}, {1e13, 0, 7, 1e18}} { // stepped, then squared
		for k, law := range must(m.Evolve(t.Context(), []float64{1, 0}, times)) {
			moved := -a / (a + b) * math.Expm1(float64(times[k])*math.Log1p(-a-b))
			checkClose(t, "law", law, []float64{1 - moved, moved}, exact)
		}
	}
	checkClose(t, "power 0", must(m.Power(t.Context(), 0)).RawMatrix().Data, []float64{1, 0, 0, 1}, 0)
}

func TestVarianceOfANearlyCertainTime(t *testing.T) {
	const n, stay = 1000, 1e-10
	entries := []markov.Entry{{From: n, To: n, P: 1}}
	for i := range n {
		entries = append(entries, markov.Entry{From: i, To: i, P: stay}, markov.Entry{From: i, To: i + 1, P: 1 - stay})
	}
	_, variance, err := must(markov.NewSparse(n+1, entries)).AbsorptionTime(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checkValue(t, "variance", variance[0], n*stay/(1-stay)/(1-stay), exact)
}

func TestTimesNearOverflow(t *testing.T) {
	for leak, want := range map[float64][]float64{1e-100: {1e100, 1e200}, 1e-200: {1e200, math.Inf(1)}, 1e-320: {math.Inf(1), math.Inf(1)}} {
		mean, variance, err := chainOf(0.3, 0.7, leak, 0.2, 0.8, leak, 0, 0, 1).AbsorptionTime(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		checkClose(t, "mean and variance", []float64{mean[0], variance[0]}, want, exact)
	}
}

func TestMetropolisAndReversal(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		proposal := anyChain(t)
		n := proposal.Len()
		weights := rapid.SliceOfN(rapid.Float64Range(1e-100, 1e100), n, n).Draw(t, "weights")
		m := must(markov.Metropolis(weights, proposal))
		if err := m.CheckBalance(weights); err != nil || !m.IsReversible() {
			t.Fatalf("not reversible: %v", err)
		}
		proposal.DoNonZero(func(i, j int, q float64) {
			if i != j {
				checkValue(t, "step", m.At(i, j), min(q, weights[j]*proposal.At(j, i)/weights[i]), exact)
			}
		})
		for i := range n {
			checkValue(t, "row sum", floats.Sum(mat.Row(nil, i, m)), 1, exact)
		}
	})
	// The atom's law is (21, 50, 10)/81.
	reversed := mat.DenseCopyOf(must(atom().Reversed(t.Context())))
	checkClose(t, "reversed", reversed.RawMatrix().Data, []float64{0.9, 0.1 / 21, 2.0 / 21, 0, 0.998, 0.002, 0.21, 0, 0.79}, exact)
	checkError(t, atom().CheckBalance([]float64{21, 50, 10}), markov.ErrNotReversible, "state 0 to 2 is 2.1", "back 2")
	checkError(t, errOf(chainOf(0, 1, 0, 1).Reversed(t.Context())), markov.ErrReducible, "{0}")
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m, law := atom(), []float64{1, 0, 0}
	for _, err := range []error{
		errOf(m.StationaryLaws(ctx, markov.StationaryOptions{})),
		errOf(m.StationaryLaws(ctx, markov.StationaryOptions{Method: markov.Simulated})),
		errOf(m.MeanPassageTimes(ctx, 0)),
		errOf(m.PassagePMF(ctx, 0, 5, 1)),
		errOf(m.LawAfter(ctx, law, 1)),
		errOf(m.Power(ctx, 9)),
		errOf(m.MixingTime(ctx, 0.25)),
		errOf(m.SpectralGap(ctx)),
	} {
		checkError(t, err, context.Canceled)
	}
}

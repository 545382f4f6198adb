package markov_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"
)

func TestBadInput(t *testing.T) {
	m, ctx, nan := atom(), t.Context(), math.NaN()
	var plain markov.EstimateOptions
	for _, c := range []struct {
		err   error
		words string
	}{
		{errOf(markov.New(nil)), "nil"},
		{errOf(markov.New((*mat.Dense)(nil))), "nil"},
		{errOf(markov.New(&mat.Dense{})), "0 states"},
		{errOf(markov.New(mat.NewDense(2, 3, nil))), "2 rows and 3 columns"},
		{errOf(markov.New(square(1, 0, 1.5, -0.5))), "row 1, column 1 is -0.5"},
		{errOf(markov.New(square(1, 0, 0, math.Inf(1)))), "row 1, column 1 is +Inf"},
		{errOf(markov.New(square(1, 0, 0, 0))), "1 on the diagonal"},
		{errOf(markov.New(square(30, 70, 0, 1))), "column 1 alone is 70"},
		{errOf(markov.New(mat.NewTriDense(2, mat.Upper, []float64{1, nan, 0, 1}))), "row 0, column 1 is NaN"},
		{errOf(markov.NewSparse(2, []markov.Entry{{From: 0, To: 2, P: 1}})), "row 0, column 2"},
		{errOf(markov.NewSparse(1, []markov.Entry{{From: 0, To: 0, P: 2}, {From: 0, To: 0, P: -1}})), "is -1"},
		{errOf(markov.NewSparse(-1, nil)), "-1 states"},
		{errOf(markov.Ehrenfest(0)), "0 balls"},
		{errOf(markov.BirthDeath([]float64{1}, nil)), "1 probabilities up and 0 down"},
		{errOf(markov.BirthDeath([]float64{1, 0.6}, []float64{0.6, 1})), "state 1"},
		{errOf(markov.RandomWalk(3, nan, markov.Hold)), "NaN"},
		{errOf(markov.RandomWalk(3, 0.5, 9)), "Boundary is 9"},
		{errOf(markov.Metropolis([]float64{1, -1, 1}, m)), "-1 at state 1"},
		{errOf(markov.Metropolis([]float64{1e300, 1, 1e-300}, m)), "from state 0 to 2"},
		{errOf(markov.FromSequences(2, [][]int{{0, 1}, {1, 2}}, plain)), "sequence 1 has state 2 at position 1"},
		{errOf(markov.FromSequences(2, [][]int{{0}, {}}, plain)), "no step"},
		{errOf(markov.FromLabelled([][]string{{"a", "", "a"}}, plain)), "position 1"},
		{errOf(markov.FromCounts(square(1), markov.EstimateOptions{Smoothing: -1})), "Smoothing is -1"},
		{errOf(markov.FromCounts(square(1e308, 1e308, 1, 1), plain)), "+Inf"},
		{errOf(m.WithLabels("a", "b")), "2 labels for 3"},
		{errOf(m.WithLabels("a", "b", "a")), "states 0 and 2"},
		{errOf(m.Walk(3, nil)), "no state 3"},
		{errOf(m.Walk(0, nil)), "source is nil"},
		{errOf(markov.Path(ctx, (*markov.Walk)(nil), 1)), "nil"},
		{errOf(m.ClassOf(m.Index("unknown"))), "no state -1, which Index gives for an unknown label"},
		{errOf(m.MeanPassageTimes(ctx)), "no target"},
		{errOf(m.ReturnPMF(ctx, 0, -1)), "-1 steps"},
		{errOf(m.Power(ctx, -1)), "-1 steps"},
		{errOf(m.LawAfter(ctx, []float64{1, 1, 0}, 1)), "sums to 2"},
		{errOf(m.LawAfter(ctx, []float64{1}, 1)), "1 values for 3"},
		{errOf(m.LawAfter(ctx, []float64{1, 0, 0}, -1)), "negative"},
		{errOf(m.MixingTime(ctx, 0)), "epsilon is 0"},
		{errOf(m.StationaryLaws(ctx, markov.StationaryOptions{Seed: 1})), "only to the Method Simulated"},
	} {
		checkError(t, c.err, markov.ErrInvalid, c.words)
	}
}

func TestLimitsOfSize(t *testing.T) {
	big, ctx := must(markov.RandomWalk(100_000, 0.5, markov.Hold)), t.Context()
	for _, err := range []error{
		errOf(markov.NewSparse(math.MaxInt, nil)),
		errOf(markov.Ehrenfest(math.MaxInt)),
		errOf(markov.FromCounts(big, markov.EstimateOptions{Smoothing: 1})),
		errOf(big.Power(ctx, 2)),
		errOf(big.Limit(ctx)),
		errOf(big.MeanPassageMatrix(ctx)),
		errOf(big.MixingTime(ctx, 0.25)),
		errOf(big.ReturnPMF(ctx, 0, math.MaxInt)),
		errOf(chainOf(1, 1e-30, 1e-30, 1).MixingTime(ctx, 0.25)),
	} {
		checkError(t, err, markov.ErrTooLarge)
	}
}

func TestGonumMatrices(t *testing.T) {
	band := mat.NewBandDense(3, 3, 1, 0, []float64{0, 1, 0.5, 0.5, 0.25, 0.75})
	upper := mat.NewTriDense(2, mat.Upper, []float64{1, 0.25, 0, 0.75})
	for _, p := range []mat.Matrix{
		band, upper.T(), mat.NewDiagDense(2, []float64{1, 1}), atom(), atom().T().T(),
		mat.NewSymDense(2, []float64{0.25, 0.75, 0, 0.25}),
		mat.NewSymBandDense(3, 1, []float64{0.5, 0.5, 0.25, 0.25, 0.75, 0}),
		mat.NewTridiag(3, []float64{0.5, 1}, []float64{0, 0.25, 0}, []float64{1, 0.25}),
		square(0.5, 0.5, 9, 1, 0, 9, 9, 9, 9).Slice(0, 2, 0, 2),
	} {
		if m, err := markov.New(p); err != nil || !mat.Equal(m, p) {
			t.Errorf("%T was not read as it is: %v", p, err)
		}
	}
}

func TestEstimateErrorsAndSmoothing(t *testing.T) {
	counts := square(3, 1, 0, 0, 2, 0, 0, 0, 0)
	e := must(markov.FromCounts(counts, markov.EstimateOptions{NeverLeft: markov.MakeUniform}))
	checkClose(t, "errors", []float64{e.StdErr(0, 0), e.StdErr(0, 2)}, []float64{math.Sqrt(3.0 / 64), 0}, exact)
	checkClose(t, "uniform row", mat.Row(nil, 2, e), []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}, exact)
	if !math.IsNaN(e.StdErr(2, 0)) {
		t.Errorf("a row without data has the error %g", e.StdErr(2, 0))
	}
	e = must(markov.FromCounts(counts, markov.EstimateOptions{Smoothing: 1, NeverLeft: markov.MakeAbsorbing}))
	checkClose(t, "smoothed", mat.Row(nil, 0, e), []float64{4.0 / 7, 2.0 / 7, 1.0 / 7}, exact)
	checkValue(t, "Beta(4, 3) deviation", e.StdErr(0, 0), math.Sqrt(12.0/49/8), exact)

	many := must(markov.FromSequences(5000, [][]int{{4999, 7, 4999, 7, 7}}, markov.EstimateOptions{NeverLeft: markov.MakeAbsorbing}))
	checkClose(t, "sparse counts", []float64{many.Count(4999, 7), many.At(7, 7), many.At(8, 8)}, []float64{2, 0.5, 1}, 0)
}

func TestDiagramKeepsLabelsAsText(t *testing.T) {
	var text strings.Builder
	m := must(chainOf(0, 1, 0, 0, 0, 1, 0, 0, 1).WithLabels("<b>x</b>", `"]; a -> b [x="`, "\\N &lt;\n\x00é"))
	if err := m.WriteDOT(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`label="<b>x</b>"`, `label="\"]; a -> b [x=\""`, `label="\\N &amp;lt;\n é"`} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %s in\n%s", want, &text)
		}
	}
}

// Each of these failed in another library.
func TestReportsFromOtherLibraries(t *testing.T) {
	ctx := t.Context()
	t.Run("QuantEcon 18: negative law with rare steps", func(t *testing.T) {
		const e = 1e-17
		checkClose(t, "law", must(chainOf(1, e, 0, 0, 0.5, 0.5, 1e-3, 0, 0.999).Stationary()), []float64{1, 2 * e, 1e3 * e}, exact)
	})
	t.Run("QuantEcon 19: the identity, with stored zeros", func(t *testing.T) {
		m := must(markov.NewSparse(2, []markov.Entry{{From: 0, To: 0, P: 1}, {From: 0, To: 1, P: 0}, {From: 1, To: 0, P: 0}, {From: 1, To: 1, P: 1}}))
		laws := must(m.StationaryLaws(ctx, markov.StationaryOptions{}))
		checkClose(t, "laws", append(spread(laws[0], 2), spread(laws[1], 2)...), []float64{1, 0, 0, 1}, 0)
		checkError(t, errOf(m.Stationary()), markov.ErrReducible, "{0} and {1}")
	})
	t.Run("QuantEcon 591: a short row leaves the state space", func(t *testing.T) {
		m := chainOf(0, 0.333333, 0.666666, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1)
		for _, draw := range []constant{0, 1 << 63, math.MaxUint64} {
			if path := must(markov.Path(ctx, must(m.Walk(0, draw)), 1)); path[1] != 1 && path[1] != 2 {
				t.Errorf("the draw %d leads to state %d", draw, path[1])
			}
		}
	})
	t.Run("QuantEcon 676: labels used as indices", func(t *testing.T) {
		m := must(chainOf(0, 1, 0, 1, 0, 0, 0, 0, 1).WithLabels("2", "10", "0"))
		if c := must(m.ClassOf(m.Index("2"))); c.Period != 2 || !slices.Equal(c.States, []int{0, 1}) {
			t.Errorf("class %v", c)
		}
		checkError(t, errOf(m.Limit(ctx)), markov.ErrPeriodic, "{2, 10} have period 2")
	})
	t.Run("markovchain 233: negative hitting probabilities", func(t *testing.T) {
		m := chainOf(1, 0, 0, 0, 0.5, 0, 0.5, 0, 0, 1, 0, 1e-134, 0, 0, 0, 1)
		checkClose(t, "hit", must(m.HittingProbabilities(ctx, 3)), []float64{0, 1e-134, 2e-134, 1}, exact)
		checkClose(t, "hit", must(m.HittingProbabilities(ctx, 0, 3)), []float64{1, 1, 1, 1}, 0)
	})
	t.Run("markovchain 59: both recurrent and transient", func(t *testing.T) {
		m := chainOf(0, 1, 0, 1, 0, 1e-30, 0, 0, 1)
		if !slices.Equal(m.Transient(), []int{0, 1}) || !slices.Equal(m.Recurrent(), []int{2}) {
			t.Errorf("transient %v, recurrent %v", m.Transient(), m.Recurrent())
		}
	})
	t.Run("markovchain 218: NaN hangs", func(t *testing.T) {
		checkError(t, errOf(markov.New(square(1, 0, math.NaN(), math.NaN()))), markov.ErrInvalid, "row 1, column 0 is NaN")
	})
	t.Run("markovchain 155 and 213: a state never left", func(t *testing.T) {
		_, err := markov.FromSequences(4, [][]int{{0, 1, 0, 2}}, markov.EstimateOptions{})
		if e, ok := errors.AsType[*markov.NeverLeftError](err); !ok || !slices.Equal(e.States, []int{2, 3}) {
			t.Errorf("error %v", err)
		}
	})
	t.Run("markovchain 148: columns that sum to 1", func(t *testing.T) {
		checkError(t, errOf(markov.New(atom().T())), markov.ErrInvalid, "transpose")
	})
	t.Run("PyDTMC 5: no reason for a refusal", func(t *testing.T) {
		checkError(t, errOf(markov.New(square(1, 0, 0.5, 0.49999))), markov.ErrInvalid, "row 1 sums to 0.99999,")
	})
	t.Run("deeptime 309: unnamed states and unreadable numbers", func(t *testing.T) {
		checkError(t, errOf(markov.FromLabelled([][]string{{"on", "on", "off"}}, markov.EstimateOptions{})), markov.ErrInvalid, "{off}")
		checkError(t, errOf(markov.New(square(1, -1e-20, 0, 1))), markov.ErrInvalid, "-1e-20")
	})
}

// constant is a random source that is stuck.
type constant uint64

func (c constant) Uint64() uint64 { return uint64(c) }

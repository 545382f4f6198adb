package markov_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"
)

const exact = 1e-12

// numbers reads null, which marks a value past float64, as +Inf.
type numbers []float64

func (x *numbers) UnmarshalJSON(text []byte) error {
	var values []*float64
	err := json.Unmarshal(text, &values)
	for _, v := range values {
		if v == nil {
			v = new(math.Inf(1))
		}
		*x = append(*x, *v)
	}
	return err
}

// exactCase is a chain of testdata/cases.json; see the README there.
type exactCase struct {
	ID         string
	N          int
	From, To   []int
	P          []float64
	Classes    []markov.Class
	Stationary []numbers
	Return     numbers   `json:"mean_return_time"`
	Power      []numbers `json:"power_10"`
	Reversible *bool
	Passage    struct {
		Targets []int
		Times   []numbers
	} `json:"mean_first_passage"`
	Kemeny     *float64
	PassagePMF numbers  `json:"first_passage_pmf"`
	ReturnPMF  numbers  `json:"first_return_pmf"`
	Gap        *float64 `json:"absolute_spectral_gap"`
	Mixing     int      `json:"mixing_time"`
	Absorption *struct {
		Transient     []int
		Probabilities []numbers
		Mean          numbers   `json:"mean_time"`
		Variance      numbers   `json:"variance_time"`
		Visits        []numbers `json:"expected_visits"`
		Time          struct {
			From int
			PMF  numbers
		} `json:"time_pmf"`
	}
}

type caseFile struct {
	Chains     []exactCase
	Estimation []struct {
		N           int
		Sequences   [][]int
		Counts, MLE []numbers
	}
}

func readCases(t *testing.T) (cases caseFile) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/cases.json")), &cases); err != nil {
		t.Fatal(err)
	}
	if len(cases.Chains) != 20 || len(cases.Estimation) != 2 {
		t.Fatalf("%d chains and %d estimates", len(cases.Chains), len(cases.Estimation))
	}
	return cases
}

func pick(x []float64, at []int) (picked []float64) {
	for _, i := range at {
		picked = append(picked, x[i])
	}
	return picked
}

func TestExactCases(t *testing.T) {
	for _, c := range readCases(t).Chains {
		t.Run(c.ID, func(t *testing.T) {
			dense, entries := mat.NewDense(c.N, c.N, nil), []markov.Entry{}
			for k, p := range slices.Backward(c.P) {
				dense.Set(c.From[k], c.To[k], p)
				entries = append(entries, markov.Entry{From: c.From[k], To: c.To[k], P: p})
			}
			m := must(markov.NewSparse(c.N, entries))
			if !mat.Equal(m, dense) || !mat.Equal(must(markov.New(dense)), dense) {
				t.Fatal("the matrix was changed")
			}
			if got := m.Classes(); !reflect.DeepEqual(got, c.Classes) {
				t.Errorf("classes %v, want %v", got, c.Classes)
			}
			c.checkStationary(t, m)
			c.checkPassage(t, m)
			c.checkMixing(t, m)
			if c.Absorption != nil {
				c.checkAbsorption(t, m)
			}
		})
	}
}

func (c exactCase) checkStationary(t *testing.T, m *markov.Matrix) {
	for method, tolerance := range map[markov.Method]float64{markov.Automatic: exact, markov.Solved: exact, markov.Iterated: 1e-10} {
		laws, err := m.StationaryLaws(t.Context(), markov.StationaryOptions{Method: method})
		if stiff := c.ID == "coupled_1e-14" || c.N > 50; stiff && method == markov.Iterated && errors.Is(err, markov.ErrNotConverged) {
			continue
		}
		if err != nil || len(laws) != len(c.Stationary) {
			t.Fatalf("method %d: %d laws, error %v", method, len(laws), err)
		}
		for k, law := range laws {
			checkClose(t, "stationary", spread(law, c.N), c.Stationary[k], tolerance)
		}
	}
	if pi, err := m.Stationary(); len(c.Stationary) > 1 {
		checkError(t, err, markov.ErrReducible, "StationaryLaws")
	} else {
		checkClose(t, "stationary", pi, c.Stationary[0], exact)
	}
	checkClose(t, "return time", must(m.MeanReturnTimes(t.Context())), c.Return, exact)
	if c.Reversible != nil {
		if err := m.CheckBalance(c.Stationary[0]); m.IsReversible() != *c.Reversible || (err == nil) != *c.Reversible {
			t.Errorf("reversible: %t and %v, want %t", m.IsReversible(), err, *c.Reversible)
		}
		if *c.Reversible {
			checkClose(t, "reversed", mat.DenseCopyOf(must(m.Reversed(t.Context()))).RawMatrix().Data, mat.DenseCopyOf(m).RawMatrix().Data, exact)
		}
	}
}

func (c exactCase) checkPassage(t *testing.T, m *markov.Matrix) {
	all := must(m.MeanPassageMatrix(t.Context()))
	for k, j := range c.Passage.Targets {
		checkClose(t, "passage time", must(m.MeanPassageTimes(t.Context(), j)), c.Passage.Times[k], exact)
		checkClose(t, "passage matrix", mat.Col(nil, j, all), c.Passage.Times[k], exact)
	}
	if c.Kemeny != nil {
		checkValue(t, "Kemeny's constant", floats.Dot(all.RawRowView(0), must(m.Stationary())), *c.Kemeny, exact)
		checkClose(t, "passage pmf", must(m.PassagePMF(t.Context(), 0, 20, c.N-1)), c.PassagePMF, exact)
		checkClose(t, "return pmf", must(m.ReturnPMF(t.Context(), 0, 20)), c.ReturnPMF, exact)
	}
}

func (c exactCase) checkMixing(t *testing.T, m *markov.Matrix) {
	for i, want := range c.Power {
		checkClose(t, "power", must(m.Power(t.Context(), 10)).RawRowView(i), want, exact)
		checkClose(t, "law", must(m.LawAfter(t.Context(), must(m.PointMass(i)), 10)), want, exact)
	}
	if c.Gap != nil {
		checkValue(t, "gap", must(m.SpectralGap(t.Context())), *c.Gap, exact)
		checkValue(t, "mixing time", float64(must(m.MixingTime(t.Context(), 0.25))), float64(c.Mixing), exact)
	}
}

func (c exactCase) checkAbsorption(t *testing.T, m *markov.Matrix) {
	want := c.Absorption
	if !slices.Equal(m.Transient(), want.Transient) {
		t.Errorf("transient states %v, want %v", m.Transient(), want.Transient)
	}
	ends := must(m.AbsorptionProbabilities(t.Context()))
	for k, i := range want.Transient {
		checkClose(t, "absorption", ends.RawRowView(i), want.Probabilities[k], exact)
		for col, class := range m.RecurrentClasses() {
			checkValue(t, "hitting", must(m.HittingProbabilities(t.Context(), class.States[0]))[i], want.Probabilities[k][col], exact)
		}
	}
	mean, variance, err := m.AbsorptionTime(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checkClose(t, "mean time", pick(mean, want.Transient), want.Mean, exact)
	checkClose(t, "variance", pick(variance, want.Transient), want.Variance, exact)
	for k, visits := range want.Visits {
		i := want.Transient[k]
		checkClose(t, "visits", pick(must(m.ExpectedVisits(t.Context(), i)), want.Transient), visits, exact)
		checkValue(t, "return probability", must(m.ReturnProbability(t.Context(), i)), 1-1/visits[k], exact)
	}
	if want.Visits != nil {
		checkClose(t, "time pmf", must(m.AbsorptionPMF(t.Context(), want.Time.From, 40)), want.Time.PMF, exact)
	}
}

func TestExactEstimates(t *testing.T) {
	for _, c := range readCases(t).Estimation {
		e := must(markov.FromSequences(c.N, c.Sequences, markov.EstimateOptions{NeverLeft: markov.MakeAbsorbing}))
		for i, want := range c.MLE {
			if want == nil {
				want = must(e.PointMass(i))
			}
			checkClose(t, "estimate", mat.Row(nil, i, e), want, exact)
			for j, count := range c.Counts[i] {
				checkValue(t, "count", e.Count(i, j), count, 0)
			}
		}
	}
}

package markov

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// sumTolerance is how far from 1 a law may sum: it admits float32 values, and
// thirds typed to six digits.
const sumTolerance = 1.001e-6

// Matrix is the transition matrix of a finite chain. It stores only its positive
// entries, never changes, and is safe for concurrent use. It is a [mat.Matrix].
type Matrix struct {
	p      *sparse.Matrix
	labels []string
	index  map[string]int

	// Computed on first use.
	structure func() *structure
	moves     func() *moves
}

// Entry is the probability P of one step from state From to state To.
type Entry struct {
	From, To int
	P        float64
}

// New returns the chain in which row i of p holds the probabilities of leaving
// state i. It copies p. A row whose sum is within 1e-6 of 1 is scaled to 1.
func New(p mat.Matrix) (*Matrix, error) {
	a, err := readMatrix(p, "probability")
	if err != nil {
		return nil, err
	}
	return stochastic(a)
}

// NewSparse is [New] for n states and a list of entries in any order. Entries
// for the same step are added together.
func NewSparse(n int, entries []Entry) (*Matrix, error) {
	if err := cmp.Or(checkSize(n), checkEntries(len(entries))); err != nil {
		return nil, err
	}
	for k, e := range entries {
		if e.From < 0 || e.From >= n || e.To < 0 || e.To >= n {
			return nil, invalid("entry %d (row %d, column %d, value %g) lies outside states 0 to %d", k, e.From, e.To, e.P, n-1)
		}
		if !isWeight(e.P) {
			return nil, badEntry(e.From, e.To, e.P, "probability")
		}
	}
	return stochastic(sparse.Collect(n, func(add func(int, int, float64)) {
		for _, e := range entries {
			add(e.From, e.To, e.P)
		}
	}))
}

func badEntry(i, j int, v float64, what string) error {
	return invalid("row %d, column %d is %g; a %s must be finite and not negative", i, j, v, what)
}

// readMatrix copies a square matrix of finite values that are not negative.
func readMatrix(p mat.Matrix, what string) (*sparse.Matrix, error) {
	if isNil(p) {
		return nil, invalid("the matrix is nil")
	}
	n, cols := p.Dims()
	if n != cols {
		return nil, invalid("the matrix has %d rows and %d columns; it must be square", n, cols)
	}
	if err := checkSize(n); err != nil {
		return nil, err
	}
	each := nonZeros(p)
	if each == nil {
		return readRows(p, n, what)
	}
	var bad error
	entries := 0
	each(func(i, j int, v float64) {
		if entries++; bad == nil && !isWeight(v) {
			bad = badEntry(i, j, v, what)
		}
	})
	if err := cmp.Or(bad, checkEntries(entries)); err != nil {
		return nil, err
	}
	return sparse.Collect(n, each), nil
}

// nonZeros returns a visitor of the entries of a sparse or banded matrix, or nil.
func nonZeros(p mat.Matrix) func(visit func(i, j int, v float64)) {
	switch p := p.(type) {
	case mat.NonZeroDoer:
		return p.DoNonZero
	case mat.Untransposer:
		if each := nonZeros(p.Untranspose()); each != nil {
			return func(visit func(int, int, float64)) {
				each(func(i, j int, v float64) { visit(j, i, v) })
			}
		}
	}
	return nil
}

func readRows(p mat.Matrix, n int, what string) (*sparse.Matrix, error) {
	if n*n > MaxEntries {
		return nil, fmt.Errorf("%w: a dense matrix of %d states has over %d entries; use NewSparse", ErrTooLarge, n, MaxEntries)
	}
	row, entries := make([]float64, n), 0
	for i := range n {
		for j, v := range mat.Row(row, i, p) {
			if !isWeight(v) {
				return nil, badEntry(i, j, v, what)
			}
			if v != 0 {
				entries++
			}
		}
	}
	a := sparse.New(n, entries)
	for i := range n {
		for j, v := range mat.Row(row, i, p) {
			a.Add(j, v)
		}
		a.EndRow()
	}
	return a, nil
}

// stochastic checks the sums of the rows of a and takes it over.
func stochastic(a *sparse.Matrix) (*Matrix, error) {
	for i := range a.Len() {
		if _, vals := a.Row(i); !sumsToOne(vals) {
			return nil, badRow(a, i)
		}
	}
	for i := range a.Len() {
		// A row that is right but for rounding stays as it is: the same tiny
		// change to a million rows would show in the stationary law.
		if _, vals := a.Row(i); math.Abs(vec.Sum(vals)-1) > 1e-14 {
			normalise(vals)
		}
	}
	return newMatrix(a), nil
}

func sumsToOne(law []float64) bool { return math.Abs(vec.Sum(law)-1) <= sumTolerance }

// normalise divides x by its sum, which it returns.
func normalise(x []float64) float64 {
	sum := vec.Sum(x)
	for i := range x {
		x[i] /= sum
	}
	return sum
}

func badRow(a *sparse.Matrix, i int) error {
	sums := make([]float64, a.Len())
	a.Each(func(_, j int, v float64) { sums[j] += v })
	cols, vals := a.Row(i)
	remedy := "divide it by its sum, or pass weights to FromCounts"
	switch {
	case floats.Min(sums) >= 1-sumTolerance && floats.Max(sums) <= 1+sumTolerance:
		remedy = "the columns do sum to 1, so transpose the matrix: row i must hold the probabilities of leaving state i"
	case len(vals) == 0:
		remedy = "a state that is never left needs 1 on the diagonal"
	case floats.Max(vals) > 1+sumTolerance:
		remedy = fmt.Sprintf("column %d alone is %g; %s", cols[floats.MaxIdx(vals)], floats.Max(vals), remedy)
	}
	return invalid("row %d sums to %.12g, not 1; %s", i, vec.Sum(vals), remedy)
}

func newMatrix(p *sparse.Matrix) *Matrix {
	return &Matrix{
		p:         p,
		structure: sync.OnceValue(func() *structure { return newStructure(p) }),
		moves:     sync.OnceValue(func() *moves { return newMoves(p) }),
	}
}

// Len returns the number of states.
func (m *Matrix) Len() int { return m.p.Len() }

// Dims returns the number of states, twice.
func (m *Matrix) Dims() (rows, cols int) { return m.Len(), m.Len() }

// At returns the probability of a step from i to j. As in gonum, it panics if
// either is out of range.
func (m *Matrix) At(i, j int) float64 {
	m.mustHave(i, j)
	return m.p.At(i, j)
}

func (m *Matrix) mustHave(i, j int) {
	if err := m.checkStates(i, j); err != nil {
		panic(err)
	}
}

// T returns the transpose, which is not in general a transition matrix.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// DoNonZero calls visit for each possible step, row by row.
func (m *Matrix) DoNonZero(visit func(from, to int, p float64)) { m.p.Each(visit) }

// WithLabels returns the same chain with a distinct name for each state, for
// [Matrix.Label], [Matrix.Index], messages and diagrams.
func (m *Matrix) WithLabels(labels ...string) (*Matrix, error) {
	if len(labels) != m.Len() {
		return nil, invalid("%d labels for %d states", len(labels), m.Len())
	}
	named := *m
	named.labels, named.index = slices.Clone(labels), make(map[string]int, len(labels))
	for i, label := range labels {
		if label == "" || !utf8.ValidString(label) {
			return nil, invalid("state %d has the label %q; a label must be UTF-8 text and not empty", i, label)
		}
		if j, taken := named.index[label]; taken {
			return nil, invalid("states %d and %d both have the label %q; labels must differ", j, i, label)
		}
		named.index[label] = i
	}
	return &named, nil
}

// Label returns the name of a state, or its number if it has none.
func (m *Matrix) Label(state int) string {
	if state < 0 || state >= len(m.labels) {
		return strconv.Itoa(state)
	}
	return m.labels[state]
}

// Index returns the state that was given a label, or -1 if there is none.
func (m *Matrix) Index(label string) int {
	if i, ok := m.index[label]; ok {
		return i
	}
	return -1
}

// withLabelsOf gives a new matrix the labels of another.
func (m *Matrix) withLabelsOf(other *Matrix) *Matrix {
	m.labels, m.index = other.labels, other.index
	return m
}

package markov

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/sparse"
)

// Policy says what becomes of a state from which no step was observed.
type Policy int

const (
	Refuse        Policy = iota // return a *NeverLeftError
	MakeAbsorbing               // the state is never left
	MakeUniform                 // every state is equally likely to follow
)

// EstimateOptions tunes an estimate. Its zero value gives maximum likelihood.
type EstimateOptions struct {
	// Smoothing is added to every count in each row that has data: 1 is
	// Laplace's rule. It makes the matrix dense.
	Smoothing float64
	// NeverLeft fills the rows without data, whatever the Smoothing.
	NeverLeft Policy
}

// NeverLeftError names the states from which no step was observed. It wraps [ErrInvalid].
type NeverLeftError struct {
	States []int
	names  string
}

func (e *NeverLeftError) Error() string {
	return fmt.Sprintf("markov: the data hold no step from states %s; set NeverLeft to MakeAbsorbing or MakeUniform", e.names)
}

// Unwrap returns ErrInvalid.
func (e *NeverLeftError) Unwrap() error { return ErrInvalid }

// Estimate is a chain estimated from observed steps.
type Estimate struct {
	*Matrix
	counts *sparse.Matrix
	totals []float64 // of each row, smoothing included; 0 without data
	smooth bool
}

// FromCounts estimates a chain from the number of steps seen from each state
// (row) to each state (column). The counts need not be whole, so the weights of
// a graph's edges give its random walk.
func FromCounts(counts mat.Matrix, opt EstimateOptions) (*Estimate, error) {
	a, err := readMatrix(counts, "count")
	if err != nil {
		return nil, err
	}
	return estimate(a, opt, strconv.Itoa)
}

// FromSequences estimates a chain on n states from observed paths. No step is
// counted from the end of one sequence to the start of the next.
func FromSequences(n int, sequences [][]int, opt EstimateOptions) (*Estimate, error) {
	return fromSequences(n, sequences, opt, strconv.Itoa)
}

// FromLabelled is [FromSequences] for named states. The states are the labels
// that occur, in sorted order.
func FromLabelled(sequences [][]string, opt EstimateOptions) (*Estimate, error) {
	index := map[string]int{}
	for k, sequence := range sequences {
		for t, label := range sequence {
			if label == "" {
				return nil, invalid("sequence %d is empty at position %d; split a sequence where a state is missing", k, t)
			}
			index[label] = 0
		}
	}
	labels := slices.Sorted(maps.Keys(index))
	for i, label := range labels {
		index[label] = i
	}
	numbered := make([][]int, len(sequences))
	for k, sequence := range sequences {
		numbered[k] = make([]int, len(sequence))
		for t, label := range sequence {
			numbered[k][t] = index[label]
		}
	}
	e, err := fromSequences(len(labels), numbered, opt, func(i int) string { return labels[i] })
	if err != nil {
		return nil, err
	}
	if e.Matrix, err = e.WithLabels(labels...); err != nil {
		return nil, err
	}
	return e, nil
}

func fromSequences(n int, sequences [][]int, opt EstimateOptions, label func(int) string) (*Estimate, error) {
	if !slices.ContainsFunc(sequences, func(s []int) bool { return len(s) > 1 }) {
		return nil, invalid("the sequences hold no step; one at least needs two states")
	}
	if err := checkSize(n); err != nil {
		return nil, err
	}
	// A table is quickest while it fits the cache.
	var table []float64
	if n <= 1024 {
		table = make([]float64, n*n)
	}
	tally := map[int]float64{}
	for k, sequence := range sequences {
		for t, j := range sequence {
			switch {
			case j < 0 || j >= n:
				return nil, invalid("sequence %d has state %d at position %d; states run from 0 to %d", k, j, t, n-1)
			case t > 0 && table != nil:
				table[sequence[t-1]*n+j]++
			case t > 0:
				tally[sequence[t-1]*n+j]++
			}
		}
	}
	return estimate(sparse.Collect(n, func(add func(int, int, float64)) {
		for step, count := range table {
			add(step/n, step%n, count)
		}
		for step, count := range tally {
			add(step/n, step%n, count)
		}
	}), opt, label)
}

func estimate(counts *sparse.Matrix, opt EstimateOptions, label func(int) string) (*Estimate, error) {
	n := counts.Len()
	unseen := where(n, func(i int) bool { return len(counts.Successors(i)) == 0 })
	switch {
	case !isWeight(opt.Smoothing):
		return nil, invalid("Smoothing is %g; it must be finite and not negative", opt.Smoothing)
	case opt.NeverLeft < Refuse || opt.NeverLeft > MakeUniform:
		return nil, invalid("NeverLeft is %d; use Refuse, MakeAbsorbing or MakeUniform", opt.NeverLeft)
	case opt.NeverLeft == Refuse && len(unseen) > 0:
		return nil, &NeverLeftError{unseen, list(unseen, label)}
	}
	entries := len(counts.Col) + len(unseen)
	if opt.Smoothing > 0 {
		entries = (n-len(unseen))*n + len(unseen)
	}
	if opt.NeverLeft == MakeUniform {
		entries += len(unseen) * (n - 1)
	}
	if err := checkEntries(entries); err != nil {
		return nil, fmt.Errorf("%w; Smoothing and MakeUniform fill whole rows", err)
	}

	p, totals := sparse.New(n, entries), make([]float64, n)
	for i := range n {
		cols, vals := counts.Row(i)
		if len(cols) > 0 {
			totals[i] = vec.Sum(vals) + float64(n)*opt.Smoothing
		}
		switch {
		case !isWeight(totals[i]):
			return nil, invalid("the counts from state %s sum to %g; scale them down", label(i), totals[i])
		case len(cols) == 0 && opt.NeverLeft == MakeAbsorbing:
			p.Add(i, 1)
		case len(cols) == 0:
			for j := range n {
				p.Add(j, 1/float64(n))
			}
		case opt.Smoothing > 0:
			for j := range n {
				p.Add(j, (counts.At(i, j)+opt.Smoothing)/totals[i])
			}
		default:
			for k, j := range cols {
				p.Add(int(j), vals[k]/totals[i])
			}
		}
		p.EndRow()
	}
	return &Estimate{newMatrix(p), counts, totals, opt.Smoothing > 0}, nil
}

// Count returns the number of steps observed from i to j. Like At, it panics if
// either is out of range.
func (e *Estimate) Count(i, j int) float64 {
	e.mustHave(i, j)
	return e.counts.At(i, j)
}

// StdErr returns the standard error of At(i, j): the binomial one, which is zero
// for a step never seen, or with Smoothing that of the Dirichlet posterior. It
// is NaN in a row without data.
func (e *Estimate) StdErr(i, j int) float64 {
	p, total := e.At(i, j), e.totals[i]
	if total == 0 {
		return math.NaN()
	}
	if e.smooth {
		total++
	}
	return math.Sqrt(p * (1 - p) / total)
}

package markov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// Method is a way to find stationary laws.
type Method int

const (
	// Automatic uses detailed balance where it holds, iteration on a large
	// sparse class that mixes fast, and otherwise elimination.
	Automatic Method = iota
	// Solved eliminates states without ever subtracting, in an order that keeps
	// a sparse matrix sparse.
	Solved
	// Iterated runs Gauss-Seidel sweeps to a relative 1e-10 in every component.
	// It gives [ErrNotConverged] if the chain mixes too slowly to vouch for that.
	Iterated
	// Simulated counts the visits of 32 walks from states spread over the class,
	// and gives [ErrNotConverged] if they disagree. It cannot weigh states that
	// no walk reaches.
	Simulated
)

// StationaryOptions chooses how stationary laws are found. Its zero value is the
// recommended one.
type StationaryOptions struct {
	Method Method
	Steps  int    // Simulated only: steps per class over all walks; 0: ten million
	Seed   uint64 // Simulated only
}

// Law is the stationary law of one recurrent class.
type Law struct {
	States []int     // ascending
	P      []float64 // P[k] is the probability of States[k]
	StdErr []float64 // of each P, if it was simulated; otherwise nil
}

// Stationary returns the law that a step leaves unchanged, with zero for each
// transient state. If there are several, the error is [ErrReducible].
func (m *Matrix) Stationary() ([]float64, error) { return m.stationary(context.Background()) }

func (m *Matrix) stationary(ctx context.Context) ([]float64, error) {
	if err := m.checkOneLaw(); err != nil {
		return nil, err
	}
	weights, err := m.weights(ctx)
	if err != nil {
		return nil, err
	}
	return wide.Ratios(weights, wide.From(1)), nil
}

// StationaryLaws returns the law of each recurrent class, in the order of
// [Matrix.RecurrentClasses]. Every stationary law is a mixture of them.
func (m *Matrix) StationaryLaws(ctx context.Context, opt StationaryOptions) ([]Law, error) {
	switch {
	case opt.Method < Automatic || opt.Method > Simulated:
		return nil, invalid("Method is %d; use Automatic, Solved, Iterated or Simulated", opt.Method)
	case opt.Method != Simulated && (opt.Steps != 0 || opt.Seed != 0):
		return nil, invalid("Steps and Seed apply only to the Method Simulated")
	case opt.Steps != 0 && opt.Steps < walksPerLaw:
		return nil, invalid("Steps is %d; give at least %d, or 0 for the default", opt.Steps, walksPerLaw)
	}
	s := m.structure()
	laws := make([]Law, len(s.recurrent))
	for i, k := range s.recurrent {
		law := &laws[i]
		law.States = slices.Clone(s.states(k))
		if opt.Method == Simulated {
			if err := m.simulateLaw(ctx, law, opt); err != nil {
				return nil, err
			}
			continue
		}
		weights, err := m.classWeights(ctx, k, opt.Method)
		if err != nil {
			return nil, err
		}
		law.P = wide.Ratios(weights, wide.From(1))
	}
	return laws, nil
}

// classWeights returns the stationary law of class k, free of underflow.
func (m *Matrix) classWeights(ctx context.Context, k int, method Method) ([]wide.Float, error) {
	if err := ctx.Err(); err != nil {
		return nil, stopped(err)
	}
	solver := solve.Stationary
	switch method {
	case Solved:
		solver = solve.Eliminate
	case Iterated:
		solver = solve.Iterate
	}
	weights, err := solver(ctx, m.closedClass(k))
	if err != nil {
		return nil, m.explain(err, m.structure().states(k), method)
	}
	total := wide.Sum(weights)
	for i, w := range weights {
		weights[i] = w.Div(total)
	}
	return weights, nil
}

// weights returns each state's stationary probability within its own class.
func (m *Matrix) weights(ctx context.Context) ([]wide.Float, error) {
	if m.IsIrreducible() {
		return m.classWeights(ctx, 0, Automatic)
	}
	s, all := m.structure(), make([]wide.Float, m.Len())
	for _, k := range s.recurrent {
		weights, err := m.classWeights(ctx, k, Automatic)
		if err != nil {
			return nil, err
		}
		for at, i := range s.states(k) {
			all[i] = weights[at]
		}
	}
	return all, nil
}

const (
	walksPerLaw = 32
	// maxScatter bounds the summed standard errors of a simulated law. One walk
	// that stays apart from the rest adds 2/walksPerLaw.
	maxScatter = 0.05
)

// simulateLaw fills in the probabilities of law.States. The errors come from
// the scatter between independent walks, so they allow for correlation in time.
func (m *Matrix) simulateLaw(ctx context.Context, law *Law, opt StationaryOptions) error {
	n := len(law.States)
	law.P, law.StdErr = make([]float64, n), make([]float64, n)
	if n == 1 {
		law.P[0] = 1
		return nil
	}
	_, place := m.structure().members()
	steps := cmp.Or(opt.Steps, 10_000_000) / walksPerLaw
	burnIn := steps / 10
	visits, path := make([]float64, n), make([]int, min(steps, stepsPerCheck))
	for k := range walksPerLaw {
		w, err := m.Walk(law.States[k*(n-1)/(walksPerLaw-1)], stream(opt.Seed, law.States[0]*walksPerLaw+k))
		if err != nil {
			return err
		}
		clear(visits)
		for done := 0; done < steps; done += len(path) {
			if err := ctx.Err(); err != nil {
				return stopped(err)
			}
			part := path[:min(len(path), steps-done)]
			w.Fill(part)
			for _, i := range part[min(len(part), max(0, burnIn-done)):] {
				visits[place[i]]++
			}
		}
		normalise(visits)
		for i, v := range visits { // Welford's update
			d := v - law.P[i]
			law.P[i] += d / float64(k+1)
			law.StdErr[i] += d * (v - law.P[i])
		}
	}
	for i, squares := range law.StdErr {
		law.StdErr[i] = math.Sqrt(squares / (walksPerLaw * (walksPerLaw - 1)))
	}
	if scatter := vec.Sum(law.StdErr); scatter > maxScatter {
		return fmt.Errorf("%w: walks of %d steps on states %s disagree, with standard errors that sum to %.2g; raise Steps or leave the Method unset",
			ErrNotConverged, steps, list(law.States, m.Label), scatter)
	}
	return nil
}

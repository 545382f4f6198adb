package markov

import (
	"context"
	"fmt"
	"math"

	"github.com/ergodic/ergodic/markov/internal/solve"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// balanceTolerance is the relative difference at which two flows count as equal.
const balanceTolerance = 1e-10

// IsReversible reports whether the stationary laws are in detailed balance: the
// flow along each step equals the flow back to a relative 1e-10, however small
// both are. Transient states carry no flow.
func (m *Matrix) IsReversible() bool {
	for _, k := range m.structure().recurrent {
		if solve.Balance(m.closedClass(k), balanceTolerance) == nil {
			return false
		}
	}
	return true
}

// CheckBalance returns nil if the chain is in detailed balance with weights, a
// law that need not be normalised. Otherwise the error is [ErrNotReversible] and
// names a step at fault. A weight below 1e-300 stands for any that small.
func (m *Matrix) CheckBalance(weights []float64) error {
	if err := m.checkWeights("weight", weights); err != nil {
		return err
	}
	var fault error
	m.p.Each(func(i, j int, p float64) {
		if fault != nil || weights[i] < negligible {
			return
		}
		// The flow back is compared with a flow at least as large, so each
		// unequal pair shows from one side.
		forth, back := wide.From(weights[i]).Mul(wide.From(p)), m.p.At(j, i)
		if wide.From(max(weights[j], negligible)).Mul(wide.From(back)).Div(forth).Float64() < 1-balanceTolerance {
			fault = fmt.Errorf("%w: the flow from state %s to %s is %.12g, and the flow back %.12g",
				ErrNotReversible, m.Label(i), m.Label(j), forth.Float64(), weights[j]*back)
		}
	})
	return fault
}

const negligible = 1e-300

// Reversed returns the chain as it looks in equilibrium with time running
// backwards. Every state must be recurrent.
func (m *Matrix) Reversed(ctx context.Context) (*Matrix, error) {
	if transient := m.Transient(); len(transient) > 0 {
		return nil, fmt.Errorf("%w: states %s are transient, so in equilibrium they have no past to reverse; leave them out",
			ErrReducible, list(transient, m.Label))
	}
	weights, err := m.weights(ctx)
	if err != nil {
		return nil, err
	}
	back := m.p.Transpose()
	for i := range m.Len() {
		cols, vals := back.Row(i)
		for k, j := range cols {
			p := weights[j].Mul(wide.From(vals[k])).Div(weights[i])
			if err := m.checkStep(i, int(j), p); err != nil {
				return nil, err
			}
			vals[k] = math.Min(1, p.Float64())
		}
	}
	reversed, err := stochastic(back)
	if err != nil {
		return nil, err
	}
	return reversed.withLabelsOf(m), nil
}

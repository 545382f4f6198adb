package markov

import (
	"math"

	"github.com/ergodic/ergodic/markov/internal/sparse"
	"github.com/ergodic/ergodic/markov/internal/wide"
)

// Ehrenfest returns the urn model of diffusion: at each step one of the balls,
// picked at random, changes urn. The state is the number in the first urn.
func Ehrenfest(balls int) (*Matrix, error) {
	if balls < 1 {
		return nil, invalid("%d balls; the urns need at least one", balls)
	}
	if err := checkSize(min(balls, math.MaxInt-1) + 1); err != nil {
		return nil, err
	}
	up, down := make([]float64, balls), make([]float64, balls)
	for i := range balls {
		up[i], down[i] = float64(balls-i)/float64(balls), float64(i+1)/float64(balls)
	}
	return BirthDeath(up, down)
}

// BirthDeath returns the chain on len(up)+1 states that steps from i to i+1
// with probability up[i], from i+1 to i with down[i], and otherwise stays.
func BirthDeath(up, down []float64) (*Matrix, error) {
	if len(up) != len(down) {
		return nil, invalid("%d probabilities up and %d down; give one of each for every pair of neighbours", len(up), len(down))
	}
	n := len(up) + 1
	if err := checkSize(n); err != nil {
		return nil, err
	}
	a := sparse.New(n, 3*n)
	for i := range n {
		var fall, rise float64
		if i > 0 {
			fall = down[i-1]
		}
		if i < n-1 {
			rise = up[i]
		}
		if !isWeight(fall) || !isWeight(rise) || fall+rise > 1+sumTolerance {
			return nil, invalid("state %d steps down with probability %g and up with %g; neither may be negative, nor their sum above 1", i, fall, rise)
		}
		stay := 1 - fall - rise
		if stay < 0x1p-51 { // rounding must not make a periodic chain aperiodic
			stay = 0
		}
		a.Add(i-1, fall)
		a.Add(i, stay)
		a.Add(i+1, rise)
		a.EndRow()
	}
	return stochastic(a)
}

// Boundary is what a [RandomWalk] does at its two end states.
type Boundary int

const (
	Hold   Boundary = iota // a step off the end stays put
	Bounce                 // an end state always steps inwards
	Absorb                 // an end state is never left: gambler's ruin
	Wrap                   // the ends are neighbours
)

// RandomWalk returns the walk on n states in a row that steps up with
// probability up, and otherwise down.
func RandomWalk(n int, up float64, ends Boundary) (*Matrix, error) {
	switch {
	case n < 2:
		return nil, invalid("%d states; a random walk needs at least two", n)
	case !(up >= 0 && up <= 1):
		return nil, invalid("the probability of a step up is %g; it must lie between 0 and 1", up)
	case ends < Hold || ends > Wrap:
		return nil, invalid("the Boundary is %d; use Hold, Bounce, Absorb or Wrap", ends)
	}
	if err := checkSize(n); err != nil {
		return nil, err
	}
	return stochastic(sparse.Collect(n, func(add func(int, int, float64)) {
		for i := range n {
			below, above := max(i-1, 0), min(i+1, n-1)
			switch atEnd := i == 0 || i == n-1; {
			case ends == Wrap:
				below, above = (i+n-1)%n, (i+1)%n
			case ends == Absorb && atEnd:
				below, above = i, i
			case ends == Bounce && i == 0:
				below = above
			case ends == Bounce && i == n-1:
				above = below
			}
			add(i, below, 1-up)
			add(i, above, up)
		}
	}))
}

// Metropolis returns the Metropolis-Hastings chain that proposes steps from
// proposal and is in detailed balance with weights, a law that need not be
// normalised. Every step from a state of weight zero is accepted.
func Metropolis(weights []float64, proposal *Matrix) (*Matrix, error) {
	if proposal == nil {
		return nil, invalid("the proposal is nil")
	}
	if err := proposal.checkWeights("weight", weights); err != nil {
		return nil, err
	}
	var lost error
	a := sparse.Collect(proposal.Len(), func(add func(int, int, float64)) {
		proposal.p.Each(func(i, j int, q float64) {
			p := q
			if i != j && weights[i] > 0 {
				back := wide.From(weights[j]).Mul(wide.From(proposal.p.At(j, i))).Div(wide.From(weights[i]))
				if p = min(q, back.Float64()); p >= q*(1-0x1p-51) {
					p = q // rounding must not add a rejection
				} else if lost == nil {
					lost = proposal.checkStep(i, j, back)
				}
			}
			add(i, j, p)
			if p < q {
				add(i, i, q-p)
			}
		})
	})
	if lost != nil {
		return nil, lost
	}
	return newMatrix(a).withLabelsOf(proposal), nil
}

// checkStep fails if a computed probability is positive, but too small to store.
func (m *Matrix) checkStep(from, to int, p wide.Float) error {
	if !p.IsZero() && p.Float64() == 0 {
		return invalid("the step from state %s to %s would have a probability below %g; put states between them",
			m.Label(from), m.Label(to), math.SmallestNonzeroFloat64)
	}
	return nil
}

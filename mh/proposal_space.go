package mh

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/space"
)

// A flatProposal is one of ours whose ratio treats a longitude and a latitude as
// plain numbers.
type flatProposal func(dst, x []float64, rng *rand.Rand) float64

func (f flatProposal) Propose(dst, x []float64, rng *rand.Rand) float64 { return f(dst, x, rng) }

// fitted adapts this package's proposals in p, once built, to the parameters
// that are not smooth. Symmetric steps stay so when rounded or wrapped.
func fitted(p Proposal, s *space.Map) Proposal {
	if len(s.Special()) == 0 {
		return p
	}
	symmetric := false
	switch p := p.(type) {
	case *mixture:
		for i, part := range p.parts {
			p.parts[i] = fitted(part, s)
		}
		return p
	case box, *gaussian:
		symmetric = true
	case flatProposal:
	default:
		return p
	}
	return ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		logRatio := p.Propose(dst, x, rng)
		if symmetric {
			snap(dst, s)
		}
		return logRatio + s.LogArea(dst) - s.LogArea(x)
	})
}

// snap rounds the discrete parameters of x and wraps those on a circle.
func snap(x []float64, s *space.Map) {
	for _, c := range s.Special() {
		if c.Kind == space.Discrete {
			x[c.First] = math.Floor(x[c.First] + 0.5)
		} else {
			x[c.First] = c.Wrap(x[c.First])
		}
	}
}

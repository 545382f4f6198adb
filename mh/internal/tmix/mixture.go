// Package tmix fits and evaluates mixtures of multivariate Student-t densities,
// the proposals of the self-tuned Metropolis method. It works in each
// component's whitened coordinates and allocates nothing per point, which
// gonum's distmv.StudentsT does not offer.
package tmix

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
)

// Mixture is a set of components whose weights sum to one.
type Mixture []Component

// Pick draws a component by weight.
func (m Mixture) Pick(rng *rand.Rand) int {
	if len(m) == 1 {
		return 0
	}
	left := rng.Float64()
	for k := range m[1:] {
		if left -= m[k].Weight; left < 0 {
			return k
		}
	}
	return len(m) - 1
}

// Normalise scales the weights to sum to one, and lifts the smallest so that
// every component is still proposed.
func (m Mixture) Normalise() {
	const spread = 0.1
	sum := 0.0
	for k := range m {
		sum += m[k].Weight
	}
	for k := range m {
		m[k].Weight = (1-spread)*m[k].Weight/sum + spread/float64(len(m))
	}
}

// Place is a point as a Mixture sees it.
type Place struct {
	Z       [][]float64 // whitened coordinates, by component
	LogPart []float64   // each component's part of the density
	LogProb float64
}

// NewPlace returns room for a point of m.
func (m Mixture) NewPlace() Place {
	p := Place{Z: make([][]float64, len(m)), LogPart: cacheline.Floats(len(m))}
	for k := range m {
		p.Z[k] = cacheline.Floats(len(m[k].Centre))
	}
	return p
}

// Locate sets p to the point u, using scratch.
func (m Mixture) Locate(p *Place, u, scratch []float64) {
	for k := range m {
		m[k].Whiten(p.Z[k], u, scratch)
	}
	m.Weigh(p, scratch)
}

// Weigh sets the densities of p from its coordinates, using scratch.
func (m Mixture) Weigh(p *Place, scratch []float64) {
	top := math.Inf(-1)
	for k := range m {
		p.LogPart[k] = m[k].logProb(p.Z[k], scratch)
		top = max(top, p.LogPart[k])
	}
	p.LogProb = top
	if len(m) > 1 {
		sum := 0.0
		for _, part := range p.LogPart {
			sum += vec.ExpOf(part - top)
		}
		p.LogProb += vec.LogOf(sum)
	}
}

// LogShare returns the log probability that p came from component k.
func (p *Place) LogShare(k int) float64 { return p.LogPart[k] - p.LogProb }

// Owner draws a component by its share in p.
func (p *Place) Owner(rng *rand.Rand) int {
	if len(p.Z) == 1 {
		return 0
	}
	left := rng.Float64()
	for k := range p.Z[1:] {
		if left -= vec.ExpOf(p.LogShare(k)); left < 0 {
			return k
		}
	}
	return len(p.Z) - 1
}

package mh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Proposal writes a candidate to dst and returns log q(x|dst) - log q(dst|x),
// which is 0 for a symmetric proposal. dst arrives as a copy of x. A candidate
// that breaks a [Constraint] is rejected.
//
// Chains call Propose from several goroutines at once, so a Proposal with
// scratch state must be a [ProposalCloner].
type Proposal interface {
	Propose(dst, x []float64, rng *rand.Rand) (logRatio float64)
}

// ProposalCloner is a Proposal with scratch state. Each chain gets a clone. If
// the state lasts from step to step, checkpoints keep it through
// [encoding.BinaryMarshaler] and [encoding.BinaryUnmarshaler].
type ProposalCloner interface {
	Clone() Proposal
}

// ProposalFunc is a func as a Proposal. Chains call it from several goroutines
// at once, so it must not write to shared variables.
type ProposalFunc func(dst, x []float64, rng *rand.Rand) (logRatio float64)

// Propose calls f.
func (f ProposalFunc) Propose(dst, x []float64, rng *rand.Rand) float64 { return f(dst, x, rng) }

// A blueprint is one of this package's proposals. It is checked and built for
// each chain, on the chain's random stream.
type blueprint func(dim int, rng *rand.Rand) (Proposal, error)

// Propose serves a user's Proposal that delegates to one of ours.
func (b blueprint) Propose(dst, x []float64, rng *rand.Rand) float64 {
	p, err := b(len(x), rng)
	if err != nil {
		panic(errorf(ErrConfig, "%w", err))
	}
	return p.Propose(dst, x, rng)
}

// build returns p as one chain uses it.
func build(p Proposal, dim int, rng *rand.Rand) (Proposal, error) {
	switch p := p.(type) {
	case nil:
		return nil, fmt.Errorf("a Proposal is nil")
	case blueprint:
		return p(dim, rng)
	}
	clone, _ := cloneOf(p)
	return clone, nil
}

// Box returns the proposal that moves each parameter uniformly by up to its
// half-width either way. A single half-width serves all parameters.
func Box(halfWidths ...float64) Proposal {
	halfWidths = slices.Clone(halfWidths)
	return blueprint(func(dim int, _ *rand.Rand) (Proposal, error) {
		if len(halfWidths) != 1 && len(halfWidths) != dim {
			return nil, fmt.Errorf("the Box has %d half-widths for %d parameters; give one, or one for each", len(halfWidths), dim)
		}
		for i, h := range halfWidths {
			if !(h > 0) || math.IsInf(h, 0) {
				return nil, fmt.Errorf("half-width %d of the Box is %v; it must be positive and finite", i, h)
			}
		}
		return box(slices.Repeat(halfWidths, dim/len(halfWidths))), nil
	})
}

type box []float64

func (b box) Propose(dst, x []float64, rng *rand.Rand) float64 {
	for i, h := range b {
		dst[i] = x[i] + h*(2*rng.Float64()-1)
	}
	return 0
}

// Gaussian returns the proposal that adds a normal step with covariance cov.
func Gaussian(cov mat.Symmetric) Proposal {
	var root square.Matrix
	ok := false
	if cov != nil && cov.SymmetricDim() > 0 {
		root, ok = square.Matrix{N: cov.SymmetricDim(), Data: mat.DenseCopyOf(cov).RawMatrix().Data}.Cholesky()
	}
	return blueprint(func(dim int, _ *rand.Rand) (Proposal, error) {
		switch {
		case root.N != dim:
			return nil, fmt.Errorf("the Gaussian proposal has a %d by %d covariance for %d parameters", root.N, root.N, dim)
		case !ok || math.IsInf(root.LogDiagonal(), 0):
			return nil, fmt.Errorf("the covariance of the Gaussian proposal is not finite and positive definite")
		}
		return &gaussian{root.Data, cacheline.Floats(dim)}, nil
	})
}

type gaussian struct{ root, z []float64 }

func (g *gaussian) Propose(dst, x []float64, rng *rand.Rand) float64 {
	for i := range g.z {
		g.z[i] = rng.NormFloat64()
	}
	vec.MatVec(dst, g.root, g.z)
	vec.Axpy(dst, 1, x)
	return 0
}

// Weighted is a Proposal with its weight in a [Mixture].
type Weighted struct {
	Weight   float64
	Proposal Proposal
}

// Mixture returns the proposal that picks one of the parts by weight at each
// step, and uses that part's own Hastings ratio.
func Mixture(parts ...Weighted) Proposal {
	parts = slices.Clone(parts)
	return blueprint(func(dim int, rng *rand.Rand) (Proposal, error) {
		m := &mixture{}
		for i, part := range parts {
			p, err := build(part.Proposal, dim, rng)
			if err != nil {
				return nil, fmt.Errorf("part %d of the Mixture: %w", i, err)
			}
			m.parts, m.weights = append(m.parts, p), append(m.weights, part.Weight)
		}
		return m, normalise(m.weights, "Mixture")
	})
}

// normalise checks the weights of a proposal's parts, and scales them to sum to one.
func normalise(weights []float64, proposal string) error {
	for i, w := range weights {
		if !(w >= 0) || math.IsInf(w, 0) {
			return fmt.Errorf("weight %d of the %s is %v; it must be finite and not negative", i, proposal, w)
		}
	}
	total := vec.Sum(weights)
	if total == 0 {
		return fmt.Errorf("the %s has no part with a positive weight", proposal)
	}
	vec.Scale(weights, 1/total, weights)
	return nil
}

type mixture struct {
	parts   []Proposal
	weights []float64
}

func (m *mixture) Propose(dst, x []float64, rng *rand.Rand) float64 {
	return m.parts[pick(m.weights, rng.Float64())].Propose(dst, x, rng)
}

// pick returns the index of the weight in which the running sum passes at.
func pick(weights []float64, at float64) (chosen int) {
	for i, w := range weights {
		if w > 0 {
			if chosen, at = i, at-w; at < 0 {
				break
			}
		}
	}
	return chosen
}

package mh

import "slices"

// Staged returns a Target whose log density comes in two stages. slow gets the
// first numSlow parameters, does the expensive work, and returns a func that
// finishes the log density cheaply from all dim parameters. Each chain keeps
// the two latest such funcs, for its current and its proposed point, so they
// must not share scratch memory. Chains call slow from several goroutines at once.
//
// Sample it with [FastSlow].
func Staged(dim, numSlow int, slow func(slow []float64) (logProb func(x []float64) float64)) Target {
	return &staged{dim: dim, numSlow: numSlow, slow: slow}
}

type staged struct {
	dim, numSlow int
	slow         func([]float64) func([]float64) float64
	cache        *[2]stage // the latest first; only clones have one
}

type stage struct {
	slow    []float64
	logProb func([]float64) float64
}

func (s *staged) Dim() int { return s.dim }

func (s *staged) Err() error {
	if s.numSlow < 1 || s.numSlow >= s.dim {
		return errorf(ErrConfig, "Staged has %d slow parameters of %d; it needs at least one slow and one fast", s.numSlow, s.dim)
	}
	return nil
}

func (s *staged) Clone() Target {
	clone := *s
	clone.cache = new([2]stage)
	return &clone
}

func (s *staged) LogProb(x []float64) float64 {
	key, c := x[:s.numSlow], s.cache
	if c == nil {
		return s.slow(slices.Clone(key))(x)
	}
	if !slices.Equal(c[0].slow, key) {
		if !slices.Equal(c[1].slow, key) {
			c[1] = stage{logProb: s.slow(slices.Clone(key)), slow: append(c[1].slow[:0], key...)}
		}
		c[0], c[1] = c[1], c[0]
	}
	return c[0].logProb(x)
}

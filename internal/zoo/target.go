package zoo

import (
	"math/rand/v2"

	"github.com/ergodic/ergodic/mh"
)

// Target returns l for a sampler, with or without its gradient.
func (l Law) Target(gradient bool) mh.Target {
	var info mh.Info
	for i, b := range l.Bounds {
		info.Constraints = append(info.Constraints, mh.Bounded(i, b[0], b[1]))
	}
	return mh.With(target{l, l.New(), gradient}, info)
}

type target struct {
	law      Law
	density  Density
	gradient bool
}

type gradTarget struct{ target }

func (t target) Dim() int                                  { return t.law.Dim }
func (t target) LogProb(x []float64) float64               { return t.density(nil, x) }
func (t gradTarget) LogProbGrad(grad, x []float64) float64 { return t.density(grad, x) }

func (t target) Clone() mh.Target {
	if t.density = t.law.New(); t.gradient {
		return gradTarget{t}
	}
	return t
}

// Exact returns n independent draws, by parameter.
func (l Law) Exact(n int, rng *rand.Rand) [][]float64 {
	columns, x := make([][]float64, l.Dim), make([]float64, l.Dim)
	for i := range columns {
		columns[i] = make([]float64, n)
	}
	for j := range n {
		l.Draw(x, rng)
		for i, v := range x {
			columns[i][j] = v
		}
	}
	return columns
}

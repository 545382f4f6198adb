package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// A sieve seeks the starts that lead to a new mode, without climbing from the
// others. Beside a wide mode, a narrow one may draw one climb in a hundred. But
// where the known modes are Gaussian far out, a single value shows that a start
// lies on the slopes of another.
type sieve struct {
	Explained, Unexplained int // starts
	whiten                 []square.Matrix
}

// sift tries the scout's next start. It tells whether to go on, which may be
// with a climb.
func (s *survey) sift(sc *scout) (more bool) {
	v, dim := &sc.Sieve, sc.free.w.space.Free()
	quota := min(100*dim, 1000) / len(s.scouts)
	if sc.Done > 0 || v.Unexplained > 1+v.Explained || v.Explained+v.Unexplained > quota || !guessStart(sc.free, sc.eval, reachOf(sc.eval, v.Explained), 40) {
		return false
	}
	u, offset, z := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	height, expected := sc.free.position(u), math.Inf(-1)
	for m, mode := range s.Modes {
		if m == len(v.whiten) {
			v.whiten = append(v.whiten, mode.Whitener())
		}
		vec.AxpyTo(offset, -1, mode.At, u)
		vec.MatVec(z, v.whiten[m].Data, offset)
		expected = max(expected, mode.Height-vec.Dot(z, z)/2)
	}
	switch {
	case math.Abs(height-expected) < 2+0.01*(s.Modes[0].Height-expected):
		v.Explained++
	case height > expected && v.Explained > 2+2*v.Unexplained:
		sc.climber.Start(u, height)
		sc.Busy = true
	default:
		v.Unexplained++
	}
	return true
}

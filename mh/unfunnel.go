package mh

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/funnel"
)

// departure returns how far the log density strays from an approximation: the
// range of their difference over n draws from that, but for a sixteenth at each end.
func departure(free *freeView, n int, draw func(u []float64, rng *rand.Rand) (logDensity float64)) float64 {
	u, excess := make([]float64, free.w.space.Free()), make([]float64, n)
	for i := range excess {
		logDensity := draw(u, free.w.rng)
		excess[i] = free.Value(u) - logDensity
	}
	if slices.Sort(excess); math.IsInf(excess[n/16], -1) {
		return math.Inf(1)
	}
	return excess[n-1-n/16] - excess[n/16]
}

// seekFunnel sets the diggers to work if one coordinate sets the scale of others.
// No draws could show what is needed of its neck, since they hardly get there.
func (s *survey) seekFunnel() {
	if s.diggers[0] == nil || len(s.Modes) == 0 {
		return
	}
	sc, mode := s.scouts[0], &s.Modes[0]
	if departure(sc.free, 12, mode.Draw) < 0.75 {
		return
	}
	widths := sc.climber.Widths(mode)
	if axis, found := funnel.ScaleAxis(sc.free, mode.At, widths, sc.free.w.rng); found {
		s.diggers[0].Start(axis, mode.At, widths, -1)
		s.diggers[1].Start(axis, mode.At, widths, 1)
	}
}

// dig does a piece of chain k's share of the digging, and tells whether more remains.
func (s *survey) dig(k int) (more bool) {
	for i, d := range s.diggers {
		if d != nil && i%len(s.scouts) == k && d.Busy {
			d.Step()
			return true
		}
	}
	return false
}

// unfunnel changes the chains' free coordinates to those of the funnel that was
// dug, if it holds all the modes and the density is more nearly Gaussian in them.
func (s *survey) unfunnel() (done bool) {
	if s.diggers[0] == nil {
		return false
	}
	f, ok := funnel.Join(s.diggers[0], s.diggers[1])
	if !ok {
		return false
	}
	free, warp := s.scouts[0].free, funnel.NewWarp(f)
	if slices.ContainsFunc(s.Modes[1:], func(m climb.Peak) bool { return m.Summit && m.Settled && !warp.Covers(&m) }) {
		return false
	}
	plain, before := free.w.space, departure(free, 64, s.Modes[0].Draw)
	free.w.space = plain.Warped(warp)
	after := departure(free, 64, f.Sampler())
	if free.w.space = plain; !(after < before) {
		return false
	}
	s.Funnel, s.Modes = f, []climb.Peak{f.Peak()}
	s.useFunnel()
	return true
}

func (s *survey) useFunnel() {
	if len(s.Funnel.Cuts) > 0 {
		for _, sc := range s.scouts {
			sc.free.w.space = sc.free.w.space.Warped(funnel.NewWarp(s.Funnel))
		}
	}
}

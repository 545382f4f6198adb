package mh

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/funnel"
)

// departure returns how far the log density strays from a Gaussian: its range
// over a dozen draws from that, less what the Gaussian explains. more may
// explain more, at the point last evaluated.
func departure(free *freeView, p *climb.Peak, more func(z []float64) float64) float64 {
	z, u, excess := make([]float64, len(p.At)), make([]float64, len(p.At)), make([]float64, 12)
	for i := range excess {
		for j := range z {
			z[j] = free.w.rng.NormFloat64()
		}
		vec.MatTVec(u, p.Axes.Data, z)
		vec.Axpy(u, 1, p.At)
		if excess[i] = free.Value(u) + vec.Dot(z, z)/2; math.IsInf(excess[i], -1) {
			return math.Inf(1)
		} else if more != nil {
			excess[i] -= more(z)
		}
	}
	return slices.Max(excess) - slices.Min(excess)
}

// seekFunnel sets the diggers to work if one coordinate sets the scale of others.
// No draws could show what is needed of its neck, since they hardly get there.
func (s *survey) seekFunnel() (found bool) {
	if s.diggers[0] == nil || len(s.Modes) == 0 || slices.ContainsFunc(s.Modes[1:], func(m climb.Peak) bool { return m.Summit && m.Settled }) {
		return false
	}
	sc, mode := s.scouts[0], &s.Modes[0]
	if s.Departure = departure(sc.free, mode, nil); s.Departure < 1.5 {
		return false
	}
	widths := sc.climber.Widths(mode)
	axis, found := funnel.ScaleAxis(sc.free, mode.At, widths, sc.free.w.rng)
	if found {
		s.diggers[0].Start(axis, mode.At, widths, -1)
		s.diggers[1].Start(axis, mode.At, widths, 1)
	}
	return found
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
// dug, if the density is more nearly Gaussian in them.
func (s *survey) unfunnel() {
	if s.diggers[0] == nil {
		return
	}
	f, ok := funnel.Join(s.diggers[0], s.diggers[1])
	if !ok {
		return
	}
	free, warp, peak := s.scouts[0].free, funnel.NewWarp(f), f.Peak()
	plain := free.w.space
	free.w.space = plain.Warped(warp)
	after := departure(free, &peak, func(z []float64) float64 { return warp.LogMass() + z[f.Axis]*z[f.Axis]/2 })
	if free.w.space = plain; after < s.Departure {
		s.Funnel, s.Modes = f, []climb.Peak{peak}
		s.useFunnel()
	}
}

func (s *survey) useFunnel() {
	if len(s.Funnel.Cuts) > 0 {
		for _, sc := range s.scouts {
			sc.free.w.space = sc.free.w.space.Warped(funnel.NewWarp(s.Funnel))
		}
	}
}

package mh

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// merge adds the peaks that a valley parts from every known mode.
func (s *survey) merge(peaks []climb.Peak) {
	rank := func(p *climb.Peak) float64 {
		if p.Summit {
			return p.LogMass() + 3 + float64(len(p.At))
		}
		return p.LogMass()
	}
	peaks = append(s.Modes, peaks...)
	slices.SortStableFunc(peaks, func(a, b climb.Peak) int { return cmp.Compare(rank(&b), rank(&a)) })
	s.Modes = nil
	for _, p := range peaks {
		if slices.ContainsFunc(s.Modes, func(m climb.Peak) bool { return climb.Joined(s.scouts[0].free, &m, &p) }) {
			continue
		}
		if len(s.Modes) < maxModes {
			s.Modes = append(s.Modes, p)
		} else if p.LogMass() > s.Modes[0].LogMass()-7 {
			s.Overflow = true
		}
	}
}

// weigh leaves out the modes without weight, and aborts if one that matters has no end.
func (s *survey) weigh() {
	if len(s.Modes) == 0 {
		return
	}
	top := slices.MaxFunc(s.Modes, func(a, b climb.Peak) int { return cmp.Compare(a.Height, b.Height) }).Height
	dim := float64(len(s.Modes[0].At))
	byMass := func(a, b climb.Peak) int { return cmp.Compare(b.LogMass(), a.LogMass()) }
	heaviest := slices.MinFunc(s.Modes, byMass)
	var finite []climb.Peak
	for _, m := range s.Modes {
		switch err := s.endless(&m, m.LogMass() < heaviest.LogMass()+negligible); {
		case err == nil:
			finite = append(finite, m)
		case m.Height >= top+negligible-dim:
			abort(err)
		default:
			s.Endless++
		}
	}
	s.Modes = finite
	slices.SortStableFunc(s.Modes, byMass)
	heaviest = s.Modes[0]
	all := len(s.Modes)
	s.Modes = slices.DeleteFunc(s.Modes, func(m climb.Peak) bool {
		margin := 0.0
		if !m.Summit || !heaviest.Summit {
			margin = dim // their weights are rough
		}
		return m.LogMass() < heaviest.LogMass()+negligible-margin-1e-12*math.Abs(heaviest.Height)
	})
	s.Slight += all - len(s.Modes)
}

// endless returns an error if the density has no end around m. A light peak may
// be as thin as a flat direction makes one, for lying deep in a funnel.
func (s *survey) endless(m *climb.Peak, light bool) error {
	free, climber := s.scouts[0].free, s.scouts[0].climber
	stretched := func() error { return stretchError(free.w, m.Height, m.Axes.T().RowNorms(), climber.Widths(m)) }
	if !light {
		err := stretched()
		if err != nil && !m.Settled { // its axes may be those of a wider place
			climber.Remeasure(m)
			*m = *climber.Peak()
			err = stretched()
		}
		if err != nil {
			return err
		}
	}
	widths := m.Axes.T().RowNorms()
	for i := range m.At {
		if err := escapeError(free, m.At, m.Height, m.Axes.Row(i), widths); err != nil {
			return err
		}
	}
	return nil
}

// review adds what the survey found to a result.
func (s *survey) review(r *Result) (objections []objection) {
	if len(s.Modes) > 1 {
		r.Notes = append(r.Notes, fmt.Sprintf("the chains were spread over %d separate maxima", len(s.Modes)))
	}
	if len(s.Funnel.Cuts) > 0 {
		r.Method += "; rescaled along " + s.scouts[0].free.w.space.FreeName(s.Funnel.Axis)
	}
	if s.Slight > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("local maxima left out for a weight below %.0e: %d", math.Exp(negligible), s.Slight))
	}
	if s.Endless > 0 {
		r.Notes = append(r.Notes, "far below its maximum the density has a plateau without end, which was left out; bounds or priors would close it")
	}
	if s.Overflow && r.Tempering == nil {
		objections = append(objections, objection{final: true, text: fmt.Sprintf(
			"the density has more than %d modes, too many to weigh one by one; use Tempered, or remove the symmetry that repeats them", maxModes)})
	}
	return objections
}

// unvisited objects if the draws have passed by a mode of some weight, as they
// may when there are fewer chains than modes.
func (s *survey) unvisited(d *diag.Draws) []objection {
	if len(s.Modes) < 2 {
		return nil
	}
	w := s.scouts[0].free.w
	fit := firstFit(setup{walkers: []*walker{w}, modes: s.Modes})
	if len(fit) != len(s.Modes) {
		return nil
	}
	place, visits := fit.NewPlace(), make([]int, len(fit))
	x, u, scratch := make([]float64, len(w.x)), make([]float64, w.space.Free()), make([]float64, w.space.Free())
	for k := range d.NumChains() {
		values := d.Chain(k).Values
		for row := 0; row < len(values[0]); row += 1 + d.Len()/2000 {
			for i := range x {
				x[i] = values[i][row]
			}
			w.space.ToFree(u, x)
			fit.Locate(&place, u, scratch)
			visits[max(0, slices.Index(place.LogPart, slices.Max(place.LogPart)))]++
		}
	}
	for k, mode := range s.Modes {
		if visits[k] == 0 && mode.Summit && mode.Settled && mode.LogMass() > s.Modes[0].LogMass()-3 {
			w.space.ToUser(x, mode.At)
			return []objection{{final: true, text: (&PointError{w.space.Names(), x, errors.New(
				"no draw came near one of the modes; use Tempered, or leave Method nil")}).Error()}}
		}
	}
	return nil
}

package progress

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ergodic/ergodic/mh"
)

const (
	// A chain has stalled if one step lasts slowStep times as long as its mean
	// step and at least longStep, or if it has not moved in stuckSteps.
	slowStep, longStep, stuckSteps = 20, 30 * time.Second, 2000
	// longFirstStep takes their place for a chain that has made no step yet.
	longFirstStep = 10 * time.Minute
)

// A status is a Progress with what its history adds.
type status struct {
	mh.Progress
	steps, evaluations int // of the last chain, and of all
	elapsed            time.Duration
	left               time.Duration // 0 if unknown
	done               float64       // the share of the phase, as far as its end is known
	stalls             []stall
}

type stall struct {
	chain int
	how   string
}

// A tracker follows one run through time.
type tracker struct {
	began time.Time
	last  mh.Progress

	phaseBegan time.Time
	phaseSteps int     // at that time; not 0 in a resumed run
	essPerStep float64 // when the ESS was last measured
	chains     []pace
}

// pace is the history of one chain.
type pace struct {
	waitingSince time.Time     // for the present step to end
	worked       time.Duration // in the steps before it
	steps        int
}

func newTracker(p mh.Progress, now time.Time) *tracker {
	return &tracker{
		began: now, last: p, phaseBegan: now, phaseSteps: slices.Min(p.Steps),
		chains: slices.Repeat([]pace{{waitingSince: now}}, len(p.Steps)),
	}
}

func (t *tracker) update(p mh.Progress, now time.Time) status {
	s := status{Progress: p, steps: slices.Min(p.Steps), elapsed: now.Sub(t.began)}
	for k, n := range p.Evaluations {
		s.evaluations += n
		if how := t.stalled(k, p, now); how != "" && !p.Last {
			s.stalls = append(s.stalls, stall{k, how})
		}
	}
	if p.Phase != t.last.Phase {
		t.phaseBegan, t.phaseSteps = now, s.steps
	}
	if p.ESS > 0 && p.ESS != t.last.ESS {
		t.essPerStep = p.ESS / float64(s.steps)
	}
	t.last = p

	goal := float64(p.Goal)
	if t.essPerStep > 0 {
		goal = max(goal, p.MinESS/t.essPerStep)
	}
	if goal > 0 {
		s.done = float64(s.steps) / goal
	}
	if taken := s.steps - t.phaseSteps; p.Phase == mh.Sampling && taken > 0 && !p.Last {
		left := float64(now.Sub(t.phaseBegan)) * (goal - float64(s.steps)) / float64(taken)
		s.left = time.Duration(min(left, math.MaxInt64/2)).Round(time.Second)
	}
	return s
}

// stalled says in what way chain k has stalled, if it has.
func (t *tracker) stalled(k int, p mh.Progress, now time.Time) string {
	c := &t.chains[k]
	waited := now.Sub(c.waitingSince)
	switch {
	case p.Evaluations[k] != t.last.Evaluations[k] || p.Steps[k] != t.last.Steps[k]:
		c.worked, c.steps = c.worked+waited, c.steps+max(1, p.Steps[k]-t.last.Steps[k])
		c.waitingSince = now
	case !p.Busy[k]:
		c.waitingSince = now
	case waited > c.patience():
		return fmt.Sprintf("has been in one step for %v", waited.Round(time.Second))
	}
	if p.Unmoved[k] >= stuckSteps {
		return fmt.Sprintf("has not moved in %d steps", p.Unmoved[k])
	}
	return ""
}

func (c *pace) patience() time.Duration {
	if c.steps == 0 {
		return longFirstStep
	}
	return max(longStep, c.worked/time.Duration(c.steps)*slowStep)
}

// headline names the phase, or says that the run ended before its time.
func (s *status) headline() string {
	if s.Last && s.Phase != mh.Finished {
		return "stopped while " + s.Phase.String()
	}
	return s.Phase.String()
}

package mh

import (
	"slices"

	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/funnel"
	"github.com/ergodic/ergodic/mh/internal/square"
)

const (
	// maxClimbDim is the most parameters for which methods that can do without
	// a climb still take one.
	maxClimbDim = 100
	// climbsPerRound is the number of starts from which modes are sought, if
	// climbs are cheap. Rounds go on while they find new modes.
	climbsPerRound, maxClimbRounds = 16, 32
	// cheapClimbs is the number of evaluations up to which a round climbs more often still.
	cheapClimbs = 700
	// maxModes is the most modes that are kept.
	maxModes = 64
	// negligible is the log of the weight below which a mode is left out.
	negligible = -14
)

// The stages of a survey.
const (
	starting = iota
	climbing
	polishing
	sifting
	digging
	placing
	surveyed
)

// A survey takes the chains to their starts. If the plan has a climb, it climbs
// from many random points, weighs the modes that it reaches, and spreads the
// chains over them.
type survey struct {
	plan    plan
	init    [][]float64
	scouts  []*scout
	diggers [2]*funnel.Digger // down and up a funnel; nil if none is sought
	findings
}

type findings struct {
	Stage, Rounds, Barren int
	Modes                 []climb.Peak  // heaviest first
	Slight, Endless       int           // maxima left out
	Straight              []int         // see straighten
	Overflow              bool          // there were more than maxModes
	Funnel                funnel.Funnel // without cuts, if there is none
}

// A scout is one chain's part in a survey.
type scout struct {
	free    *freeView
	eval    *evaluator
	climber *climb.Climber
	errand
}

type errand struct {
	Started, Busy, Hurried bool
	Done, Since            int // climbs or polishes in this stage, and the evaluations before it
	Peaks                  []climb.Peak
	Whiten                 square.Matrix // for the first peak, if it is a summit
	Sieve                  sieve
}

func newSurvey(p plan, init [][]float64, chains []*chain) *survey {
	s := &survey{plan: p, init: init}
	for _, c := range chains {
		sc := &scout{free: newFreeView(c.walker), eval: c.eval}
		if p.climb {
			sc.climber = climb.New(sc.free, c.space.Free(), p.slow)
		}
		s.scouts = append(s.scouts, sc)
	}
	if dim := chains[0].space.Free(); p.unfunnel && p.climb && 2 < dim && dim <= maxClimbDim {
		for i := range s.diggers {
			s.diggers[i] = funnel.NewDigger(s.scouts[i%len(chains)].free, dim)
		}
	}
	return s
}

func (s *survey) persist(a *archive.Archive) {
	if a.Visit(&s.findings); a.Loading() {
		s.useStraight()
		s.useFunnel()
	}
	for _, d := range s.diggers {
		if d != nil {
			d.Persist(a)
		}
	}
	for _, sc := range s.scouts {
		if a.Visit(&sc.errand); sc.climber != nil {
			sc.climber.Persist(a)
		}
	}
}

// step does a piece of chain k's work in this stage, and tells whether more
// remains. In a hurry, it climbs no further.
func (s *survey) step(k int, hurry bool) (more bool) {
	sc := s.scouts[k]
	switch {
	case hurry && s.Stage > starting && s.Stage < placing:
		if sc.Busy {
			sc.Peaks = append(sc.Peaks, *sc.climber.Peak())
		}
		sc.Busy, sc.Hurried = false, true
	case sc.Busy:
		if sc.Busy = sc.climber.Step(); !sc.Busy {
			sc.Peaks = append(sc.Peaks, *sc.climber.Peak())
			sc.Done++
			if first := &sc.Peaks[0]; len(sc.Peaks) == 1 && first.Summit && s.Stage == climbing {
				sc.Whiten = first.Whitener()
			}
		} else if sc.Whiten.N > 0 && sc.climber.Nears(&sc.Peaks[0], sc.Whiten) {
			sc.Busy = false
			sc.Done++
		}
		return true
	case s.Stage == starting:
		s.start(k)
	case s.Stage == climbing:
		sc.Busy = s.beginClimb(k)
	case s.Stage == polishing:
		if next := k + sc.Done*len(s.scouts); next < len(s.Modes) {
			sc.climber.Polish(&s.Modes[next])
			sc.Busy = true
		}
	case s.Stage == sifting:
		return s.sift(sc)
	case s.Stage == digging:
		return s.dig(k)
	case sc.Done == 0:
		sc.Done++
		s.place(k)
	}
	return sc.Busy
}

func (s *survey) start(k int) {
	sc := s.scouts[k]
	if sc.Done++; sc.Done > 1 {
		return
	}
	switch {
	case len(s.init) == 0:
		sc.Started = guessStart(sc.free, sc.eval, 2, maxStartTries)
	case len(s.init) == len(s.scouts):
		startAt(sc.free.w, sc.eval, s.init[k])
		sc.Started = true
	default:
		startAt(sc.free.w, sc.eval, s.init[0])
		s.scatter(sc)
		sc.Started = true
	}
}

func (s *survey) scatter(sc *scout) {
	if s.plan.scatter != nil {
		scatterBy(sc.free.w, s.plan.scatter)
	} else {
		scatterAround(sc.free)
	}
}

// beginClimb starts the scout's next climb, if it has one. Climbs beyond each
// chain's first stop at a cost of about a third of an easy run.
func (s *survey) beginClimb(k int) bool {
	sc := s.scouts[k]
	u := make([]float64, sc.free.w.space.Free())
	if sc.Done > 0 || s.Rounds > 0 {
		chains, spent := len(s.scouts), sc.eval.calls-sc.Since
		allowance := (1000 + 150*len(u)) * min(1+8*s.Rounds, 30) / chains
		if len(s.init) > 0 || spent > allowance || sc.Done*chains >= climbsPerRound && (spent > cheapClimbs/chains || sc.Done*chains >= 4*climbsPerRound) {
			return false
		}
		if !guessStart(sc.free, sc.eval, reachOf(sc.eval, sc.Done), 40) {
			return false
		}
	}
	height := sc.free.position(u)
	if height < -1e6 && len(s.init) == 0 && (k+sc.Done)%2 == 0 {
		height = drawIn(sc.free, u, height)
	}
	sc.climber.Start(u, height)
	return true
}

// reachOf returns how far from the origin a scout's nth random start may lie.
func reachOf(e *evaluator, n int) float64 {
	if e.start == nil && n%2 == 1 {
		return 8
	}
	return 2
}

func (s *survey) place(k int) {
	sc := s.scouts[k]
	if len(s.Modes) > 0 {
		// If even a mode's centre lies far below its height, the climb was given a wrong
		// value. No later test could tell, with all the chains on one point.
		if mode, w := &s.Modes[k%len(s.Modes)], sc.free.w; scatterOver(sc.free, mode) && len(s.Funnel.Cuts) == 0 {
			excess := mode.Height - sc.free.position(make([]float64, len(mode.At)))
			sc.eval.checkRepeatable(w.x, w.logp+excess)
		}
	}
	if s.plan.approach {
		approach(sc.free)
	}
	if w := sc.free.w; s.plan.gradient && k < 2 {
		own := w.space
		w.space = own.Unwarped() // so that a wrong component can be named
		checkGradient(sc.free)
		w.space = own
	}
}

// conclude ends a stage, and tells whether it was the last.
func (s *survey) conclude() (done bool) {
	var peaks []climb.Peak
	hurried := false
	for _, sc := range s.scouts {
		peaks, hurried = append(peaks, sc.Peaks...), hurried || sc.Hurried
		sc.errand = errand{Started: sc.Started, Since: sc.eval.calls}
	}
	switch s.Stage {
	case starting:
		s.shareStarts()
		if !s.plan.climb {
			s.Stage = digging
		}
	case climbing:
		known := s.settled()
		s.merge(peaks)
		if s.Rounds++; s.settled() > known {
			s.Barren = 0
		} else {
			s.Barren++
		}
		// Where there are two maxima there may be more.
		if s.settled() > 1 && s.Barren < s.patience() && s.Rounds < maxClimbRounds && len(s.init) == 0 && !s.Overflow {
			return false
		}
	case polishing:
		if !hurried {
			s.Modes = nil
		}
		s.merge(peaks)
		s.weigh()
		if len(s.init) > 0 || len(s.Modes) == 0 || s.Overflow || hurried || s.Rounds >= maxClimbRounds {
			s.Stage = sifting
			s.seekFunnel()
		}
	case sifting:
		if s.Rounds++; s.addsMode(peaks) {
			s.Stage = polishing
			return false
		}
		s.seekFunnel()
	case digging:
		if hurried || !s.unfunnel() {
			s.straighten()
		}
	}
	s.Stage++
	return s.Stage == surveyed
}

// addsMode merges the peaks if one of them is a new mode of some weight.
func (s *survey) addsMode(peaks []climb.Peak) bool {
	peaks = slices.DeleteFunc(peaks, func(p climb.Peak) bool {
		return !p.Settled || p.LogMass() < s.Modes[0].LogMass()+negligible ||
			slices.ContainsFunc(s.Modes, func(m climb.Peak) bool { return climb.Joined(s.scouts[0].free, &m, &p) })
	})
	if len(peaks) > 0 {
		s.merge(peaks)
	}
	return len(peaks) > 0
}

// patience returns the number of rounds without a new mode that end the search.
func (s *survey) patience() int {
	if s.Modes[1].LogMass() < s.Modes[0].LogMass()+negligible {
		return 1
	}
	return 3
}

// settled counts the modes whose climbs came to rest.
func (s *survey) settled() (n int) {
	for _, m := range s.Modes {
		if m.Settled {
			n++
		}
	}
	return n
}

// shareStarts lets chains that found no start set out from one that did.
func (s *survey) shareStarts() {
	lucky := slices.IndexFunc(s.scouts, func(sc *scout) bool { return sc.Started })
	if lucky < 0 {
		calls, nans := 0, 0
		for _, sc := range s.scouts {
			calls, nans = calls+sc.eval.calls, nans+sc.eval.nans
		}
		abort(errorf(ErrNoStart, "the log density is -Inf (or a stand-in such as -1e30) at %d and NaN at %d random points, and finite at none; "+
			"give a point of the support in Config.Init, or declare the parameters' bounds", calls-nans, nans))
	}
	for _, sc := range s.scouts {
		if !sc.Started {
			startAt(sc.free.w, sc.eval, s.scouts[lucky].free.w.x)
			s.scatter(sc)
		}
	}
}

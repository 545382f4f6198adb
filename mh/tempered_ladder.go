package mh

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/tmix"
)

// A ladder is one chain's kernel of parallel tempering. A step swaps every other
// pair of neighbours and then moves each replica.
type ladder struct {
	eval     *evaluator // the chain's, to which all calls are charged
	replicas []*replica // cold first
	hunter   *hunter    // nil if modes are not sought
	traffic

	// These are set once tuning has ended.
	kernels  []kernel    // by rung; nil where the prior is drawn from
	leaper   *jumpKernel // jumps between the modes on the cold rung
	leaps    int         // per step
	ledger   *ledger
	evidence bool         // whether the ledger follows it
	modes    tmix.Mixture // nil unless there are several
	place    tmix.Place
	anytime  *anytime // nil unless asked for

	crew         crew
	workers      int           // that the chain may use
	timing       bool          // whether anything depends on the cost
	scans        int           // for timing
	cost         time.Duration // of one scan on one core, smoothed
	busy         atomic.Int64  // of the scan being timed
	job, timed   func(i int)
	move         func(i int)
	x, u, buffer []float64
	_            cacheline.Pad
}

// traffic counts the swaps between each rung and the next.
type traffic struct {
	Parity, Trips int
	Swaps         []swapCount
}

type swapCount struct {
	Tries, Accepted float64
	// Hopeless counts the tries with a point of zero likelihood, which no
	// spacing of the rungs would let through.
	Hopeless float64
}

func (t *traffic) reset(rungs int) { t.Trips, t.Swaps = 0, make([]swapCount, rungs-1) }

func newLadder(cold *walker, workers int, anytime bool) *ladder {
	l := &ladder{eval: cold.density.(*evaluator), workers: workers, timing: anytime || workers > 1}
	l.x, l.u, l.buffer = cacheline.Floats(len(cold.x)), cacheline.Floats(cold.space.Free()), cacheline.Floats(cold.space.Free())
	l.move = l.moveReplica
	l.timed = func(i int) {
		start := time.Now()
		l.job(i)
		l.busy.Add(int64(time.Since(start)))
	}
	return l
}

func (l *ladder) persist(a *archive.Archive) {
	if a.Visit(&l.traffic); l.hunter != nil {
		l.hunter.persist(a)
	}
	if l.ledger != nil {
		a.Visit(l.ledger)
	}
	if l.anytime != nil {
		a.Visit(&l.anytime.spell, &l.cost)
	}
}

func (l *ladder) step() {
	defer l.settle()
	if l.byClock() {
		l.anytime.step()
		return
	}
	l.swap(nil)
	l.scan(len(l.replicas), l.move)
	l.observe(nil)
	l.observeMode()
	l.ledger.turn()
}

// byClock tells whether steps are anytime. They need a scan to have been timed.
func (l *ladder) byClock() bool { return l.anytime != nil && l.cost > 0 }

// settle charges the replicas' calls to the chain. After a panic in the Target,
// it lets the chain name the point.
func (l *ladder) settle() {
	charge := func(e *evaluator) {
		if l.eval.absorb(e); l.eval.calling == nil {
			l.eval.calling = e.calling
		}
	}
	for _, r := range l.replicas {
		charge(r.tempered.target)
	}
	if l.hunter != nil {
		charge(l.hunter.eval)
	}
}

// worthSharing is the cost of a scan above which waking other cores pays.
const worthSharing = 100 * time.Microsecond

// scan does a job for each replica, on spare cores if the jobs are slow. Each
// has its own random stream, so the clock has no say in the draws.
func (l *ladder) scan(n int, job func(i int)) {
	workers := 1
	if l.cost > worthSharing || l.scans == 0 {
		workers = l.workers
	}
	if l.scans++; l.scans%8 != 1 || !l.timing {
		l.crew.run(workers, n, job)
		return
	}
	l.job = job
	l.crew.run(workers, n, l.timed)
	// A geometric mean forgives the scans during which the goroutine was put aside.
	cost, weight := float64(l.busy.Swap(0)+1), 1/float64(min(l.scans/8+1, 8))
	l.cost = time.Duration(math.Ceil(math.Pow(cost, weight) * math.Pow(float64(l.cost), 1-weight)))
}

func (l *ladder) moveReplica(i int) {
	r := l.replicas[i]
	if r.prior != nil {
		r.redraw()
		return
	}
	for n := 0; i == 0 && n < l.leaps; n++ {
		k := l.leaper
		logRatio := k.propose(jumpMove)
		if l.evidence {
			l.ledger.add(leapColumn, (k.there.Value-k.there.LogProb)/2)
			l.ledger.add(leapColumn+1, (k.here.LogProb-k.here.Value)/2)
		}
		k.settle(logRatio)
	}
	l.kernels[i].step()
	r.refresh()
}

// swap offers an exchange to every other pair of neighbours, passing over the
// rungs that are absent. Because the pairs alternate, a point keeps its
// direction along the ladder until it is refused.
func (l *ladder) swap(absent []bool) {
	rungs, judge := l.replicas, l.replicas[0].walker
	if absent != nil {
		judge = l.anytime.judge
	}
	l.Parity = 1 - l.Parity
	for i := l.Parity; i < len(rungs)-1; i += 2 {
		from, to := i, i+1
		if absent != nil {
			if absent[i] {
				continue
			}
			for to < len(rungs) && absent[to] {
				to++
			}
			if to == len(rungs) {
				break
			}
			i += (to - from) &^ 1
		}
		colder, hotter := rungs[from], rungs[to]
		logRatio := (colder.tempered.beta - hotter.tempered.beta) * (hotter.Levels.gain() - colder.Levels.gain())
		if to == from+1 {
			l.Swaps[from].count(logRatio, hotter.Levels)
		}
		if hotter.FromHot = hotter.FromHot || to == len(rungs)-1; judge.accepts(logRatio) {
			l.exchange(colder, hotter)
		}
	}
}

func (s *swapCount) count(logRatio float64, hotter levels) {
	s.Tries++
	if hotter.Target < -1e100 { // which stands for -Inf in many programs
		s.Hopeless++
	} else {
		s.Accepted += math.Exp(min(logRatio, 0))
	}
}

func (l *ladder) exchange(colder, hotter *replica) {
	copy(l.x, colder.x)
	standing := colder.standing
	colder.place(hotter.x, hotter.standing)
	hotter.place(l.x, standing)
	if colder.cold() && colder.FromHot {
		colder.FromHot = false
		l.Trips++
	}
}

// observe enters each replica into the bridges to its neighbours.
func (l *ladder) observe(absent []bool) {
	if !l.evidence {
		return
	}
	for i, hotter := range l.replicas[1:] {
		colder, column := l.replicas[i], rungColumn+2*i
		half := (colder.tempered.beta - hotter.tempered.beta) / 2
		if absent == nil || !absent[i+1] {
			l.ledger.add(column, half*hotter.Levels.gain())
		}
		if absent == nil || !absent[i] {
			l.ledger.add(column+1, -half*colder.Levels.gain())
		}
	}
}

// observeMode enters the mode that the cold replica is in.
func (l *ladder) observeMode() {
	if l.modes == nil {
		return
	}
	cold := l.replicas[0]
	cold.space.ToFree(l.u, cold.x)
	l.modes.Locate(&l.place, l.u, l.buffer)
	nearest := slices.Index(l.place.LogPart, slices.Max(l.place.LogPart))
	for m := range l.modes {
		logShare := math.Inf(-1)
		if m == nearest {
			logShare = 0
		}
		l.ledger.add(modeColumn(len(l.replicas))+m, logShare)
	}
}

// The cold kernel's records are the ladder's.

func (l *ladder) statNames() []string {
	if r, ok := l.kernels[0].(recorder); ok {
		return r.statNames()
	}
	return nil
}

func (l *ladder) record(stats []float64) {
	if l.recordCold(stats); l.anytime != nil && l.anytime.Handed > 0 {
		copy(stats, l.anytime.stats)
	}
}

func (l *ladder) recordCold(stats []float64) {
	if len(stats) > 0 {
		l.kernels[0].(recorder).record(stats)
	}
}

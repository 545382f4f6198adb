package mh

import (
	"slices"
	"sync"
	"time"
)

// drawsPerSpell spreads the wait for the slowest lane, with which a spell ends,
// over many draws.
const drawsPerSpell = 32

// anytime runs a ladder by the clock. Each lane is a goroutine that moves its
// replicas in turn. At a deadline the replicas in hand are likely to be at points
// that are slow to leave, so they sit out. The others follow their own densities,
// so they swap, and the cold one gives a draw.
//
// Nothing may run between two steps of a chain. So one step works for a spell
// and the following steps hand out its draws, while the clock stands still. It
// also stops when no move has ended for two intervals, since more swaps of the
// same points would add nothing.
type anytime struct {
	ladder *ladder
	judge  *walker // decides the swaps, since the cold walker may be in hand
	lanes  []lane
	work   func(lane int)
	stats  []float64 // of the draw last handed out
	spell

	mu                 sync.Mutex
	running            bool
	inHand             []bool // by rung
	origin             time.Time
	latest             time.Duration // when a move last ended, since origin
	clock              time.Duration
	interval, deadline time.Duration // on that clock
}

// A spell holds draws as rows of a point, its log density and the kernel's records.
type spell struct {
	Rows         []float64
	Made, Handed int
}

type lane struct {
	rung int           // in hand
	free time.Duration // when its last move ended, since origin
}

func newAnytime(l *ladder) *anytime {
	rungs := len(l.replicas)
	a := &anytime{ladder: l, judge: &walker{}, inHand: make([]bool, rungs), stats: make([]float64, len(l.statNames()))}
	a.work, a.Rows = a.runLane, make([]float64, drawsPerSpell*(len(l.x)+1+len(a.stats)))
	for i := range max(1, min(l.workers, rungs/2)) {
		a.lanes, a.inHand[i] = append(a.lanes, lane{rung: i}), true
	}
	return a
}

func (a *anytime) row(i int) (x []float64, logp *float64, stats []float64) {
	dim := len(a.ladder.x)
	row := a.Rows[i*len(a.Rows)/drawsPerSpell:]
	return row[:dim], &row[dim], row[dim+1:][:len(a.stats)]
}

// step shows the next draw on the cold walker. The last of a spell is where that
// walker really stands.
func (a *anytime) step() {
	if a.Handed == a.Made {
		a.runSpell()
	}
	cold := a.ladder.replicas[0]
	x, logp, stats := a.row(a.Handed)
	if a.Handed++; !slices.Equal(cold.x, x) {
		cold.moveTo(x, *logp)
	}
	cold.Version = cold.version
	copy(a.stats, stats)
}

func (a *anytime) runSpell() {
	if a.interval == 0 {
		a.interval = a.ladder.cost/time.Duration(len(a.lanes)) + 1
		a.judge.rng = newStream(a.ladder.replicas[0].rng.Uint64(), 0).Rand
	}
	a.Made, a.Handed, a.running, a.origin = 0, 0, true, time.Now().Add(-a.latest)
	a.ladder.crew.run(len(a.lanes), len(a.lanes), a.work)
	a.ladder.ledger.turn()
}

func (a *anytime) runLane(i int) {
	defer func() { // so that a panic ends the other lanes too
		a.mu.Lock()
		a.running = false
		a.mu.Unlock()
	}()
	for l := &a.lanes[i]; ; {
		switch wait, more := a.handOver(l); {
		case !more:
			return
		case wait > 0:
			time.Sleep(min(wait, a.interval))
		default:
			a.ladder.moveReplica(l.rung)
		}
	}
}

// handOver ends a lane's move, holds the swaps that fell due meanwhile, and takes
// the lane's next replica in hand. A move that outlasted the last spell must
// first wait out the rest of its time.
func (a *anytime) handOver(l *lane) (wait time.Duration, more bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Since(a.origin)
	if now < l.free {
		return l.free - now, a.running
	}
	if l.free = now; a.running {
		a.clock, a.latest = a.clock+min(now-a.latest, 2*a.interval), now
	}
	for ; a.running && a.deadline <= a.clock; a.deadline += a.interval {
		a.meet()
	}
	if a.running {
		a.inHand[l.rung] = false
		if l.rung += len(a.lanes); l.rung >= len(a.inHand) {
			l.rung %= len(a.lanes)
		}
		a.inHand[l.rung] = true
	}
	return 0, a.running
}

// meet does what is due at a deadline.
func (a *anytime) meet() {
	l := a.ladder
	l.swap(a.inHand)
	if l.observe(a.inHand); a.inHand[0] {
		return
	}
	l.observeMode()
	x, logp, stats := a.row(a.Made)
	copy(x, l.replicas[0].x)
	*logp = l.replicas[0].logp
	l.recordCold(stats)
	a.Made++
	a.running = a.Made < drawsPerSpell
}

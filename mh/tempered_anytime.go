package mh

import (
	"sync"
	"time"
)

// deadlinesPerStep spreads the wait for the slowest lane, with which each step
// ends, over many moves.
const deadlinesPerStep = 8

// anytime runs a ladder by the clock. Each lane is a goroutine that moves its
// replicas in turn. At a deadline the replicas in hand are likely to be at
// points that are slow to leave, so they sit out; the others follow their own
// densities, and swap. A step ends at a deadline where the cold replica is free,
// and the clock stands still until the next.
type anytime struct {
	ladder *ladder
	judge  *walker // decides the swaps, since the cold walker may be in hand
	lanes  []lane
	work   func(lane int)

	mu                 sync.Mutex
	inHand             []bool // by rung
	origin             time.Time
	interval, deadline time.Duration
	left               int // deadlines in this step
}

type lane struct {
	rung int           // in hand
	free time.Duration // when its last move ended
}

func newAnytime(l *ladder) *anytime {
	cold, rungs := l.replicas[0], len(l.replicas)
	a := &anytime{ladder: l, inHand: make([]bool, rungs)}
	a.work = a.runLane
	a.judge = &walker{density: cold.density, space: cold.space}
	for i := range max(1, min(l.workers, rungs/3)) {
		a.lanes, a.inHand[i] = append(a.lanes, lane{rung: i}), true
	}
	return a
}

func (a *anytime) run() {
	if a.interval == 0 {
		a.interval = a.ladder.cost/time.Duration(len(a.lanes)) + 1
		a.judge.rng = newStream(a.ladder.replicas[0].rng.Uint64(), 0).Rand
	}
	now := a.lanes[0].free
	for _, l := range a.lanes {
		now = min(now, l.free)
	}
	a.origin, a.left = time.Now().Add(-now), deadlinesPerStep
	a.ladder.crew.run(len(a.lanes), len(a.lanes), a.work)
}

func (a *anytime) runLane(i int) {
	defer func() { // so that a panic ends the other lanes too
		a.mu.Lock()
		a.left = 0
		a.mu.Unlock()
	}()
	l := &a.lanes[i]
	time.Sleep(l.free - time.Since(a.origin)) // the part of its last move that lay beyond the last step
	for a.handOver(l) {
		a.ladder.moveReplica(l.rung)
	}
}

// handOver ends a lane's move. It holds the swaps that fell due meanwhile, and
// tells whether the lane has a next move in this step.
func (a *anytime) handOver(l *lane) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for l.free = time.Since(a.origin); a.left > 0 && a.deadline <= l.free; a.deadline += a.interval {
		a.ladder.swap(a.inHand)
		if a.ladder.observe(a.inHand); !a.inHand[0] {
			a.left--
		}
	}
	if a.left == 0 {
		return false
	}
	a.inHand[l.rung] = false
	if l.rung += len(a.lanes); l.rung >= len(a.inHand) {
		l.rung %= len(a.lanes)
	}
	a.inHand[l.rung] = true
	return true
}

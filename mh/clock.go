package mh

import (
	"sync/atomic"
	"time"
)

const (
	// leisure is how many times longer the chains run than a chore holds them up.
	leisure = 100
	// longestGap is the most time that passes between two turns of a chore.
	longestGap = 10 * time.Minute
)

// A clock holds the chains up now and then for chores, such as saving. These
// only look at the run, so the draws do not depend on when they are done.
type clock struct {
	chores  []chore
	timer   *time.Timer
	alarm   time.Time
	ringing atomic.Bool
}

type chore struct {
	do    func()
	every time.Duration
	exact bool // every holds even if the chore is costly
	due   time.Time
}

func (c *clock) add(ch chore) {
	ch.due = time.Now().Add(ch.every)
	c.chores = append(c.chores, ch)
	c.wind()
}

// wind sets the alarm for the next chore.
func (c *clock) wind() {
	c.alarm = c.chores[0].due
	for _, ch := range c.chores {
		if ch.due.Before(c.alarm) {
			c.alarm = ch.due
		}
	}
	c.stop()
	c.timer = time.AfterFunc(time.Until(c.alarm), func() { c.ringing.Store(true) })
}

// attend does the chores that are due. The chains must stand still.
func (c *clock) attend() {
	if !c.ringing.Swap(false) {
		return
	}
	idle := time.Since(c.alarm) / 2 // of a mean chain, while the last ended its step
	for i := range c.chores {
		ch, start := &c.chores[i], time.Now()
		if start.Before(ch.due) {
			continue
		}
		ch.do()
		gap := ch.every
		if !ch.exact {
			gap = min(max(gap, leisure*(idle+time.Since(start))), longestGap)
		}
		ch.due = time.Now().Add(gap)
	}
	c.wind()
}

func (c *clock) stop() {
	if c.timer != nil {
		c.timer.Stop()
	}
}

package mh

import (
	"runtime"
	"sync"
)

// turn is the number of steps that a chain takes before it lets another chain
// of the same worker go on, so that all chains advance together.
const turn = 32

// workers returns the number of goroutines that run the chains. Where there are
// a few chains per core, each gets its own and Go's scheduler evens the load.
func (r *run) workers() int {
	if r.Workers > 0 {
		return min(r.Workers, len(r.chains))
	}
	if cores := runtime.GOMAXPROCS(0); len(r.chains) > 4*cores {
		return cores
	}
	return len(r.chains)
}

// inParallel calls step for every chain until it returns false. It returns
// early, between two steps and with finished false, once r.halt is set or the
// clock rings; the next call then takes up the same work. If a step does not
// return, it aborts with the error of the lowest such chain.
func (r *run) inParallel(step func(k int) (more bool)) (finished bool) {
	workers := r.workers()
	errs := make([]error, len(r.chains))
	work := func(first int) {
		var k int
		var err error
		defer func() { // also after runtime.Goexit
			if err != nil {
				errs[k] = r.chains[k].eval.locate(err)
				r.halt.Store(true)
			}
		}()
		guard(&err, func() {
			// Going on from the chain after the last keeps them level, however often the clock rings.
			own, at := (len(r.chains)-first+workers-1)/workers, &r.chains[first].workerAt
			for resting := 0; resting < own; {
				k, *at = first+*at%own*workers, *at%own+1
				if r.chains[k].Resting {
					resting++
				} else if resting = 0; !r.takeTurn(k, step) {
					return
				}
			}
		})
	}
	var others sync.WaitGroup
	if r.Workers == 1 {
		work(0)
	} else {
		for first := range workers {
			others.Go(func() { work(first) })
		}
		others.Wait()
	}
	finished = true
	for k, err := range errs {
		if err != nil {
			r.chains[k].eval.calling = nil
			abort(err)
		}
		finished = finished && r.chains[k].Resting
	}
	if finished {
		for _, c := range r.chains {
			c.Resting = false
		}
	}
	return finished
}

// takeTurn makes some steps of chain k, and tells whether the round goes on.
// The clock allows one step at least, so that a run always gets somewhere.
func (r *run) takeTurn(k int, step func(k int) (more bool)) bool {
	c := r.chains[k]
	r.meter.setBusy(c, true)
	defer r.meter.setBusy(c, false)
	for i := 0; i < turn && !c.Resting; i++ {
		if r.halt.Load() {
			return false
		}
		c.Resting = !step(k)
		if r.meter.show(c); r.clock.ringing.Load() {
			return false
		}
	}
	return true
}

// shielded runs f and returns why it did not return, if it did not. Unless
// inline, f gets a goroutine of its own, so that even t.Fatal becomes an error.
func shielded(inline bool, f func()) (err error) {
	if inline {
		guard(&err, f)
		return err
	}
	var wg sync.WaitGroup
	wg.Go(func() { guard(&err, f) })
	wg.Wait()
	return err
}

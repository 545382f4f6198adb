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
// early, between two steps and with finished false, once r.halt is set. If a
// step does not return, it aborts with the error of the lowest such chain.
func (r *run) inParallel(step func(k int) (more bool)) (finished bool) {
	workers := r.workers()
	errs, done := make([]error, len(r.chains)), make([]bool, len(r.chains))
	work := func(first int) {
		k := first
		var err error
		defer func() { // also after runtime.Goexit
			if err != nil {
				errs[k] = r.chains[k].eval.locate(err)
				r.halt.Store(true)
			}
		}()
		guard(&err, func() {
			for active := true; active; {
				active = false
				for k = first; k < len(r.chains); k += workers {
					for i := 0; i < turn && !done[k]; i++ {
						if r.halt.Load() {
							return
						}
						if !step(k) {
							done[k] = true
						}
						r.meter.show(r.chains[k])
					}
					active = active || !done[k]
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
		finished = finished && done[k]
	}
	return finished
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

// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls job(0) to job(n-1), starting them in that order, and waits for all.
func For(n int, job func(k int)) { Limited(runtime.GOMAXPROCS(0), n, job) }

// Limited is like For, with at most so many jobs at a time.
func Limited(workers, n int, job func(k int)) {
	var (
		next atomic.Int64
		wg   sync.WaitGroup
	)
	for range min(workers, runtime.GOMAXPROCS(0), n) {
		wg.Go(func() {
			for k := int(next.Add(1)) - 1; k < n; k = int(next.Add(1)) - 1 {
				job(k)
			}
		})
	}
	wg.Wait()
}

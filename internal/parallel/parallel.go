// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls job(0) to job(n-1), starting them in that order, and waits for all.
func For(n int, job func(k int)) { Limited(0, n, job) }

// Limited is like For, with at most so many jobs at a time. As in every Workers
// option, 0 means all cores, and 1 the caller's goroutine alone.
func Limited(workers, n int, job func(k int)) {
	ByWorker(workers, n, func(_, k int) { job(k) })
}

// ByWorker is like Limited, and also tells each job which worker runs it, so that
// workers can have scratch memory. They count from 0.
func ByWorker(workers, n int, job func(worker, k int)) {
	var next atomic.Int64
	serve := func(worker int) {
		for k := int(next.Add(1)) - 1; k < n; k = int(next.Add(1)) - 1 {
			job(worker, k)
		}
	}
	if workers == 1 {
		serve(0)
		return
	}
	if cores := runtime.GOMAXPROCS(0); workers == 0 || workers > cores {
		workers = cores
	}
	var all sync.WaitGroup
	for worker := range min(workers, n) {
		all.Go(func() { serve(worker) })
	}
	all.Wait()
}

// Key returns the ChaCha8 key of job k's random stream, so that a result depends
// on the seed and not on which worker did what.
func Key(seed uint64, k int) (key [32]byte) {
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(k))
	return key
}

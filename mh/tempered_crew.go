package mh

import (
	"sync"
	"sync/atomic"
)

// A crew shares a list of jobs between the calling goroutine and helpers that
// last no longer than the list. It allocates nothing once it has run.
type crew struct {
	job     func(i int)
	errs    []error // by job
	next    atomic.Int64
	helpers sync.WaitGroup
	help    func()
}

// run does jobs 0 to n-1 on up to so many goroutines, and aborts with the error
// of the first that does not return.
func (c *crew) run(workers, n int, job func(i int)) {
	if workers <= 1 {
		for i := range n {
			job(i)
		}
		return
	}
	if len(c.errs) != n {
		c.errs, c.help = make([]error, n), func() { defer c.helpers.Done(); c.work() }
	}
	c.job = job
	c.next.Store(0)
	defer c.helpers.Wait() // also after runtime.Goexit
	for range min(workers, n) - 1 {
		c.helpers.Add(1)
		go c.help()
	}
	c.work()
	c.helpers.Wait()
	for _, err := range c.errs {
		if err != nil {
			abort(err)
		}
	}
}

func (c *crew) work() {
	for i := int(c.next.Add(1)) - 1; i < len(c.errs); i = int(c.next.Add(1)) - 1 {
		guard(&c.errs[i], func() { c.job(i) })
	}
}

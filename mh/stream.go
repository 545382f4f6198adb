package mh

import (
	"context"
	"iter"
	"slices"
)

// Stream is a run whose draws are handed over as they come, in bounded memory.
type Stream struct {
	target Target
	config Config
	result *Result
}

// Draw is one draw of a [Stream]. It is safe to keep.
type Draw struct {
	Chain   int       // as numbered in Result.Draws
	Index   int       // in its chain, from 0
	X       []float64 // the parameters, then any derived quantities
	LogProb float64
}

// NewStream returns the run that [Sample] would make. Nothing happens until its
// draws are asked for.
func NewStream(t Target, cfg Config) *Stream {
	return &Stream{target: t, config: cfg, result: &Result{}}
}

// Draws makes the run and yields its draws, the chains taking turns. If Sample
// would return an error, that is yielded last, with a zero Draw. Leaving the loop
// ends the run.
//
// With a Checkpoint, a later loop goes on after the last draw that was yielded.
// If the process was killed, the draws since the last save come again, with the
// same Index; so do the other walkers of an ensemble's last step.
func (s *Stream) Draws(ctx context.Context) iter.Seq2[Draw, error] {
	return func(yield func(Draw, error) bool) {
		r := &run{queue: queue{yield: yield}}
		var err error
		if s.result, err = r.execute(ctx, s.target, s.config); err != nil && !r.queue.refused {
			yield(Draw{}, err)
		}
	}
}

// Result returns the outcome of the last loop over the draws, once that has
// ended. In a long run its Draws and Verdict are those of an evenly thinned copy.
func (s *Stream) Result() *Result { return s.result }

// A queue is the run's side of a Stream. The rows wait in the chains' taps.
type queue struct {
	yield   func(Draw, error) bool // nil without a Stream
	due     bool                   // the chains should wait for a delivery
	refused bool                   // the loop was left
}

// deliver yields the waiting draws by index and chain. Unless all are wanted,
// it stops at the first that has yet to be made, so that their order does not
// depend on timing.
func (r *run) deliver(all bool) {
	if r.queue.due = false; r.queue.yield == nil || r.queue.refused || r.layout.Walkers == 0 {
		return
	}
	named := len(r.model.params)
	width := r.layout.Width(named)
	waiting, first, end := make([][]float64, len(r.chains)), r.mostDraws(), r.mostDraws()
	for k, c := range r.chains {
		waiting[k] = c.tap.queue
		if first = min(first, c.Kept-len(waiting[k])/width); !all {
			end = min(end, c.Kept)
		}
	}
	defer func() {
		for k, c := range r.chains {
			c.tap.queue = append(c.tap.queue[:0], waiting[k]...)
		}
	}()
	for index := first; index < end; index++ {
		for k, c := range r.chains {
			if index >= c.Kept || len(waiting[k]) != (c.Kept-index)*width {
				continue
			}
			for w := range r.layout.Walkers {
				own := waiting[k][w*(named+1):]
				if w == r.layout.Walkers-1 {
					waiting[k] = waiting[k][width:]
				}
				if !r.queue.yield(Draw{k*r.layout.Walkers + w, index, slices.Clone(own[:named]), own[named]}, nil) {
					r.queue.refused = true
					return
				}
			}
		}
	}
}

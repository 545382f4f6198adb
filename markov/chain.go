package markov

import (
	"fmt"
	"iter"
)

// Chain is a Markov chain in motion. Finite walks and mh chains both are one.
type Chain[S any] interface {
	// State returns the current state. It is valid until the next Step.
	State() S
	// Step moves the chain on by one step.
	Step() error
}

// States yields the current state of c and then the state after each step,
// until the loop ends. If a step fails, its error is yielded last.
//
// The states are safe to keep. Numbers, strings, and any arrays, structs,
// slices and maps of them are copied in depth. A state that holds a pointer,
// interface, func or channel needs a method Clone() S, or its chain must be a
// [Snapshotter]; without either the error is [ErrCopy].
func States[S any](c Chain[S]) iter.Seq2[S, error] {
	return func(yield func(S, error) bool) {
		var none S
		if isNil(c) {
			yield(none, invalid("the chain is nil"))
			return
		}
		snapshot, err := snapshotFunc(c)
		if err != nil {
			yield(none, err)
			return
		}
		for t := 1; yield(snapshot(), nil); t++ {
			if err := c.Step(); err != nil {
				yield(none, fmt.Errorf("markov: step %d: %w", t, err))
				return
			}
		}
	}
}

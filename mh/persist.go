package mh

import (
	"encoding"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/ergodic/ergodic/mh/internal/archive"
)

// stateEdition must grow when a saved variable changes its meaning but not its
// type. The archive notices changes of type, and every release has a state
// version of its own in any case.
const stateEdition = 1

// stateVersion names the libraries that can use each other's inner state.
var stateVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path+"/mh" == reflect.TypeFor[run]().PkgPath() {
				return fmt.Sprint(stateEdition, " ", module.Version)
			}
		}
	}
	return fmt.Sprint(stateEdition)
})

// persist saves or restores the inner state of a prepared run: all but its draws.
func (r *run) persist(a *archive.Archive) {
	persistSame(a, "whether the Target has a gradient", r.chains[0].eval.hasGradient())
	persistSame(a, "the number of free parameters", r.model.space.Free())
	a.Visit(&r.schedule, &r.earlier, &r.homes)
	r.survey.persist(a)
	persistProposal(a, r.survey.plan.scatter)
	r.persistChains(a)
	if r.Phase == Starting || a.Err() != nil {
		return
	}
	if a.Loading() {
		r.newAdapter()
	}
	r.persistChains(a) // again, since a new adapter may have moved them
	if r.adapter.persist(a); a.Loading() && r.Phase != WarmingUp && a.Err() == nil {
		r.useKernels()
	}
}

func (r *run) persistChains(a *archive.Archive) {
	for _, c := range r.chains {
		a.Visit(&c.tally)
		c.walker.persist(a)
		c.eval.persist(a)
		c.stream.persist(a)
		persistUser(a, c.eval.target)
	}
}

// A mismatch is an error for which a checkpoint is refused while it is restored.
type mismatch struct{ error }

func (m mismatch) Unwrap() error { return m.error }

// persistSame saves a setting, and refuses a checkpoint in which it differs.
func persistSame(a *archive.Archive, what string, value any) {
	here := fmt.Sprint(value)
	there := here
	if a.Visit(&there); a.Err() == nil && there != here {
		abort(mismatch{fmt.Errorf("%s is %.200s there and %.200s here", what, there, here)})
	}
}

// persistProposal saves the state of a user's Proposal, or the settings of one of ours.
func persistProposal(a *archive.Archive, p Proposal) {
	switch p := p.(type) {
	case box:
		persistSame(a, "the Proposal", fmt.Sprint("a Box of ", p))
	case *gaussian:
		persistSame(a, "the Proposal", fmt.Sprint("a Gaussian with the Cholesky factor ", p.root))
	case *mixture:
		persistSame(a, "the Proposal", fmt.Sprint("a Mixture with the weights ", p.weights))
		for _, part := range p.parts {
			persistProposal(a, part)
		}
	default:
		persistSame(a, "the Proposal", "a user's")
		persistUser(a, p)
	}
}

// persistUser saves or restores a user's value that is an encoding.BinaryMarshaler.
func persistUser(a *archive.Archive, value any) {
	marshaler, stateful := value.(encoding.BinaryMarshaler)
	unmarshaler, restorable := value.(encoding.BinaryUnmarshaler)
	name := strings.TrimPrefix(fmt.Sprintf("%T", value), "*")
	if stateful && !restorable {
		abort(errorf(ErrConfig, "%s has MarshalBinary but no UnmarshalBinary, so a Checkpoint could not restore it; add that, or pass a pointer", name))
	}
	if persistSame(a, "whether "+name+" has state", stateful); !stateful {
		return
	}
	var state []byte
	var err error
	if !a.Loading() {
		if state, err = marshaler.MarshalBinary(); err != nil {
			abort(errorf(ErrCheckpoint, "cannot save %s: %w", name, err))
		}
	}
	if a.Visit(&state); a.Loading() && a.Err() == nil {
		if err = unmarshaler.UnmarshalBinary(state); err != nil {
			abort(mismatch{fmt.Errorf("%s cannot restore its state: %w", name, err)})
		}
	}
}

package mh

import (
	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
)

// Method is a way to sample: one of this package's types such as [Metropolis]
// and [NUTS]. The zero value of each tunes itself.
type Method interface {
	// plan checks the method against the target, and says what it needs.
	plan(t targetTraits) (plan, error)
	// newAdapter may abort.
	newAdapter(s setup) adapter
}

// targetTraits is what a Method may know before any evaluation.
type targetTraits struct {
	model    *model
	dim      int // in the user's parameters
	gradient bool
	hasInit  bool
}

// A plan says how the run loop prepares the chains for a Method.
type plan struct {
	climb      bool     // find the modes, and start the chains around them
	gradient   bool     // gradients will be used, so check them
	scatter    Proposal // if not nil, spread the chains from one point with its steps
	slow       int      // the free coordinates, from the first, that are dear to change
	effort     int      // if not 0, the factor on the default MaxEvaluations: most are cheap
	approach   bool     // without a climb, follow the gradient towards the mass
	straighten bool     // bounded parameters that stay far from their bounds need no map
	unfunnel   bool     // change the free coordinates where one sets the scale of others
	keepEvery  bool     // do not thin unless asked
}

// A setup is the chains for which a Method makes an adapter. The walkers
// stand at their starts, on equal densities.
type setup struct {
	walkers []*walker
	modes   []climb.Peak // in free coordinates, heaviest first; nil without a climb

	// conditional says that other parameters move between the steps, so that
	// the log densities of different steps cannot be compared.
	conditional bool
	workers     int // Config.Workers
}

// A kernel makes one step of one chain, and leaves its density invariant.
type kernel interface {
	step()
}

// A recorder is a kernel with figures about each step to store with the draws.
type recorder interface {
	statNames() []string
	record(stats []float64)
}

// A crowd is a recorder that moves several walkers. Before its figures, it
// records a block of parameters, derived quantities and log density for each
// walker after the first.
type crowd interface {
	recorder
	walkers() int
}

// An adapter owns the kernels of all chains and tunes them in warm-up. The run
// loop calls tune for a window of steps, in parallel for different chains, and
// then pool; it repeats that, and at last calls freeze. The length of a window
// may differ from the one asked for, and may be 0.
type adapter interface {
	// window returns the number of steps that each chain should take next.
	window() int
	// tune makes one step of chain k and learns from it.
	tune(k int)
	// pool shares what the chains have learnt.
	pool() tuning
	// freeze ends the tuning.
	freeze()
	// kernel returns the frozen kernel of chain k.
	kernel(k int) kernel
	// review adds the method's name and figures to the result, and returns
	// its reasons not to trust the draws.
	review(r *Result, minESS float64) []objection
	// persist saves or restores the adapter and its kernels, but not the
	// walkers of the setup, between any two steps.
	persist(a *archive.Archive)
}

// tuning is the state of a warm-up after a window.
type tuning struct {
	ready bool    // more warm-up would not pay
	tau   float64 // steps per effective draw, roughly
}

// An objection is a reason why a run has not converged.
type objection struct {
	text      string  // the symptom and what to try
	shortfall float64 // the factor by which the run must grow, if known
	final     bool    // more draws cannot remove it
}

// statDraws returns a recorder's figure as the one parameter of some draws, or
// nil if another method wraps the recorder and keeps records of its own.
func statDraws(d *diag.Draws, name string) *diag.Draws {
	chains := make([]diag.Chain, d.NumChains())
	for k := range chains {
		values := d.Chain(k).Stats[name]
		if values == nil {
			return nil
		}
		chains[k].Values = [][]float64{values}
	}
	stat, _ := diag.New(diag.Named(name), chains...) // one valid name
	return stat
}

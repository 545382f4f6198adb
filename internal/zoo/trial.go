package zoo

import (
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh"
)

// Trial is one random target of the calibration study.
type Trial struct {
	Law    Law
	Target mh.Target // with a gradient for odd seeds
	refs   func() []Reference
}

// NewTrial returns the trial of a seed.
func NewTrial(seed uint64) Trial {
	l := Random(rand.New(rand.NewPCG(seed, 1)))
	return Trial{l, l.Target(seed%2 == 1), sync.OnceValue(func() []Reference {
		return l.Reference(20_000, rand.New(rand.NewPCG(seed, 2)))
	})}
}

// Score scores draws of the trial's target.
func (t Trial) Score(d *diag.Draws) (s Scores) {
	s.AddAll(d, t.refs())
	return s
}

// Control returns as many exact draws as a default run must reach in effect.
// Their scores show how often chance alone makes a run look wrong.
func (t Trial) Control(rng *rand.Rand) *diag.Draws {
	names, chains := make([]string, t.Law.Dim), make([]diag.Chain, 4)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	for k := range chains {
		chains[k].Values = t.Law.Exact(250, rng)
	}
	d, err := diag.New(diag.Named(names...), chains...)
	if err != nil {
		panic(err)
	}
	return d
}

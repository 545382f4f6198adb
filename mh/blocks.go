package mh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ergodic/ergodic/internal/names"
	"github.com/ergodic/ergodic/internal/space"
)

// Block is a set of parameters, and the Method that updates them while the others
// stand still. The Method sees the block's parameters alone, in the block's
// order: so do its Proposal, and the Params of Blocks within it.
type Block struct {
	// Params lists parameters by index.
	Params []int
	// Names lists more by name. "beta" also stands for beta[1], beta[2], ...
	Names []string
	// Method is [Metropolis], [NUTS], [Slice], [Gibbs], [Blocks] or
	// [RandomBlocks]. Nil chooses one and tunes it.
	Method Method
	// Repeat is the number of the block's updates in a step; 0 means one.
	Repeat int
}

// Blocks is the Method whose step updates each of the blocks in turn. They may
// overlap, and every parameter must be in one. Strongly correlated parameters
// belong in the same block.
//
// An update evaluates the whole Target, unless that is [Incremental]. Then its
// cost does not depend on the number of other parameters.
type Blocks []Block

// RandomBlocks is like [Blocks], but picks the block of each update at random, in
// proportion to its Repeat.
type RandomBlocks []Block

func (b Blocks) newAdapter(s setup) adapter       { return newBlocksAdapter(b, s, false) }
func (b RandomBlocks) newAdapter(s setup) adapter { return newBlocksAdapter(Blocks(b), s, true) }

func (b RandomBlocks) plan(t targetTraits) (plan, error) { return Blocks(b).plan(t) }

// A blockMethod keeps no points but its walker's, so it stays valid when other
// blocks change its density between its steps.
type blockMethod interface {
	Method
	fitsBlocks()
}

func (automatic) fitsBlocks()    {}
func (Metropolis) fitsBlocks()   {}
func (NUTS) fitsBlocks()         {}
func (Slice) fitsBlocks()        {}
func (Gibbs) fitsBlocks()        {}
func (Blocks) fitsBlocks()       {}
func (RandomBlocks) fitsBlocks() {}

// maxRepeat bounds Block.Repeat, since a step cannot be interrupted.
const maxRepeat = 1_000_000

// A block is a Block that has been checked against the parameters.
type block struct {
	params []int
	space  *space.Map
	method Method
	repeat int
	chosen bool // the method was left to us
}

// usesGradient tells whether the block may call for the Target's gradient, which
// costs an Incremental target far more than a change does.
func (b *block) usesGradient(incremental bool) bool {
	return !incremental || !b.chosen || len(b.params) > maxClimbDim
}

func (b Blocks) resolve(whole *space.Map) ([]block, error) {
	var byName map[string][]int
	if slices.ContainsFunc(b, func(b Block) bool { return len(b.Names) > 0 }) {
		byName = names.Groups(whole.Names())
	}
	blocks := make([]block, len(b))
	lastIn := make([]int, whole.Dim()) // 1 + the last block that has the parameter
	for n, given := range b {
		r, err := given.resolve(whole.Dim(), byName)
		for _, i := range r.params {
			if lastIn[i] == n+1 {
				err = fmt.Errorf("it has %s twice", whole.Names()[i])
			}
			lastIn[i] = n + 1
		}
		if err == nil {
			r.space, err = whole.Sub(r.params)
		}
		if err != nil {
			return nil, errorf(ErrConfig, "block %d: %w", n, err)
		}
		blocks[n] = r
	}
	if i := slices.Index(lastIn, 0); i >= 0 {
		return nil, errorf(ErrConfig, "%s (index %d) is in no block, so it would never move; add it to one", whole.Names()[i], i)
	}
	return blocks, nil
}

func (b Block) resolve(dim int, byName map[string][]int) (block, error) {
	r := block{params: slices.Clone(b.Params), method: b.Method, repeat: max(b.Repeat, 1), chosen: b.Method == nil || b.Method == Method(automatic{})}
	for _, name := range b.Names {
		if byName[name] == nil {
			return block{}, fmt.Errorf("%q names no parameter", name)
		}
		r.params = append(r.params, byName[name]...)
	}
	switch {
	case len(r.params) == 0:
		return block{}, fmt.Errorf("it has no parameters; set Params or Names")
	case slices.Min(r.params) < 0 || slices.Max(r.params) >= dim:
		return block{}, fmt.Errorf("its Params run from %d to %d, but must be from 0 to %d", slices.Min(r.params), slices.Max(r.params), dim-1)
	case b.Repeat < 0 || b.Repeat > maxRepeat:
		return block{}, fmt.Errorf("its Repeat is %d, but must be from 1 to %d, or 0 for one", b.Repeat, maxRepeat)
	case r.chosen && len(r.params) == 1:
		r.method = Slice{}
	case r.chosen:
		r.method = automatic{}
	case !is[blockMethod](b.Method):
		return block{}, fmt.Errorf("%T cannot be the Method of a block; put the Blocks inside it instead", b.Method)
	}
	return r, nil
}

func (b Blocks) plan(t targetTraits) (plan, error) {
	blocks, err := b.resolve(t.model.space)
	if err != nil {
		return plan{}, err
	}
	all := plan{climb: t.climbable()}
	scatters := make([]Proposal, len(blocks))
	for n, b := range blocks {
		part, m := t, *t.model
		part.model, m.space, part.dim = &m, b.space, len(b.params)
		part.gradient = t.gradient && b.usesGradient(is[Incremental](m.target))
		p, err := b.method.plan(part)
		if err != nil {
			return plan{}, fmt.Errorf("%w (in block %d)", err, n)
		}
		all.climb, all.gradient, scatters[n] = all.climb && p.climb, all.gradient || p.gradient, p.scatter
	}
	// Finite differences would step across whole numbers, so then each block checks its own part.
	all.gradient = (all.gradient || all.climb && t.gradient) && !t.model.space.Has(space.Discrete)
	if slices.ContainsFunc(scatters, func(p Proposal) bool { return p != nil }) {
		all.scatter = scatterBlocks(blocks, scatters)
	}
	return all, nil
}

// scatterBlocks returns a rough step of a random block: by its proposal if it has
// one, which may keep to a lattice, and otherwise by noise of any size.
func scatterBlocks(blocks []block, proposals []Proposal) Proposal {
	return ProposalFunc(func(dst, x []float64, rng *rand.Rand) float64 {
		n := rng.IntN(len(blocks))
		b, size := blocks[n], math.Pow(1e-3, rng.Float64())
		from, to := make([]float64, len(b.params)), make([]float64, len(b.params))
		for j, i := range b.params {
			from[j], to[j] = x[i], x[i]+size*max(1, math.Abs(x[i])/10)*rng.NormFloat64()
		}
		if snap(to, b.space); proposals[n] != nil {
			copy(to, from)
			fitted(must(build(proposals[n], len(to), rng)), b.space).Propose(to, from, rng)
		}
		for j, i := range b.params {
			dst[i] = to[j]
		}
		return 0
	})
}

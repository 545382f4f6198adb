package diag

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ergodic/ergodic/internal/text"
)

// MaxDraws is the most draws that a Draws holds, over all its chains and with
// repeats counted. Judging a parameter takes about 100 bytes a draw.
const MaxDraws = 200_000_000

// Chain is one chain's record, as columns of equal length. A row of them is one
// draw, or with Repeats several equal draws in succession.
type Chain struct {
	Values  [][]float64          // Values[i] holds the draws of parameter i
	LogProb []float64            // optional: the log density
	Repeats []int                // optional: for how many steps the chain stayed at the row
	Weights []float64            // optional: importance weights, on one scale for all chains
	Stats   map[string][]float64 // optional: the sampler's records, such as "energy", "divergent", "tree_depth"

	// Ensemble is 0 for a chain that ran on its own. Chains that share another
	// number are walkers of one ensemble. They depend on each other, so R-hat
	// pools them and compares whole ensembles.
	Ensemble int

	// Unordered marks rows that are no Markov chain, such as those of nested
	// sampling. Their order is then not taken for drift or autocorrelation.
	Unordered bool
}

// rows returns the length of the chain's columns.
func (c *Chain) rows() int { return len(c.Values[0]) }

// repeats returns the number of draws that a row stands for.
func (c *Chain) repeats(row int) int {
	if c.Repeats == nil {
		return 1
	}
	return c.Repeats[row]
}

// Param describes a parameter.
type Param struct {
	Name  string
	Label string // optional: LaTeX, without dollar signs

	// Lo and Hi are the hard bounds of the prior, not the limits of a plot.
	// Either may be infinite, and both zero means unbounded.
	Lo, Hi float64

	Derived  bool // a function of the other parameters
	Periodic bool // Lo and Hi are the same point of a circle
}

// Bounds returns the parameter's bounds, which are infinite where it has none.
func (p Param) Bounds() (lo, hi float64) {
	if p.Lo == 0 && p.Hi == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return p.Lo, p.Hi
}

// Named returns unbounded parameters with the given names.
func Named(names ...string) []Param {
	params := make([]Param, len(names))
	for i, name := range names {
		params[i].Name = name
	}
	return params
}

// Draws is a set of chains over the same named parameters.
type Draws struct {
	params []Param
	index  map[string]int
	chains []Chain
	layout

	// Worked out on first use.
	rowMass    func() []float64 // see massOfRows
	drawWeight func() []float64 // see weightOfDraws
	marginals  sync.Map         // by parameter: its marginal, without the rows
}

// New returns the draws in the given chains, which may differ in length. It
// keeps their slices without copying, so these must not change afterwards.
func New(params []Param, chains ...Chain) (*Draws, error) {
	index, err := indexParams(params)
	if err != nil {
		return nil, err
	}
	if err := checkChains(params, chains); err != nil {
		return nil, err
	}
	return assemble(slices.Clone(params), index, slices.Clone(chains)), nil
}

// assemble makes a Draws of parts that are known to be valid.
func assemble(params []Param, index map[string]int, chains []Chain) *Draws {
	d := &Draws{params: params, index: index, chains: chains, layout: newLayout(chains)}
	d.rowMass = sync.OnceValue(d.massOfRows)
	d.drawWeight = sync.OnceValue(d.weightOfDraws)
	return d
}

func indexParams(params []Param) (map[string]int, error) {
	if len(params) == 0 {
		return nil, invalid("there are no parameters; name at least one")
	}
	index := make(map[string]int, len(params))
	for i, p := range params {
		first, taken := index[p.Name]
		switch {
		case p.Name == "":
			return nil, invalid("parameter %d has no name; give it one", i)
		case taken:
			return nil, invalid("parameters %d and %d are both named %q; rename one", first, i, p.Name)
		case !(p.Lo <= p.Hi):
			return nil, invalid("%s has bounds %g to %g; Lo must not exceed Hi, and an open end is math.Inf", p.Name, p.Lo, p.Hi)
		case p.Periodic && !(p.Lo < p.Hi && isFinite(p.Hi-p.Lo)):
			return nil, invalid("%s is periodic with bounds %g to %g; set Lo and Hi one period apart", p.Name, p.Lo, p.Hi)
		}
		index[p.Name] = i
	}
	return index, nil
}

func checkChains(params []Param, chains []Chain) error {
	if len(chains) == 0 {
		return invalid("there are no chains; give at least one")
	}
	draws, weighted, plain, anyWeight := 0, -1, -1, false
	for k := range chains {
		c := &chains[k]
		if err := checkLengths(params, c, k); err != nil {
			return err
		}
		if c.Repeats == nil {
			draws += c.rows()
		}
		for row, n := range c.Repeats {
			if n < 0 {
				return invalid("row %d of chain %d has repeat count %d; counts cannot be negative", row, k, n)
			}
			if draws += min(n, MaxDraws+1); draws > MaxDraws {
				break
			}
		}
		if draws > MaxDraws {
			return invalid("the chains hold more than the limit of %d draws, repeats counted; thin them, or give importance weights as Weights", MaxDraws)
		}
		for row, w := range c.Weights {
			if !(w >= 0 && isFinite(w)) {
				return invalid("row %d of chain %d has weight %g; weights must be finite and not negative", row, k, w)
			}
			anyWeight = anyWeight || w > 0 && c.repeats(row) > 0
		}
		if len(c.Weights) > 0 {
			weighted = k
		} else if c.rows() > 0 {
			plain = k
		}
	}
	switch {
	case weighted >= 0 && plain >= 0:
		return invalid("chain %d has importance weights and chain %d has none; weight all chains or none", weighted, plain)
	case weighted >= 0 && !anyWeight:
		return invalid("every importance weight is zero; at least one must be positive")
	}
	return nil
}

func checkLengths(params []Param, c *Chain, k int) error {
	if len(c.Values) != len(params) {
		return invalid("chain %d has %d columns for %d parameters; Values[i] must hold the draws of parameter i", k, len(c.Values), len(params))
	}
	uneven := func(what string, n int) error {
		return invalid("chain %d has %d values of %s but %d of %s; its columns must be equally long", k, n, what, c.rows(), params[0].Name)
	}
	for i, column := range c.Values {
		if len(column) != c.rows() {
			return uneven(params[i].Name, len(column))
		}
	}
	for name, column := range c.Stats {
		if len(column) != c.rows() {
			return uneven(name, len(column))
		}
	}
	switch {
	case c.LogProb != nil && len(c.LogProb) != c.rows():
		return uneven("LogProb", len(c.LogProb))
	case c.Repeats != nil && len(c.Repeats) != c.rows():
		return uneven("Repeats", len(c.Repeats))
	case c.Weights != nil && len(c.Weights) != c.rows():
		return uneven("Weights", len(c.Weights))
	}
	return nil
}

// Names returns the parameters' names.
func (d *Draws) Names() []string {
	names := make([]string, len(d.params))
	for i, p := range d.params {
		names[i] = p.Name
	}
	return names
}

// Params returns the parameters' descriptions.
func (d *Draws) Params() []Param { return slices.Clone(d.params) }

// NumParams returns the number of parameters.
func (d *Draws) NumParams() int { return len(d.params) }

// NumChains returns the number of chains.
func (d *Draws) NumChains() int { return len(d.chains) }

// Len returns the number of draws in all chains, repeats counted.
func (d *Draws) Len() int { return d.draws }

// String says in a line what the draws hold. [Draws.Summary] prints as a table.
func (d *Draws) String() string {
	return fmt.Sprintf("%s (chains: %d, draws: %d)", text.List(d.Names()), len(d.chains), d.draws)
}

// Chain returns chain k as it is stored. Its slices must not be changed.
func (d *Draws) Chain(k int) Chain { return d.chains[k] }

// Param returns a copy of the draws of parameter i, one slice per chain, with
// repeat counts expanded. Importance weights are not applied.
func (d *Draws) Param(i int) [][]float64 {
	d.mustHave(i)
	out := make([][]float64, len(d.chains))
	for k, c := range d.chains {
		out[k] = make([]float64, d.whole[k].len())
		expand(out[k], c.Values[i], c.Repeats)
	}
	return out
}

// expand copies rows to dst, each as often as it is repeated.
func expand(dst, rows []float64, repeats []int) {
	if repeats == nil {
		copy(dst, rows)
		return
	}
	t := 0
	for row, n := range repeats {
		for range n {
			dst[t] = rows[row]
			t++
		}
	}
}

func isFinite(x float64) bool { return x-x == 0 }

package diag

import (
	"maps"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/names"
	"github.com/ergodic/ergodic/internal/text"
)

// DropBurnIn returns the draws without the first n of each chain, repeats
// counted. It shares their memory.
func (d *Draws) DropBurnIn(n int) (*Draws, error) {
	if length := longest(d.whole); n < 0 || n > 0 && n >= length {
		return nil, invalid("cannot drop %d draws from chains of at most %d", n, length)
	}
	return d.drop(func(int) int { return n })
}

// DropFraction returns the draws without the first fraction of each chain,
// repeats counted. It shares their memory.
func (d *Draws) DropFraction(fraction float64) (*Draws, error) {
	if !(fraction >= 0 && fraction < 1) {
		return nil, invalid("cannot drop a fraction %g of each chain; it must be at least 0 and under 1", fraction)
	}
	return d.drop(func(length int) int { return int(math.Round(fraction * float64(length))) })
}

func (d *Draws) drop(howMany func(length int) int) (*Draws, error) {
	chains := make([]Chain, len(d.chains))
	for k, c := range d.chains {
		n, row := howMany(d.whole[k].len()), 0
		if n > 0 && c.Unordered {
			return nil, invalid("chain %d is unordered, as nested samples are, so it has no burn-in to drop", k)
		}
		for ; row < c.rows() && n >= c.repeats(row); row++ {
			n -= c.repeats(row)
		}
		chains[k] = c.mapColumns(func(x []float64) []float64 { return x[row:] })
		if c.Repeats != nil {
			chains[k].Repeats = slices.Clone(c.Repeats[row:])
			if row < c.rows() {
				chains[k].Repeats[0] -= n
			}
		}
	}
	return New(d.params, chains...)
}

// mapColumns returns the chain with f applied to each column of floats that it
// has, and without repeat counts.
func (c Chain) mapColumns(f func([]float64) []float64) Chain {
	out := Chain{Values: make([][]float64, len(c.Values)), Ensemble: c.Ensemble, Unordered: c.Unordered}
	for i, x := range c.Values {
		out.Values[i] = f(x)
	}
	if c.LogProb != nil {
		out.LogProb = f(c.LogProb)
	}
	if c.Weights != nil {
		out.Weights = f(c.Weights)
	}
	if c.Stats != nil {
		out.Stats = make(map[string][]float64, len(c.Stats))
		for name, x := range c.Stats {
			out.Stats[name] = f(x)
		}
	}
	return out
}

// Thin returns one draw in every stride of each chain, repeats counted. With a
// stride of 0 it takes the longest autocorrelation time, which leaves nearly
// independent draws. Thinning saves space and never adds precision.
func (d *Draws) Thin(stride int) (*Draws, error) {
	if stride < 0 {
		return nil, invalid("cannot thin by %d; give a positive stride, or 0 to have it chosen", stride)
	}
	if stride == 0 {
		v := d.unweighted().Verdict(Thresholds{})
		if math.IsNaN(v.MinESS) {
			return nil, invalid("cannot choose a stride, so give one: %v", v.Problems[0])
		}
		stride = max(int(math.Ceil(float64(d.draws)/v.MinESS-0.25)), 1)
	}
	chains := make([]Chain, len(d.chains))
	for k, c := range d.chains {
		var rows []int
		for row, skip := 0, 0; row < c.rows(); row++ {
			for skip -= c.repeats(row); skip < 0; skip += stride {
				rows = append(rows, row)
			}
		}
		chains[k] = c.mapColumns(func(x []float64) []float64 {
			kept := make([]float64, len(rows))
			for t, row := range rows {
				kept[t] = x[row]
			}
			return kept
		})
	}
	return New(d.params, chains...)
}

// Merge returns the chains of several runs on one posterior, side by side. The
// runs must have the same parameters, in any order. If any has importance
// weights, each run counts in proportion to its [Draws.EquivalentCount].
func Merge(runs ...*Draws) (*Draws, error) {
	if len(runs) == 0 || slices.Contains(runs, nil) {
		return nil, invalid("Merge needs at least one run, and none may be nil")
	}
	params, names := runs[0].Params(), runs[0].Names()
	weighted := slices.ContainsFunc(runs, func(d *Draws) bool { return d.weighted })
	var chains []Chain
	ensembles := map[[2]int]int{}
	for r, run := range runs {
		d, err := run.Select(names...)
		if err != nil || len(run.params) != len(params) {
			return nil, invalid("run %d has parameters %s and run 0 has %s; Select those that they share", r, text.List(run.Names()), text.List(names))
		}
		for i, p := range d.params {
			if err := params[i].widen(p, r); err != nil {
				return nil, err
			}
		}
		for k, s := range d.rowSpans() {
			c := d.chains[k]
			if key := [2]int{r, c.Ensemble}; c.Ensemble != 0 {
				if ensembles[key] == 0 {
					ensembles[key] = len(ensembles) + 1
				}
				c.Ensemble = ensembles[key]
			}
			if weighted {
				c.Weights = make([]float64, c.rows())
				for row := range c.Weights {
					c.Weights[row] = massAt(d.rowMass(), s.lo+row) / float64(max(c.repeats(row), 1))
				}
			}
			chains = append(chains, c)
		}
	}
	return New(params, chains...)
}

// widen makes p's bounds cover those that it has in another run.
func (p *Param) widen(other Param, run int) error {
	if p.Periodic == other.Periodic && p.Lo == other.Lo && p.Hi == other.Hi {
		return nil
	}
	if p.Periodic || other.Periodic {
		return invalid("%s does not have the same period in run %d as in run 0", p.Name, run)
	}
	lo, hi := p.Bounds()
	otherLo, otherHi := other.Bounds()
	p.Lo, p.Hi = min(lo, otherLo), max(hi, otherHi)
	return nil
}

// Select returns the named parameters alone, in the order given. "beta" also
// stands for beta[1], beta[2], ...
func (d *Draws) Select(params ...string) (*Draws, error) {
	chosen, err := names.Expand(d.Names(), params)
	if err != nil {
		return nil, invalid("%w", err)
	}
	kept, chains := make([]Param, len(chosen)), slices.Clone(d.chains)
	for k := range chains {
		chains[k].Values = make([][]float64, len(chosen))
	}
	for j, i := range chosen {
		kept[j] = d.params[i]
		for k := range chains {
			chains[k].Values[j] = d.chains[k].Values[i]
		}
	}
	return New(kept, chains...)
}

// WithLabels returns the same draws with a [Param.Label], which is LaTeX for
// figures and tables, for each parameter that is named in labels.
func (d *Draws) WithLabels(labels map[string]string) (*Draws, error) {
	params, all := d.Params(), d.Names()
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		i, err := names.Find(all, name)
		if err != nil {
			return nil, invalid("%w", err)
		}
		params[i].Label = labels[name]
	}
	return assemble(params, d.index, d.chains), nil
}

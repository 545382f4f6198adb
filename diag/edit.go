package diag

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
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
			return nil, invalid("run %d has parameters %s and run 0 has %s; Select those that they share", r, listOf(run.Names()), listOf(names))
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

// Map returns the draws of other quantities in place of the parameters. It
// calls f once for each row, to fill dst from the parameters x. The chains keep
// their weights and records.
func (d *Draws) Map(params []Param, f func(dst, x []float64)) (*Draws, error) {
	if _, err := indexParams(params); err != nil {
		return nil, err
	}
	if f == nil {
		return nil, invalid("the func is nil")
	}
	chains := slices.Clone(d.chains)
	dst, x := make([]float64, len(params)), make([]float64, len(d.params))
	for k, c := range d.chains {
		columns := make([][]float64, len(params))
		for i := range columns {
			columns[i] = make([]float64, c.rows())
		}
		for row := range c.rows() {
			for i := range x {
				x[i] = c.Values[i][row]
			}
			clear(dst)
			f(dst, x)
			for i, v := range dst {
				columns[i][row] = v
			}
		}
		chains[k].Values = columns
	}
	return New(params, chains...)
}

// mapOne is Map for a single quantity.
func (d *Draws) mapOne(p Param, f func(x []float64) float64) (*Draws, error) {
	if f == nil {
		return nil, invalid("the func for %s is nil", p.Name)
	}
	return d.Map([]Param{p}, func(dst, x []float64) { dst[0] = f(x) })
}

// Derive returns the draws with one more parameter, which is f of the others.
// Its statistics carry their errors and correlations exactly.
func (d *Draws) Derive(p Param, f func(x []float64) float64) (*Draws, error) {
	p.Derived = true
	derived, err := d.mapOne(p, f)
	if err != nil {
		return nil, err
	}
	for k, c := range d.chains {
		derived.chains[k].Values = slices.Concat(c.Values, derived.chains[k].Values)
	}
	return New(append(d.Params(), p), derived.chains...)
}

// Reweight returns the draws weighted for another target, such as one with more
// data or another prior. logRatio gives the log of the new density over the old,
// up to a constant, and may be -Inf. [Draws.EquivalentCount], [Draws.ParetoK]
// and [Draws.Verdict] tell whether the new target was near enough.
func (d *Draws) Reweight(logRatio func(x []float64) float64) (*Draws, error) {
	ratios, err := d.mapOne(Param{Name: "the log ratio"}, logRatio)
	if err != nil {
		return nil, err
	}
	chains, largest := slices.Clone(d.chains), math.Inf(-1)
	for k := range chains {
		c, logWeight := &chains[k], ratios.chains[k].Values[0]
		c.LogProb = slices.Clone(c.LogProb)
		for row, r := range logWeight {
			if !(r < math.Inf(1)) {
				return nil, invalid("the log ratio is %g at row %d of chain %d; it must be finite or -Inf", r, row, k)
			}
			if c.LogProb != nil {
				c.LogProb[row] += r
			}
			logWeight[row] += math.Log(massAt(c.Weights, row))
			largest = max(largest, logWeight[row])
		}
		c.Weights = logWeight
	}
	if math.IsInf(largest, -1) {
		return nil, invalid("the new target is zero at every draw; sample it directly")
	}
	for _, c := range chains {
		for row := range c.Weights {
			c.Weights[row] -= largest
		}
		vec.Exp(c.Weights, c.Weights)
	}
	return New(d.params, chains...)
}

// FromMatrix copies chains that have a row for each draw and a column for each
// parameter, as gonum's samplers fill them.
func FromMatrix(params []Param, chains ...mat.Matrix) (*Draws, error) {
	out := make([]Chain, len(chains))
	for k, m := range chains {
		if m == nil {
			return nil, invalid("chain %d is nil", k)
		}
		_, columns := m.Dims()
		if columns != len(params) {
			return nil, invalid("chain %d has %d columns for %d parameters; each row must be one draw", k, columns, len(params))
		}
		for i := range columns {
			out[k].Values = append(out[k].Values, mat.Col(nil, i, m))
		}
	}
	return New(params, out...)
}

// Matrix returns the chains end to end, with a row for each draw and repeat
// counts expanded, and the draws' importance weights or nil: the two arguments
// that gonum's stat package takes.
func (d *Draws) Matrix() (draws *mat.Dense, weights []float64) {
	if d.draws == 0 {
		return &mat.Dense{}, nil
	}
	draws = mat.NewDense(d.draws, len(d.params), nil)
	for i := range d.params {
		draws.SetCol(i, slices.Concat(d.Param(i)...))
	}
	if d.weighted {
		weights = make([]float64, d.draws)
		for k, c := range d.chains {
			expand(d.whole[k].of(weights), c.Weights, c.Repeats)
		}
		toEquivalentCount(weights)
	}
	return draws, weights
}

package diag

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
)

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

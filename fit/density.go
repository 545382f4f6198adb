package fit

import (
	"slices"

	"github.com/ergodic/ergodic/fit/expr"
)

// A density is a sum of log densities, grouped by how they are computed.
type density struct {
	constant float64
	priors   []*variable   // with a distuv density
	sets     []*dataset    // with Go funcs
	program  *expr.Program // all the rest, or nil
	feeds    []feed        // that any of it reads
}

// exact reports whether the density has an exact gradient.
func (d *density) exact() bool { return len(d.sets) == 0 && len(d.feeds) == 0 }

// feedsFor returns the feeds that the expressions or the curves of sets read.
func (p *plan) feedsFor(values []expr.Expr, sets []*dataset) []feed {
	if len(p.feeds) == 0 {
		return nil
	}
	read := make([]bool, p.slots)
	mark := func(slots []int) {
		for _, slot := range slots {
			read[slot] = true
		}
	}
	for _, value := range values {
		mark(value.Slots())
	}
	for _, d := range sets {
		mark(d.slots())
	}
	return slices.DeleteFunc(slices.Clone(p.feeds), func(f feed) bool { return !slices.Contains(read[f.slot:f.slot+f.n], true) })
}

// slots returns the slots of the state that the data set's curve reads.
func (d *dataset) slots() []int {
	if d.curve.primitive == nil {
		return d.curve.slots
	}
	return slices.Concat(d.curve.slots, d.curve.primitive.slots)
}

// formless returns the log-likelihoods of the terms that have no curve.
func (p *plan) formless() []expr.Expr {
	logs := slices.Clone(p.own)
	for _, t := range p.terms {
		if o, ok := t.(*observation); ok {
			logs = append(logs, o.dist.LogProb(o.y))
		}
	}
	for _, param := range p.params {
		// A fixed parameter is as good as data for those on which its prior depends.
		if d, ok := param.prior.(expr.Dist); ok && param.fixed != nil && slices.ContainsFunc(d.Args(), varies) {
			logs = append(logs, d.Cut(param.lo, param.hi).LogProb(param.Expr))
		}
	}
	return logs
}

func varies(e expr.Expr) bool { return len(e.Slots()) > 0 }

// newDensity returns the sum of the priors of variables, the log-likelihoods of
// sets, and logs.
func (p *plan) newDensity(variables []*variable, sets []*dataset, logs []expr.Expr) (d density, err error) {
	for _, v := range variables {
		d.constant += v.constant
		if v.density != nil {
			d.priors = append(d.priors, v)
		}
		if v.formula != nil {
			logs = append(logs, v.logFormula())
		}
	}
	for _, set := range sets {
		if set.isFormula() {
			logs = append(logs, set.expression())
		} else {
			d.sets = append(d.sets, set)
		}
	}
	if len(logs) > 0 {
		sum := logs[0]
		for _, l := range logs[1:] {
			sum = sum.Add(l)
		}
		if d.program, err = expr.Compile(p.slots, sum); err != nil {
			return d, errorf(ErrModel, "%w", err)
		}
	}
	d.feeds = p.feedsFor(logs, d.sets)
	return d, nil
}

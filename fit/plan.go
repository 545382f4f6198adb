package fit

import (
	"cmp"
	"sync"

	"github.com/ergodic/ergodic/fit/expr"
)

// A plan is a Model made ready for evaluation. It never changes.
type plan struct {
	declarations
	err error

	variables []*variable // the free parameters, in the order of declaration
	drawOrder []*variable // the same, each after those on which its prior depends
	bounded   []*variable
	dim       int
	names     []string
	template  []float64 // the state, with the fixed values in place

	posterior density
	derive    *expr.Program
	// derivedFeeds are those that derive reads.
	derivedFeeds []feed
	derivedNames []string

	pool sync.Pool // of evaluators
}

// plan returns the plan of the Model as it stands.
func (m *Model) plan() *plan {
	p := m.planned.Load()
	if p == nil {
		d := m.snapshot()
		d.origin = cmp.Or(d.origin, m)
		p = newPlan(d, m.err)
		m.planned.Store(p)
	}
	return p
}

func newPlan(d declarations, err error) *plan {
	p := &plan{declarations: d, err: err}
	for _, step := range []func() error{p.layOut, p.orderPriors, p.compilePosterior, p.compileDerived} {
		if p.err == nil {
			p.err = step()
		}
	}
	return p
}

// layOut numbers the free parameters and checks the user's values.
func (p *plan) layOut() error {
	p.template = make([]float64, p.slots)
	for _, param := range p.params {
		if param.measured != nil && param.prior != nil {
			return errorf(ErrModel, "parameter %s has both Constrain and Prior; keep one, and give a further measurement to Model.Observe", param.name)
		}
		if param.fixed != nil {
			if why := param.violation(param.fixed); why != "" {
				return errorf(ErrModel, "parameter %s: the fixed value %v %s", param.name, param.fixed, why)
			}
			copy(p.template[param.slot:], param.fixed)
			continue
		}
		v, err := newVariable(param, p.dim)
		if err != nil {
			return err
		}
		if v.start != nil {
			if why := v.violation(v.start); why != "" {
				return errorf(ErrModel, "parameter %s in [%v, %v]: the start %v %s", v.name, v.lo, v.hi, v.start, why)
			}
		}
		p.variables = append(p.variables, v)
		if v.shape != independent || !notFinite(v.lo) || !notFinite(v.hi) {
			p.bounded = append(p.bounded, v)
		}
		p.names = elementNames(p.names, v.name, v.Len())
		p.dim += v.size()
	}
	if len(p.params) == 0 {
		return errorf(ErrModel, "the model has no parameters; declare one with Model.Param")
	}
	return nil
}

// orderPriors sorts the variables so that priors can be drawn one by one.
func (p *plan) orderPriors() error {
	owner := make([]*variable, p.slots)
	for _, v := range p.variables {
		for i := range v.size() {
			owner[v.slot+i] = v
		}
	}
	const visiting, done = 1, 2
	status := map[*variable]int{}
	var visit func(v *variable) error
	visit = func(v *variable) error {
		if v == nil || status[v] == done {
			return nil
		}
		if status[v] == visiting {
			return errorf(ErrModel, "the prior of %s depends on %[1]s itself; give such a joint density to Model.LogLikelihood", v.name)
		}
		status[v] = visiting
		if v.formula != nil {
			if err := p.refuseForeign("the prior of "+v.name, v.formula.Args()...); err != nil {
				return err
			}
		}
		for _, slot := range v.dependencies() {
			if slot >= p.slots {
				return errorf(ErrModel, "the prior of %s reads slot %d, which is no parameter's", v.name, slot)
			}
			if p.feedAt(slot) != nil {
				v.improper = errorf(ErrImproperPrior, "the prior of %s depends on a Go func, so it cannot be drawn from; write that func as an expression", v.name)
			}
			if err := visit(owner[slot]); err != nil {
				return err
			}
		}
		status[v] = done
		p.drawOrder = append(p.drawOrder, v)
		return nil
	}
	for _, v := range p.variables {
		if err := visit(v); err != nil {
			return err
		}
	}
	return nil
}

// dependencies returns the slots that the variable's prior reads.
func (v *variable) dependencies() (slots []int) {
	if v.formula != nil {
		for _, arg := range v.formula.Args() {
			slots = append(slots, arg.Slots()...)
		}
	}
	return slots
}

func (p *plan) feedAt(slot int) *feed {
	for i, f := range p.feeds {
		if slot >= f.slot && slot < f.slot+f.n {
			return &p.feeds[i]
		}
	}
	return nil
}

// datasets returns the terms that have a curve.
func (p *plan) datasets() (sets []*dataset) {
	for _, t := range p.terms {
		if d, ok := t.(*dataset); ok {
			sets = append(sets, d)
		}
	}
	return sets
}

func (p *plan) compilePosterior() (err error) {
	p.posterior, err = p.newDensity(p.variables, p.datasets(), p.formless())
	return err
}

func (p *plan) compileDerived() (err error) {
	if len(p.derived) == 0 {
		return nil
	}
	var values []expr.Expr
	var outputs []expr.Operand
	for _, q := range p.derived {
		values, outputs = append(values, q.value), append(outputs, q.value)
		p.derivedNames = elementNames(p.derivedNames, q.name, q.value.Len())
	}
	if p.derive, err = expr.Compile(p.slots, outputs...); err != nil {
		return errorf(ErrModel, "%w", err)
	}
	p.derivedFeeds = p.feedsFor(values, nil)
	return nil
}

// points returns the number of observed values, Gaussian constraints included.
func (p *plan) points() (n int) {
	for _, t := range p.terms {
		switch t := t.(type) {
		case *dataset:
			n += t.observed()
		case *observation:
			n += len(t.y)
		}
	}
	for _, param := range p.params {
		if param.measured != nil {
			n += param.size()
		}
	}
	return n
}

// unknowns returns the number of parameters that can vary independently.
func (p *plan) unknowns() int {
	n := p.dim
	for _, v := range p.variables {
		if v.shape == simplex {
			n--
		}
	}
	return n
}

// freedom returns the data set's share of the degrees of freedom, by which its
// sum of squares is divided to estimate an unknown error.
func (p *plan) freedom(d *dataset) float64 {
	points := p.points()
	return float64(d.n) * float64(max(points-p.unknowns(), 1)) / float64(points)
}

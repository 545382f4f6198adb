package mh

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distmv"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/space"
)

// Info is what a Target can declare about itself, for [With]. Every field is
// optional. Chains call the funcs from several goroutines at once.
type Info struct {
	Names       []string                            // see [Namer]; by default x[1], x[2], ...
	Constraints []Constraint                        // see [Constrainer]
	Start       func(dst []float64, rng *rand.Rand) // see [Starter]
	Prior       Prior                               // see [Bayesian]

	DerivedNames []string // see [Deriver]
	Derive       func(dst, x []float64)
}

// With returns t with the declarations in info, which take the place of any
// that t makes itself. Sample uses t's gradient and clones as before.
func With(t Target, info Info) Target { return declared{t, info} }

type declared struct {
	Target
	info Info
}

// MaxDim is the largest number of parameters of a Target.
const MaxDim = 1_000_000

// A model is a Target with all that it declares, checked.
type model struct {
	target Target // without the wrappers of With
	info   Info   // Start, Derive and Prior are nil where they come from target
	space  *space.Map
	params []diag.Param // the parameters, then the derived quantities
	judged []string     // Config.Judge
}

func newModel(t Target) (*model, error) {
	m := &model{}
	for {
		d, ok := t.(declared)
		if !ok {
			break
		}
		m.info.fillFrom(d.info)
		t = d.Target
	}
	if err := usable(t); err != nil {
		return nil, err
	}
	m.target = t
	if _, ok := t.(Incremental); ok && !is[Cloner](t) {
		return nil, errorf(ErrConfig, "the Target is Incremental, so each chain needs its own; give it a Clone method that returns an mh.Target")
	}
	if (m.info.Derive == nil) != (len(m.info.DerivedNames) == 0) {
		return nil, errorf(ErrConfig, "Info.Derive and Info.DerivedNames go together; set both")
	}
	own := Info{Constraints: gonumSupport(t)}
	if n, ok := t.(Namer); ok {
		own.Names = n.Names()
	}
	if c, ok := t.(Constrainer); ok {
		own.Constraints = c.Constraints()
	}
	if d, ok := t.(Deriver); ok {
		own.DerivedNames = d.DerivedNames()
	}
	m.info.fillFrom(own)
	return m, m.describe()
}

// gonumSupport returns the constraints that a distmv distribution cannot declare.
func gonumSupport(t Target) (constraints []Constraint) {
	switch d := t.(type) {
	case *distmv.Uniform:
		for i, side := range d.Bounds(nil) {
			constraints = append(constraints, Bounded(i, side.Min, side.Max))
		}
	case *distmv.Dirichlet:
		constraints = append(constraints, Simplex(0, d.Dim()))
	}
	return constraints
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func usable(t Target) error {
	if t == nil {
		return errorf(ErrConfig, "the Target is nil")
	}
	if e, ok := t.(interface{ Err() error }); ok && e.Err() != nil {
		return e.Err()
	}
	switch dim := t.Dim(); {
	case dim < 1:
		return errorf(ErrConfig, "the Target's dimension is %d; it needs at least one parameter", dim)
	case dim > MaxDim:
		return errorf(ErrTooLarge, "the Target has %d parameters, and the limit is %d", dim, MaxDim)
	}
	return nil
}

// fillFrom sets the fields that are still empty.
func (info *Info) fillFrom(other Info) {
	if info.Names == nil {
		info.Names = other.Names
	}
	if info.Constraints == nil {
		info.Constraints = other.Constraints
	}
	if info.Start == nil {
		info.Start = other.Start
	}
	if info.Prior == nil {
		info.Prior = other.Prior
	}
	if info.DerivedNames == nil {
		info.DerivedNames, info.Derive = other.DerivedNames, other.Derive
	}
}

// describe sets space and params from info.
func (m *model) describe() (err error) {
	dim, names := m.target.Dim(), m.info.Names
	if names == nil {
		for i := range dim {
			names = append(names, fmt.Sprintf("x[%d]", i+1))
		}
	}
	if len(names) != dim {
		return errorf(ErrConfig, "the Target has %d parameters but %d names", dim, len(names))
	}
	seen := make(map[string]bool, dim)
	for i, name := range slices.Concat(names, m.info.DerivedNames) {
		if name == "" || seen[name] {
			return errorf(ErrConfig, "name %d, %q, is empty or used twice; give each quantity a name of its own", i, name)
		}
		seen[name] = true
		m.params = append(m.params, diag.Param{Name: name, Derived: i >= dim})
	}
	rules := make([]space.Constraint, len(m.info.Constraints))
	for i, c := range m.info.Constraints {
		rules[i] = c.rule
	}
	if m.space, err = space.New(names, rules); err != nil {
		return errorf(ErrConfig, "%w", err)
	}
	for _, c := range rules {
		for i := c.First; i < c.First+c.N; i++ {
			m.params[i].Lo, m.params[i].Hi = c.Range(i - c.First)
		}
		m.params[c.First].Periodic = c.Kind == space.Periodic || c.Kind == space.Direction
	}
	return nil
}

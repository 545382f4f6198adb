package mh

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/space"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/sphere"
)

// Slice is Neal's slice sampler, applied to each parameter in turn. It needs no
// gradient, takes about six evaluations per parameter and step, and moves every
// kind of parameter: a [Direction] along a random great circle. Each chain learns
// its own scales, and a wrong scale costs little. Strong correlations make it slow.
type Slice struct{}

func (Slice) plan(t targetTraits) (plan, error) { return plan{climb: t.climbable()}, nil }

func (Slice) newAdapter(s setup) adapter {
	whole := s.walkers[0].space
	var units []sliceUnit
	widest := 0
	for i := 0; i < whole.Dim(); {
		unit := sliceUnit{Constraint: whole.Unit(i)}
		for ; i < unit.First+unit.N; i++ {
			unit.params = append(unit.params, i)
		}
		if unit.Kind != 0 && unit.Kind.Smooth() {
			unit.space = must(whole.Sub(unit.params))
		}
		units, widest = append(units, unit), max(widest, unit.N)
	}
	return newBurnIn("Slice", s, 30, func(w *walker) loneKernel {
		k := &sliceKernel{w: w, units: units, x: cacheline.Floats(widest), u: cacheline.Floats(widest), widths: cacheline.Floats(len(w.x))}
		for i := range k.widths {
			k.widths[i] = 2
		}
		return k
	})
}

// A sliceUnit is a parameter, or several that a constraint ties together.
type sliceUnit struct {
	space.Constraint
	params []int
	space  *space.Map // if it is moved in free coordinates
}

// span returns the widest bracket that is of use.
func (u *sliceUnit) span() float64 {
	switch u.Kind {
	case space.Discrete:
		return min(2*(u.Hi-u.Lo+1), space.Largest)
	case space.Periodic, space.Direction:
		return u.Hi - u.Lo
	}
	return space.Largest
}

// A sliceKernel samples along one line after another.
type sliceKernel struct {
	w      *walker
	units  []sliceUnit
	widths []float64 // of the first bracket, by parameter
	tuned  int       // steps

	// The line, which passes through the walker's point at 0.
	unit          *sliceUnit
	axis          int
	origin        float64
	from, tangent r3.Vec

	u, x []float64 // the point last evaluated
	logp float64
	_    cacheline.Pad
}

func (k *sliceKernel) persist(a *archive.Archive) { a.Visit(&k.widths, &k.tuned) }

func (k *sliceKernel) step() { k.sweep(0) }

func (k *sliceKernel) tune() {
	k.tuned++
	k.sweep(1 / math.Sqrt(float64(k.tuned)))
}

// sweep moves along every axis, and shifts each width by the given share
// towards the one that suits the move.
func (k *sliceKernel) sweep(gain float64) {
	for i := range k.units {
		k.unit = &k.units[i]
		axes := 1
		if k.unit.space != nil {
			axes = k.unit.space.Free()
		}
		for k.axis = 0; k.axis < axes; k.axis++ {
			width := &k.widths[k.unit.First+k.axis]
			if moved := k.slide(*width); gain > 0 && moved != 0 {
				*width = min(*width*math.Pow(5*math.Abs(moved) / *width, gain), k.unit.span())
			}
			k.w.settle()
		}
	}
}

// aim sets the line, and returns the value at the walker's point.
func (k *sliceKernel) aim() float64 {
	w, unit := k.w, k.unit
	x := w.x[unit.First:][:unit.N]
	k.origin = x[0]
	switch {
	case unit.space != nil:
		unit.space.ToFree(k.u, x)
		k.origin = k.u[k.axis]
		return w.logp + unit.space.ToUser(k.x[:unit.N], k.u)
	case unit.Kind == space.Discrete: // a random place in the number's cell
		k.origin, k.x[0], k.logp = k.origin+w.rng.Float64(), x[0], w.logp
	case unit.Kind == space.Direction:
		k.from = sphere.At(x[0], x[1])
		k.tangent = sphere.Tangent(k.from, w.rng)
	}
	return w.logp
}

// at returns the value at t on the line.
func (k *sliceKernel) at(t float64) float64 {
	unit, x, logJacobian := k.unit, k.x[:k.unit.N], 0.0
	switch v := k.origin + t; {
	case unit.space != nil:
		k.u[k.axis] = v
		logJacobian = unit.space.ToUser(x, k.u)
	case unit.Kind == space.Discrete:
		switch v = math.Floor(v); {
		case v < unit.Lo || v > unit.Hi:
			return math.Inf(-1)
		case v == x[0]:
			return k.logp
		case v == k.w.x[unit.First]:
			x[0], k.logp = v, k.w.logp
			return k.logp
		}
		x[0] = v
	case unit.Kind == space.Periodic:
		x[0] = unit.Wrap(v)
	case unit.Kind == space.Direction:
		x[0], x[1] = sphere.LonLat(sphere.Along(k.from, k.tangent, t))
	default:
		x[0] = v
	}
	if k.logp = math.Inf(-1); !math.IsInf(logJacobian, -1) && math.Abs(x[0]) < space.Largest {
		k.logp = k.w.logProbWith(unit.params, x)
	}
	return k.logp + logJacobian
}

// slide makes one update by stepping out and shrinkage, and returns how far it went.
func (k *sliceKernel) slide(width float64) float64 {
	const maxSteps, maxShrinks = 32, 300
	rng, span := k.w.rng, k.unit.span()
	// An occasional wide bracket reaches other modes and far tails.
	if rng.Float64() < 0.15 {
		if width *= math.Exp(4 * rng.Float64()); span < space.Largest {
			width = span
		}
	}
	level := k.aim() - rng.ExpFloat64()
	lo := -width * rng.Float64()
	hi := lo + width
	steps := int(min(math.Ceil(span/width), maxSteps))
	left := rng.IntN(steps)
	for n := left; n > 0 && k.at(lo) > level; n-- {
		lo -= width
	}
	for n := steps - 1 - left; n > 0 && k.at(hi) > level; n-- {
		hi += width
	}
	for range maxShrinks {
		t := lo + (hi-lo)*rng.Float64()
		switch {
		case k.at(t) > level:
			if k.unit.N > 1 || k.x[0] != k.w.x[k.unit.First] {
				k.w.moveBlock(k.unit.params, k.x[:k.unit.N], k.logp)
			}
			return t
		case t < 0:
			lo = t
		default:
			hi = t
		}
	}
	return 0
}

package funnel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/climb"
	"github.com/ergodic/ergodic/mh/internal/square"
)

const (
	// depth is how far the log mass must fall for the cuts to end.
	depth = 8
	// maxCuts bounds the cuts each way from the start, and maxMisses those that
	// are dropped for being too unlike the one before.
	maxCuts, maxMisses = 30, 5
)

// A Digger makes the cuts one way along the axis, in steps of a few evaluations
// per dimension.
type Digger struct {
	digging
	section *section
	climber *climb.Climber
}

type digging struct {
	Axis       int
	At, Stride float64 // of the cut in hand, and from it to the next
	Cuts       []Cut   // in the order made
	Misses     int
	Busy       bool
	Through    bool // the cuts reach to where there is no mass, or no density
}

// NewDigger returns a Digger of o in dim dimensions.
func NewDigger(o climb.Objective, dim int) *Digger {
	d := &Digger{}
	d.section = &section{o, &d.digging, make([]float64, dim), make([]float64, dim)}
	d.climber = climb.New(d.section, dim-1, 0)
	return d
}

// Persist saves or restores the work.
func (d *Digger) Persist(a *archive.Archive) {
	a.Visit(&d.digging)
	d.climber.Persist(a)
}

// Start begins with the cut through u, towards the side that sign gives. widths
// is as for ScaleAxis.
func (d *Digger) Start(axis int, u, widths []float64, sign float64) {
	d.digging = digging{Axis: axis, At: u[axis], Stride: sign * widths[axis]}
	centre, scales := make([]float64, len(u)-1), make([]float64, len(u)-1)
	others(centre, u, axis)
	others(scales, widths, axis)
	d.begin(centre, square.Diagonal(scales))
}

// begin refines a guess at a cut, whose shape is a lower triangle.
func (d *Digger) begin(centre []float64, shape square.Matrix) {
	height := d.section.Value(centre)
	d.Through = math.IsInf(height, -1)
	if d.Busy = !d.Through; d.Busy {
		d.climber.Remeasure(&climb.Peak{At: centre, Height: height, Axes: shape.T(), LogSize: shape.LogDiagonal(), Summit: true})
	}
}

// Step does a piece of the work, and tells whether more remains.
func (d *Digger) Step() (more bool) {
	if !d.Busy || d.climber.Step() {
		return d.Busy
	}
	d.take(newCut(d.At, d.climber.Peak()))
	if d.Busy = len(d.Cuts) > 0 && !d.Through && len(d.Cuts) < maxCuts && d.Misses <= maxMisses; !d.Busy {
		return false
	}
	last := d.Cuts[len(d.Cuts)-1]
	d.At = last.At + d.Stride
	next := d.guess()
	if !(d.section.Value(next.Centre) > d.section.Value(last.Centre)) { // as in a neck, which is soon too narrow for a guess
		next.Centre = last.Centre
	}
	d.begin(next.Centre, next.shape())
	return d.Busy
}

// take keeps a cut unless the stride to it was too long, and adjusts the stride.
func (d *Digger) take(cut Cut) {
	sum := cut.LogMass + vec.Sum(cut.LogScale) + vec.Sum(cut.Shear.Data)
	excess := sum - sum // NaN for a cut that failed
	if len(d.Cuts) > 0 {
		// Interpolation errs by an eighth of what extrapolation did. Where there
		// is little mass it may err more.
		last := d.Cuts[len(d.Cuts)-1]
		allowed := 2 + max(0, topOf(d.Cuts)-max(cut.LogMass, last.LogMass))/2
		excess += d.guess().distance(cut, last) / allowed
	}
	if !(excess < 4) {
		d.Misses++
		d.Stride /= 2.5
		return
	}
	if len(d.Cuts) >= 2 {
		// A smooth guess can hide that the centres, which go with the square of
		// the scale, are about to part.
		widening := floats.Distance(cut.LogScale, d.Cuts[len(d.Cuts)-1].LogScale, math.Inf(1))
		d.Stride *= min(max(1/math.Sqrt(excess), 0.5), 2, (1.5+max(0, topOf(d.Cuts)-cut.LogMass)/2)/widening)
	}
	d.Cuts = append(d.Cuts, cut)
	d.Through = cut.LogMass < topOf(d.Cuts)-depth
}

// guess extrapolates the last two cuts to the place in hand.
func (d *Digger) guess() Cut {
	last, before := d.Cuts[len(d.Cuts)-1], d.Cuts[max(len(d.Cuts)-2, 0)]
	reach := 0.0
	if len(d.Cuts) > 1 {
		reach = (d.At - last.At) / (last.At - before.At)
	}
	onward := func(from, to []float64) []float64 {
		next := make([]float64, len(to))
		vec.Affine2(next, 0, -reach, 1+reach, from, to)
		return next
	}
	return Cut{
		At: d.At, LogMass: last.LogMass + reach*(last.LogMass-before.LogMass), Shear: last.Shear,
		Centre: onward(before.Centre, last.Centre), LogScale: onward(before.LogScale, last.LogScale),
	}
}

// shape returns the lower triangle whose product with its transpose is the covariance.
func (c Cut) shape() square.Matrix {
	scales := make([]float64, len(c.LogScale))
	vec.Exp(scales, c.LogScale)
	return c.Shear.Mul(square.Diagonal(scales))
}

// distance returns about how much the log densities of two cuts differ. Their
// centres are compared in the widths of a third.
func (c Cut) distance(to, unit Cut) float64 {
	offset, z := floats.SubTo(make([]float64, len(c.Centre)), c.Centre, to.Centre), make([]float64, len(c.Centre))
	vec.MatVec(z, unit.shape().InverseTriangle().Data, offset)
	return floats.Norm([]float64{floats.Norm(z, 2), math.Sqrt2 * floats.Distance(c.LogScale, to.LogScale, 2), c.LogMass - to.LogMass}, 2)
}

// Join returns the Funnel of two Diggers that started at one point, down and up
// the axis, if both got through and the scales change steadily.
func Join(down, up *Digger) (f Funnel, ok bool) {
	if !down.Through || !up.Through || len(down.Cuts) < 2 || len(up.Cuts) < 2 {
		return Funnel{}, false
	}
	cuts := slices.Clone(down.Cuts[1:])
	slices.Reverse(cuts)
	cuts = append(cuts, up.Cuts...)
	floor := topOf(cuts) - depth
	for len(cuts) > 2 && cuts[1].LogMass < floor {
		cuts = cuts[1:]
	}
	for len(cuts) > 2 && cuts[len(cuts)-2].LogMass < floor {
		cuts = cuts[:len(cuts)-1]
	}
	// Where the scales go to and fro, the cuts have met kinks and not a funnel.
	size := func(i int) float64 { return vec.Sum(cuts[i].LogScale) }
	travel := 0.0
	for i := range len(cuts) - 1 {
		travel += math.Abs(size(i+1) - size(i))
	}
	return Funnel{down.Axis, cuts}, travel < 1.2*math.Abs(size(len(cuts)-1)-size(0))
}

// A section is an objective at the place on the axis where a Digger is.
type section struct {
	whole   climb.Objective
	place   *digging
	u, grad []float64
}

func (s *section) point(rest []float64) []float64 {
	join(s.u, rest, s.place.Axis, s.place.At)
	return s.u
}

func (s *section) Value(rest []float64) float64      { return s.whole.Value(s.point(rest)) }
func (s *section) Representable(rest []float64) bool { return s.whole.Representable(s.point(rest)) }
func (s *section) HasGradient() bool                 { return s.whole.HasGradient() }

func (s *section) Gradient(grad, rest []float64) float64 {
	value := s.whole.Gradient(s.grad, s.point(rest))
	others(grad, s.grad, s.place.Axis)
	return value
}

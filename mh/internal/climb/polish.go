package climb

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

const maxPolishes = 12

// Polish begins to refine a Peak by Newton steps on the measured Hessian. That
// finds the correlations and long valleys that a climb leaves unexplored.
func (c *Climber) Polish(p *Peak) {
	c.progress = progress{Polishing: true, Slope: make([]float64, len(p.At)), Hessian: square.New(len(p.At))}
	c.Here.copyFrom(p)
}

// Remeasure is Polish for a Peak whose widths are only a guess.
func (c *Climber) Remeasure(p *Peak) {
	c.Polish(p)
	c.measureWidths()
}

// measureWidths rescales the axes. Widths over one standard deviation suit a
// sampler better than those at a point.
func (c *Climber) measureWidths() {
	for i := range c.Slope {
		c.rescale(i, c.sound(&c.Here, c.Here.Axes.Row(i), 1, 6).width)
	}
}

func (c *Climber) polish() (more bool) {
	if c.Row == 0 && c.Polishes == 0 {
		c.tryAxes()
		c.spareSlow()
		c.Fullest.copyFrom(&c.Here)
	}
	if c.Here.Summit && c.Row < len(c.Slope) {
		c.measureHessianRow(c.Row)
		c.Row++
		return true
	}
	again := c.Here.Summit && c.newton()
	c.spareSlow()
	c.measureWidths()
	c.Row = 0
	c.Polishes++
	if c.inNeck() || math.IsNaN(c.Here.LogMass()) {
		c.retreat()
		return false
	}
	return again && c.Polishes < maxPolishes
}

// measureHessianRow fills row i of minus the Hessian along the axes, up to the
// diagonal, and slope i.
func (c *Climber) measureHessianRow(i int) {
	here, row := &c.Here, c.Hessian.Row(i)
	h := max(0.02, math.Sqrt(10*noise(here.Height)))
	axis := here.Axes.Row(i)
	if c.objective.HasGradient() {
		clear(row)
		c.Slope[i] = 0
		for _, sign := range [2]float64{1, -1} {
			vec.AxpyTo(c.trial, sign*h, axis, here.At)
			if math.IsInf(c.objective.Gradient(c.dir, c.trial), -1) {
				row[0] = math.NaN()
			}
			vec.MatVec(c.slope, here.Axes.Data, c.dir)
			vec.Axpy(row, -sign/(2*h), c.slope)
			c.Slope[i] += c.slope[i] / 2
		}
		return
	}
	up, down := c.along(here.At, h, axis), c.along(here.At, -h, axis)
	row[i], c.Slope[i] = (2*here.Height-up-down)/(h*h), (up-down)/(2*h)
	for j := range i {
		vec.AxpyTo(c.dir, 1, axis, here.Axes.Row(j))
		both := (2*here.Height - c.along(here.At, h, c.dir) - c.along(here.At, -h, c.dir)) / (h * h)
		row[j] = (both - row[i] - c.Hessian.Row(j)[j]) / 2
	}
}

// newton turns the axes to make the Hessian the identity and steps towards the
// maximum. It tells whether so much changed that the Hessian is out of date.
func (c *Climber) newton() (again bool) {
	here, hessian := &c.Here, c.Hessian
	for i := range hessian.N {
		if bend := hessian.Row(i)[i]; bend > 8 || math.IsNaN(bend) {
			return false // a kink, where the Hessian says nothing of the shape
		}
		for j, v := range hessian.Row(i)[:i] {
			hessian.Row(j)[i] = v
		}
	}
	var turn square.Matrix
	if l, ok := hessian.Cholesky(); ok {
		turn = l.InverseTriangle()
		here.LogSize -= l.LogDiagonal()
	} else if values, vectors, ok := hessian.Eigen(); ok {
		for i, v := range values {
			width := 1 / math.Sqrt(max(math.Abs(v), 1e-10))
			vec.Scale(vectors.Row(i), width, vectors.Row(i))
			here.LogSize += math.Log(width)
		}
		turn = vectors
	} else {
		return false
	}
	here.Axes = turn.Mul(here.Axes)
	vec.MatVec(c.slope, turn.Data, c.Slope)
	copy(c.Slope, c.slope)
	before := here.Height
	c.search()
	c.Move = c.Move[:0]
	for _, stretch := range turn.RowNorms() {
		again = again || stretch > 30
	}
	return again || here.Height-before > 0.5
}

// Joined tells whether no valley parts two peaks, or the tops of their climbs.
func Joined(o Objective, a, b *Peak) bool {
	topA, heightA := a.top()
	topB, heightB := b.top()
	return level(o, topA, topB, min(heightA, heightB)) || len(a.Top)+len(b.Top) > 0 && level(o, a.At, b.At, min(a.Height, b.Height))
}

// level tells whether the way from a to b stays near or above floor.
func level(o Objective, a, b []float64, floor float64) bool {
	between := make([]float64, len(a))
	for _, t := range [...]float64{0.5, 0.2, 0.8, 0.05, 0.95} {
		for i := range between {
			between[i] = a[i] + t*(b[i]-a[i])
		}
		if o.Value(between) < floor-0.5-noise(floor) {
			return false
		}
	}
	return true
}

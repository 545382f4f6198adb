// Package climb finds where a density has its mass, and its shape there, from
// any start and with no assumption about scales.
//
// It is BFGS on a set of directions that are rescaled to unit curvature as it
// goes. gonum's optimisers do not serve: their steps and tolerances assume
// parameters of order one, they stop at -Inf, they cannot be saved half-way, and
// they seek the highest point, which in a hierarchical model has no mass.
package climb

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/cacheline"
	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/archive"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Objective is a log density on free coordinates.
type Objective interface {
	Value(u []float64) float64
	HasGradient() bool
	Gradient(grad, u []float64) float64
	// Representable tells whether floating-point numbers can hold the point.
	Representable(u []float64) bool
}

// Peak is a Gaussian that approximates a density locally.
type Peak struct {
	At      []float64
	Height  float64       // the log density there
	Axes    square.Matrix // the covariance is the sum of the rows' outer products
	LogSize float64       // the log determinant of Axes
	Summit  bool          // At is a maximum, with no edge of the support near
}

// LogMass returns the log of the Gaussian's integral, up to a constant.
func (p *Peak) LogMass() float64 { return p.Height + p.LogSize }

func (p *Peak) copyFrom(q *Peak) {
	at, axes := append(p.At[:0], q.At...), append(p.Axes.Data[:0], q.Axes.Data...)
	*p = *q
	p.At, p.Axes.Data = at, axes
}

// Climber climbs in steps of a few evaluations per dimension.
type Climber struct {
	progress
	objective         Objective
	trial, dir, slope []float64
}

type progress struct {
	Here, Fullest Peak      // the latest point, and the one of most mass
	Slope         []float64 // along each of Here.Axes
	Move          []float64 // the last move, in Here.Axes; empty if it teaches nothing
	Steps, Stale  int
	Restarts      int
	Walled        bool

	Polishing bool
	Hessian   square.Matrix
	Row       int // of Hessian, the next to be measured
	Polishes  int
}

// New returns a Climber for o in dim dimensions.
func New(o Objective, dim int) *Climber {
	return &Climber{objective: o, trial: cacheline.Floats(dim), dir: cacheline.Floats(dim), slope: cacheline.Floats(dim)}
}

// Persist saves or restores a climb.
func (c *Climber) Persist(a *archive.Archive) { a.Visit(&c.progress) }

// Start begins a climb from u, where the objective is height.
func (c *Climber) Start(u []float64, height float64) {
	c.progress = progress{
		Here:    Peak{At: slices.Clone(u), Height: height, Axes: square.Identity(len(u))},
		Fullest: Peak{Height: math.Inf(-1)},
		Slope:   make([]float64, len(u)),
	}
}

// Peak returns the best approximation so far, which the Climber still owns.
func (c *Climber) Peak() *Peak { return &c.Here }

// Step does a piece of the work and tells whether more remains.
func (c *Climber) Step() (more bool) {
	if c.Polishing {
		return c.polish()
	}
	here, dim := &c.Here, len(c.Slope)
	sounded := !c.objective.HasGradient() || c.Walled || c.Steps&(c.Steps-1) == 0 && c.Steps != 1
	c.Steps++
	sidestep := c.measure(sounded)
	c.learn()
	if sounded {
		c.weigh()
	}
	before := here.Height
	arrived := vec.Dot(c.Slope, c.Slope) < 0.01
	if !arrived && !c.search() && sidestep.Height > before {
		here.At, here.Height = sidestep.At, sidestep.Height
	}
	stalled := here.Height-before < 1e-3+noise(before)
	switch {
	case c.Stale >= 3 || c.Steps > 150+10*dim:
	case !stalled:
		return true
	case c.Walled && c.Restarts < 2 && c.Steps > 1:
		// Edges mostly run along the axes, and block any oblique direction.
		c.Restarts++
		c.alignWithAxes()
		return true
	default:
		here.Summit = !c.Walled
	}
	c.finish(sounded)
	return false
}

// measure finds the slopes at Here, first rescaling the axes if sounded. It
// returns the highest point that it met.
func (c *Climber) measure(sounded bool) (highest Peak) {
	here := &c.Here
	highest.Height = here.Height
	if sounded {
		c.Walled = false
		for i := range c.slope {
			axis := here.Axes.Row(i)
			s := c.sound(here, axis, 0.1)
			if s.height > highest.Height {
				highest.At, highest.Height = append(highest.At[:0], here.At...), s.height
				vec.Axpy(highest.At, s.step, axis)
			}
			c.rescale(i, s.width)
			c.slope[i] = s.slope
			c.Walled = c.Walled || s.wall
		}
	}
	if c.objective.HasGradient() && !c.Walled {
		c.objective.Gradient(c.dir, here.At)
		vec.MatVec(c.slope, here.Axes.Data, c.dir)
	}
	return highest
}

func (c *Climber) rescale(i int, by float64) {
	axis := c.Here.Axes.Row(i)
	if length := by * math.Sqrt(vec.Dot(axis, axis)); !(1e-120 < length && length < 1e120) {
		return
	}
	vec.Scale(axis, by, axis)
	c.Here.LogSize += math.Log(by)
	c.Slope[i] *= by
	if len(c.Move) > 0 {
		c.Move[i] /= by
	}
}

// learn takes the new slopes, and turns the axes by the BFGS update in product form.
func (c *Climber) learn() {
	defer copy(c.Slope, c.slope)
	if len(c.Move) == 0 || c.Walled {
		return
	}
	s, y := c.Move, c.Slope
	vec.Axpy(y, -1, c.slope)
	ss, sy := vec.Dot(s, s), vec.Dot(s, y)
	if !(sy > 1e-8*math.Sqrt(ss)*math.Sqrt(vec.Dot(y, y))) || !(1e-12 < sy/ss && sy/ss < 1e12) {
		return
	}
	vec.MatTVec(c.dir, c.Here.Axes.Data, s)
	rise := vec.Dot(s, c.slope)
	for i := range s {
		w := s[i]/(math.Sqrt(sy)*math.Sqrt(ss)) - y[i]/sy
		vec.Axpy(c.Here.Axes.Row(i), w, c.dir)
		c.slope[i] += w * rise
	}
	c.Here.LogSize += math.Log(ss/sy) / 2
}

// weigh keeps the point of most mass, and counts the steps since then that
// went far into a narrowing funnel.
func (c *Climber) weigh() {
	switch loss := c.Fullest.LogMass() - c.Here.LogMass(); {
	case !(loss > 0):
		c.Fullest.copyFrom(&c.Here)
		c.Stale = 0
	case loss > 10+2*float64(len(c.Slope)):
		c.Stale++
	}
}

// search moves Here uphill along the quasi-Newton direction, if it can.
func (c *Climber) search() bool {
	here := &c.Here
	c.Move = c.Move[:0]
	vec.MatTVec(c.dir, here.Axes.Data, c.Slope)
	promise := vec.Dot(c.Slope, c.Slope)
	t, height := 1.0, c.along(here.At, 1, c.dir)
	for !(height-here.Height > 0.01*t*promise) {
		if !(t*promise > 1e-3+noise(here.Height)) || math.IsInf(promise, 0) {
			return false
		}
		t *= min(max(t*promise/(2*(here.Height+t*promise-height)), 0.1), 0.5)
		height = c.along(here.At, t, c.dir)
	}
	for factor := 2.0; t >= 1 && height-here.Height > 0.6*promise; factor *= 1.5 {
		further := c.along(here.At, factor*t, c.dir)
		if !(further > height) {
			break
		}
		t, height = factor*t, further
	}
	vec.Axpy(here.At, t, c.dir)
	here.Height = height
	c.Move = append(c.Move, c.Slope...)
	vec.Scale(c.Move, t, c.Move)
	return true
}

func (c *Climber) alignWithAxes() {
	c.Here.Axes = square.Diagonal(c.Here.Axes.T().RowNorms())
	c.Here.LogSize = c.Here.Axes.LogDiagonal()
	c.Move = c.Move[:0]
}

// finish goes back to the point of most mass if the summit has far less.
func (c *Climber) finish(sounded bool) {
	c.Move = c.Move[:0]
	if !sounded {
		c.measure(true)
	}
	if c.Here.LogMass() < c.Fullest.LogMass()-3-float64(len(c.Slope)) {
		c.Here.copyFrom(&c.Fullest)
	}
}

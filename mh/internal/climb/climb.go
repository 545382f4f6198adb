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
	"math/bits"
	"math/rand/v2"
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
	At        []float64
	Height    float64       // the log density there
	Axes      square.Matrix // the covariance is the sum of the rows' outer products
	LogSize   float64       // the log determinant of Axes
	Top       []float64     // where the climb ended, if that is not At
	TopHeight float64
	Settled   bool // no step uphill from At was found
	Summit    bool // the climb ended by itself, with no edge of the support near
}

// LogMass returns the log of the Gaussian's integral, up to a constant.
func (p *Peak) LogMass() float64 { return p.Height + p.LogSize }

// Whitener returns the matrix that takes an offset from At to standard deviations.
func (p *Peak) Whitener() square.Matrix { return p.Axes.T().Triangle().InverseTriangle() }

// Draw writes a draw from the Gaussian to u, and returns its log density up to a constant.
func (p *Peak) Draw(u []float64, rng *rand.Rand) (logDensity float64) {
	copy(u, p.At)
	for i := range p.At {
		z := rng.NormFloat64()
		vec.Axpy(u, z, p.Axes.Row(i))
		logDensity -= z * z / 2
	}
	return logDensity
}

func (p *Peak) top() (at []float64, height float64) {
	if len(p.Top) > 0 {
		return p.Top, p.TopHeight
	}
	return p.At, p.Height
}

func (p *Peak) copyFrom(q *Peak) {
	at, axes := append(p.At[:0], q.At...), append(p.Axes.Data[:0], q.Axes.Data...)
	*p = *q
	p.At, p.Axes.Data = at, axes
}

// Climber climbs in steps of a few evaluations per dimension.
type Climber struct {
	progress
	objective         Objective
	slow              int
	trial, dir, slope []float64
}

type progress struct {
	Here, Fullest Peak      // the latest point, and the one of most mass
	Slope         []float64 // along each of Here.Axes
	Move          []float64 // the last move, in Here.Axes; empty if it teaches nothing
	Steps, Stale  int
	Fresh         int // steps since the last sweep
	Sweeping      bool
	Restarts      int
	Walled        bool

	Polishing bool
	Hessian   square.Matrix
	Row       int // of Hessian, the next to be measured
	Polishes  int
}

// New returns a Climber for o in dim dimensions. The first slow coordinates
// are dear to change, so most soundings leave them alone.
func New(o Objective, dim, slow int) *Climber {
	return &Climber{objective: o, slow: slow, trial: cacheline.Floats(dim), dir: cacheline.Floats(dim), slope: cacheline.Floats(dim)}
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

// Nears tells whether the climb has come on to the slopes of a known summit:
// close to it, and as far below it as its Gaussian says.
func (c *Climber) Nears(summit *Peak, whiten square.Matrix) bool {
	drop := summit.Height - c.Here.Height
	if c.Polishing || !(drop < 20+2*float64(len(c.dir))) {
		return false
	}
	vec.AxpyTo(c.dir, -1, summit.At, c.Here.At)
	vec.MatVec(c.trial, whiten.Data, c.dir)
	expected := vec.Dot(c.trial, c.trial) / 2
	return drop > expected/2-0.3 && drop < 2*expected+0.3
}

// Step does a piece of the work and tells whether more remains.
func (c *Climber) Step() (more bool) {
	if c.Polishing {
		return c.polish()
	}
	here, dim := &c.Here, len(c.Slope)
	before := here.Height
	if c.Steps++; c.Sweeping {
		c.sweep()
		// Sweeps go on while each gains orders of magnitude.
		c.Sweeping, c.Fresh = here.Height-before > 1e4+0.9*math.Abs(before) && c.Steps < 5*dim+20, 0
		return true
	}
	due := c.Fresh&(c.Fresh-1) == 0 && bits.TrailingZeros(uint(c.Fresh))%2 == 0 && c.Fresh != 1 // 0, 4, 16, 64...
	sounded := !c.objective.HasGradient() || c.Walled || due
	c.measure(sounded)
	c.learn()
	if due && c.Fresh > 4 && c.tryAxes() {
		c.measure(true)
		c.learn()
	}
	if c.Fresh++; sounded {
		c.weigh()
	}
	promise := vec.Dot(c.Slope, c.Slope)
	if promise > 0.01 {
		c.search()
	}
	gain := here.Height - before
	stalled := gain < 1e-3+noise(before)
	switch {
	case c.Stale >= 3 || c.Steps > 200+15*dim:
	case (stalled && (c.Walled && c.Fresh > 1 || promise > 1) || promise > 1e12 && c.Steps == 1) && c.Restarts < 4:
		// Edges and walls mostly run along the axes, and block any oblique direction.
		c.Sweeping = true
		c.Restarts++
		return true
	case !stalled:
		return true
	default:
		here.Settled = promise < 3+float64(dim) || c.Walled
		here.Summit = !c.Walled
	}
	c.finish(sounded)
	return false
}

// sweep climbs along each coordinate in turn, and leaves the axes aligned with them.
func (c *Climber) sweep() {
	here := &c.Here
	here.Axes = square.Diagonal(here.Axes.T().RowNorms())
	here.LogSize, c.Move = here.Axes.LogDiagonal(), c.Move[:0]
	for i := range c.Slope {
		s := c.sound(here, here.Axes.Row(i), 0.1, 6)
		c.rescale(i, s.width)
		clear(c.Slope)
		c.Slope[i] = s.slope
		c.search()
		c.Move = c.Move[:0]
	}
}

// measure finds the slopes at Here, first rescaling the axes if sounded.
func (c *Climber) measure(sounded bool) {
	here := &c.Here
	if sounded {
		slack := 6.0
		if c.objective.HasGradient() && !c.Walled { // only a rough width is needed
			slack = 100
		}
		c.Walled = false
		c.spareSlow()
		for i := range c.slope {
			s := c.sound(here, here.Axes.Row(i), 0.1, slack)
			c.rescale(i, s.width)
			c.slope[i] = s.slope
			c.Walled = c.Walled || s.wall
		}
	}
	if c.objective.HasGradient() && !c.Walled {
		c.objective.Gradient(c.dir, here.At)
		vec.MatVec(c.slope, here.Axes.Data, c.dir)
	}
}

// spareSlow rotates the axes, which changes neither the covariance nor the
// search, until only the first few move the slow coordinates.
func (c *Climber) spareSlow() {
	axes := c.Here.Axes
	for j := range c.slow {
		for i := j + 1; i < axes.N; i++ {
			if axes.Row(i)[j] == 0 {
				continue
			}
			r := math.Hypot(axes.Row(j)[j], axes.Row(i)[j])
			cos, sin := axes.Row(j)[j]/r, axes.Row(i)[j]/r
			rotate := func(a, b *float64) { *a, *b = cos**a+sin**b, cos**b-sin**a }
			for k := range axes.N {
				rotate(&axes.Row(j)[k], &axes.Row(i)[k])
			}
			axes.Row(i)[j] = 0
			if rotate(&c.Slope[j], &c.Slope[i]); len(c.Move) > 0 {
				rotate(&c.Move[j], &c.Move[i])
			}
		}
	}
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
	switch loss := c.loss(); {
	case !(loss > 0):
		c.Fullest.copyFrom(&c.Here)
		c.Stale = 0
	case loss > 30+5*float64(len(c.Slope)):
		c.Stale++
	}
}

// loss returns the log of how much less mass Here has than Fullest. Deep in a
// funnel the widths stop at the spacing of floating-point numbers while the
// height goes on rising, so a point where rounding sets a width counts for nothing.
func (c *Climber) loss() float64 {
	here := &c.Here
	for i := range here.At {
		resolved := len(c.Fullest.At) == 0
		for j, step := range here.Axes.Row(i) {
			resolved = resolved || math.Abs(step) > 2e-15*math.Abs(here.At[j])
		}
		if !resolved {
			return math.Inf(1)
		}
	}
	// An axis that runs along the funnel can hide that, but a nudge of the last digits shows it.
	if len(c.Fullest.At) > 0 && here.LogSize < -30 {
		for j, v := range here.At {
			c.trial[j] = v * (1 + float64(j%7-3)*3e-16)
		}
		if here.Height-c.objective.Value(c.trial) > 1+noise(here.Height) {
			return math.Inf(1)
		}
	}
	return c.Fullest.LogMass() - here.LogMass()
}

// search moves Here uphill along the quasi-Newton direction, if it can.
func (c *Climber) search() {
	here := &c.Here
	c.Move = c.Move[:0]
	vec.MatTVec(c.dir, here.Axes.Data, c.Slope)
	promise := vec.Dot(c.Slope, c.Slope)
	t, height := 1.0, c.along(here.At, 1, c.dir)
	for !(height-here.Height > 0.01*t*promise) {
		if !(t*promise > 1e-3+noise(here.Height)) || math.IsInf(promise, 0) {
			return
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
}

// Widths returns the width of the objective along each coordinate at p, with
// the others held.
func (c *Climber) Widths(p *Peak) []float64 {
	widths, dir := p.Axes.T().RowNorms(), make([]float64, len(p.At))
	for i, guess := range widths {
		dir[i] = guess
		widths[i] *= c.sound(p, dir, 0.1, 20).width
		dir[i] = 0
	}
	return widths
}

// tryAxes goes back to the coordinate axes if the learnt ones have collapsed
// on to each other, as they do where the curvature keeps changing. Of two sets
// of unit curvature, the better spans the larger volume.
func (c *Climber) tryAxes() (better bool) {
	aligned := square.Diagonal(c.Widths(&c.Here))
	if better = !(c.Here.LogSize > aligned.LogDiagonal()-0.5); better {
		c.Here.Axes, c.Here.LogSize, c.Move = aligned, aligned.LogDiagonal(), c.Move[:0]
	}
	return better
}

// finish goes back to the point of most mass if the summit has far less.
func (c *Climber) finish(sounded bool) {
	c.Move = c.Move[:0]
	if !sounded {
		c.measure(true)
	}
	if c.inNeck() {
		c.retreat()
	}
}

// inNeck tells whether the climb has left the mass for the neck of a funnel. A
// rough mass may be wrong by a factor for each dimension, so a smaller loss
// counts only if the widths have shrunk by orders of magnitude.
func (c *Climber) inNeck() bool {
	dim, loss := float64(len(c.Slope)), c.loss()
	return loss > 3+dim || loss > 8 && c.Fullest.LogSize-c.Here.LogSize > 5*dim
}

// retreat goes back to the point of most mass, and remembers the way on.
func (c *Climber) retreat() {
	top, height := c.Here.top()
	top = slices.Clone(top)
	c.Here.copyFrom(&c.Fullest)
	c.Here.Top, c.Here.TopHeight, c.Here.Summit = top, height, false
}

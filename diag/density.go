package diag

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/internal/vec"
)

// Density is a parameter's smoothed distribution on an even grid.
type Density struct {
	X, Y []float64

	axis  axis
	noise float64 // the standard error of the square root of Y
}

// Density2D is the smoothed joint distribution of two parameters on an even
// grid.
type Density2D struct {
	X, Y []float64
	Z    *mat.Dense // At(ix, iy) is the density at (X[ix], Y[iy])

	xAxis, yAxis axis
}

// Density returns the smoothed density of parameter i. The smoothing follows
// the width of the peaks and the number of independent draws.
//
// The grid ends at a hard bound that the draws come near, and the density
// neither spills past it nor sags there; a bound that draws cross is not hard.
// A periodic density that fills its circle joins up at the bounds. The density
// integrates to 1, less any far outliers: at most 0.1% on either side.
func (d *Draws) Density(i int) (*Density, error) {
	if err := d.checkIndex(i); err != nil {
		return nil, err
	}
	a := d.distribution(i)
	defer a.release()
	return a.density(i)
}

// density smooths the distribution in hand.
func (a *analysis) density(i int) (*Density, error) {
	m, err := a.marginal(i)
	if err != nil {
		return nil, err
	}
	width := relativeWidth(m.count, 1)
	ax := m.axis(3 * width * m.spread)
	n, s := smooth([]int{513, 4097, 32769}, width, func(n int) *smoother {
		return newSmoother(nil, &ax, nil, m.x, a.d.rowMass(), n)
	})
	y, cell := s.density(a.total()), (ax.hi-ax.lo)/float64(n-1)
	vec.Scale(y, 1/cell, y)
	const roughness = 0.41 // the integral of the square of the bias-corrected kernel
	return &Density{ax.points(n), y, ax, math.Sqrt(roughness / (4 * m.count * math.Sqrt(s.kernel.yy) * cell))}, nil
}

// smooth returns the first grid size that resolves its kernel, or the last.
// Each grid starts from the kernel of the one before, which keeps it few cells wide.
func smooth(sizes []int, width float64, bin func(n int) *smoother) (n int, s *smoother) {
	n, s = sizes[0], bin(sizes[0])
	resolved := s.chooseKernel(s.covariance().times(width*width), width)
	for _, finer := range sizes[1:] {
		if resolved {
			break
		}
		zoom := float64(finer-1) / float64(n-1)
		widest := s.kernel.times(zoom * zoom)
		n, s = finer, bin(finer)
		resolved = s.chooseKernel(widest, width)
	}
	return n, s
}

// Density2D returns the smoothed joint density of parameters i, along X, and j,
// along Y. It treats bounds as [Draws.Density] does.
func (d *Draws) Density2D(i, j int) (*Density2D, error) {
	mx, err := d.marginal(i)
	if err != nil {
		return nil, err
	}
	my, err := d.marginal(j)
	if err != nil {
		return nil, err
	}
	width := relativeWidth(max(mx.count, my.count), 2)
	xAxis, yAxis := mx.axis(3*width*mx.spread), my.axis(3*width*my.spread)
	sizes := []int{129, 385}
	if width > 0.5 { // too few draws for fine detail
		sizes = sizes[:1]
	}
	n, s := smooth(sizes, width, func(n int) *smoother {
		return newSmoother(&xAxis, &yAxis, mx.x, my.x, d.rowMass(), n)
	})
	z := s.density(d.EquivalentCount())
	vec.Scale(z, float64(n-1)/(xAxis.hi-xAxis.lo)*float64(n-1)/(yAxis.hi-yAxis.lo), z)
	return &Density2D{xAxis.points(n), yAxis.points(n), mat.NewDense(n, n, z), xAxis, yAxis}, nil
}

// locate returns the grid point before x and the next one's share, if x is on
// the axis.
func (ax *axis) locate(x float64, points int) (j int, share float64, ok bool) {
	if !(x >= ax.lo && x <= ax.hi || ax.wraps && isFinite(x)) {
		return 0, 0, false
	}
	u, _ := ax.place(x)
	j, _, share = between(u, points, points)
	return j, share, true
}

// At interpolates the density. It is 0 off the grid.
func (p *Density) At(x float64) float64 {
	j, up, ok := p.axis.locate(x, len(p.X))
	if !ok {
		return 0
	}
	return (1-up)*p.Y[j] + up*p.Y[j+1]
}

// At interpolates the density. It is 0 off the grid.
func (p *Density2D) At(x, y float64) float64 {
	i, right, onX := p.xAxis.locate(x, len(p.X))
	j, up, onY := p.yAxis.locate(y, len(p.Y))
	if !onX || !onY {
		return 0
	}
	return (1-right)*((1-up)*p.Z.At(i, j)+up*p.Z.At(i, j+1)) + right*((1-up)*p.Z.At(i+1, j)+up*p.Z.At(i+1, j+1))
}

// Mode returns where the density is highest.
func (p *Density) Mode() float64 { return p.X[floats.MaxIdx(p.Y)] }

// Modes returns the positions of the peaks, in ascending order. A peak counts
// if the dip between it and every higher one is too deep to be Monte Carlo
// noise, so the length is the number of modes.
func (p *Density) Modes() []float64 {
	var modes []float64
	for j, y := range p.Y[:len(p.Y)-count(p.axis.wraps)] {
		if y == 0 || y < p.Y[max(j-1, 0)] || y < p.Y[min(j+1, len(p.Y)-1)] {
			continue
		}
		if saddle := max(p.saddle(j, -1), p.saddle(j, 1)); saddle < 0 || math.Sqrt(y)-math.Sqrt(saddle) > 4*math.Sqrt2*p.noise {
			modes = append(modes, p.X[j])
		}
	}
	return modes
}

// saddle returns the lowest density on the way from point j to a higher one,
// or -1 if there is none that way. Of equal points, the first is the higher.
func (p *Density) saddle(j, step int) float64 {
	n, lowest := len(p.Y)-count(p.axis.wraps), p.Y[j]
	for k := j + step; ; k += step {
		if p.axis.wraps {
			k = modulo(k, n)
		}
		if k < 0 || k >= n || k == j {
			return -1
		}
		if p.Y[k] > p.Y[j] || p.Y[k] == p.Y[j] && k < j {
			return lowest
		}
		lowest = min(lowest, p.Y[k])
	}
}

// Levels returns, for each probability, the density whose contour encloses it.
// Levels(0.68, 0.95) gives the usual contours; in two dimensions the "one
// sigma" ellipse holds only 39%. A probability outside 0 to 1 gives NaN.
func (p *Density2D) Levels(probs ...float64) []float64 {
	nx, ny := len(p.X), len(p.Y)
	z, mass := make([]float64, 0, nx*ny), make([]float64, 0, nx*ny)
	cell := (p.X[nx-1] - p.X[0]) / float64(nx-1) * (p.Y[ny-1] - p.Y[0]) / float64(ny-1)
	for i := range nx {
		for j, v := range p.Z.RawRowView(i) {
			z, mass = append(z, v), append(mass, v*cell*cellWidth(i, nx, false)*cellWidth(j, ny, false))
		}
	}
	return levelsEnclosing(z, mass, probs...)
}

// levelsEnclosing returns the densities above which lies each probability.
func levelsEnclosing(density, mass []float64, probs ...float64) []float64 {
	var e ecdf
	e.build(nil, density, mass)
	levels := make([]float64, len(probs))
	for n, p := range probs {
		levels[n] = math.NaN()
		if p >= 0 && p <= 1 && len(e.value) > 0 {
			levels[n] = e.value[e.levelAt(max(e.total()-p, 0))]
		}
	}
	return levels
}

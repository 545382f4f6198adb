package diag

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// sym is a symmetric 2 by 2 matrix.
type sym struct{ xx, xy, yy float64 }

func (s sym) det() float64            { return s.xx*s.yy - s.xy*s.xy }
func (s sym) times(f float64) sym     { return sym{f * s.xx, f * s.xy, f * s.yy} }
func (s sym) plus(t sym) sym          { return sym{s.xx + t.xx, s.xy + t.xy, s.yy + t.yy} }
func (s sym) inverse() sym            { return sym{s.yy, -s.xy, s.xx}.times(1 / s.det()) }
func (s sym) traceWith(t sym) float64 { return s.xx*t.xx + 2*s.xy*t.xy + s.yy*t.yy }

// eigenvaluesOver returns the eigenvalues of t⁻¹s, the smaller first.
func (s sym) eigenvaluesOver(t sym) (small, large float64) {
	mean := s.traceWith(t.inverse()) / 2
	gap := math.Sqrt(max(mean*mean-s.det()/t.det(), 0))
	return mean - gap, mean + gap
}

// atLeast raises s to t in any direction in which it is smaller.
func (s sym) atLeast(t sym) sym {
	small, large := s.eigenvaluesOver(t)
	switch {
	case small >= 1:
		return s
	case !(large > 1):
		return t
	}
	return s.plus(t.times(large).plus(s.times(-1)).times((1 - small) / (large - small)))
}

var identity = sym{1, 0, 1}

// lattice is a grid of nx rows of ny nodes. A curve is a lattice of one row.
// Along an axis that wraps, the first node follows the last.
type lattice struct {
	nx, ny       int
	wrapX, wrapY bool
	rows, line   []float64 // scratch
}

// ringed returns the index of node (i, j) in an array that has a ring of one
// more node all round, where derivatives at the edge can look.
func (l *lattice) ringed(i, j int) int { return (i+1)*(l.ny+2) + j + 1 }

// blur convolves src with a Gaussian of covariance h, in cells, and returns the
// result with its ring, in buf. A correlated Gaussian is one along y followed
// by one along a slanted line, so it costs two passes and needs no FFT.
func (l *lattice) blur(buf, src []float64, h sym) []float64 {
	slant, across := 0.0, []float64{1}
	if l.nx > 1 {
		slant, across = h.xy/h.xx, gaussianTaps(h.xx)
	}
	along := gaussianTaps(h.yy - slant*h.xy)
	reach := len(across) / 2
	margin := int(math.Abs(slant)*float64(reach)) + 3
	width, pad := l.ny+2*margin, margin+len(along)/2

	l.rows, l.line = resize(l.rows, l.nx*width), resize(l.line, l.ny+2*pad)
	clear(l.rows)
	clear(l.line)
	for i := range l.nx {
		row := src[i*l.ny:][:l.ny]
		copy(l.line[pad:], row)
		for j := range pad * count(l.wrapY) {
			l.line[pad-1-j], l.line[pad+l.ny+j] = row[modulo(-1-j, l.ny)], row[j%l.ny]
		}
		for j, tap := range along {
			vec.Axpy(l.rows[i*width:][:width], tap, l.line[j:][:width])
		}
	}

	out := resize(buf, (l.nx+2)*(l.ny+2))
	clear(out)
	for i := -1; i <= l.nx; i++ {
		dst := out[l.ringed(i, -1):][:l.ny+2]
		for k, tap := range across {
			from := i + k - reach
			if l.wrapX {
				from = modulo(from, l.nx)
			} else if from < 0 || from >= l.nx {
				continue
			}
			shift := slant * float64(k-reach)
			whole := math.Floor(shift)
			row := l.rows[from*width+margin-1+int(whole):]
			vec.Axpy(dst, tap*(1-(shift-whole)), row[:len(dst)])
			vec.Axpy(dst, tap*(shift-whole), row[1:][:len(dst)])
		}
	}
	return out
}

// gaussianTaps samples a Gaussian out to four standard deviations.
func gaussianTaps(variance float64) []float64 {
	reach := int(4*math.Sqrt(variance)) + 1
	taps := make([]float64, 2*reach+1)
	for k := range taps {
		taps[k] = -float64((k-reach)*(k-reach)) / (2 * variance)
	}
	vec.Exp(taps, taps)
	vec.Scale(taps, 1/vec.Sum(taps), taps)
	return taps
}

func modulo(i, n int) int { return (i%n + n) % n }

// gradient returns the central differences of the ringed array f at index k.
func (l *lattice) gradient(f []float64, k int) (x, y float64) {
	if l.nx > 1 {
		x = (f[k+l.ny+2] - f[k-l.ny-2]) / 2
	}
	return x, (f[k+1] - f[k-1]) / 2
}

// curvature returns the second differences of the ringed array f at index k.
func (l *lattice) curvature(f []float64, k int) sym {
	c := sym{yy: f[k+1] - 2*f[k] + f[k-1]}
	if up, down := k+l.ny+2, k-l.ny-2; l.nx > 1 {
		c.xx = f[up] - 2*f[k] + f[down]
		c.xy = (f[up+1] - f[up-1] - f[down+1] + f[down-1]) / 4
	}
	return c
}

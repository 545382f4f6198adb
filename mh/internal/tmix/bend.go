package tmix

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Bend tries to bend each component along a parabola. Unlike a chain of straight
// ones, a bent component follows a ridge beyond the farthest draw. It returns
// the largest gain in mean log density, measured on points that were not fitted.
func (m Mixture) Bend(points []Point) (bent Mixture, most float64) {
	if m[0].WalkDim() < 2 || m[0].WalkDim() > MaxSplitDim {
		return m, 0
	}
	bent = slices.Clone(m)
	for k, own := range m.share(points) {
		fitted, heldOut := holdOut(own, 2) // whole chains: the path of a slow one looks like a ridge
		if min(len(fitted), len(heldOut)) < 8*(m[k].WalkDim()+1) {
			continue
		}
		trial, ok := m[k].bentTo(fitted)
		if !ok {
			continue
		}
		// An old bend rests on fewer draws, so it gives way unless it is clearly better.
		if gain := (Mixture{trial}).meanLogProb(heldOut) - m[k:k+1].meanLogProb(heldOut); gain > 0.01 || gain > -0.05 && len(m[k].Bend) > 0 {
			bent[k], _ = m[k].bentTo(own)
			most = max(most, gain)
		}
	}
	return bent, most
}

// bentTo returns c fitted to the points with the best bend, if that is marked.
func (c Component) bentTo(points []Point) (bent Component, ok bool) {
	z := c.whitenAll(points).columns(0, c.WalkDim())
	frame, ok := plainMoments(points, z)
	if !ok {
		return c, false
	}
	z = frame.whiten(z)
	var along []float64
	least := 0.94
	for start := range min(z.width, 4) {
		if v, left := findRidge(points, z, start); left < least {
			along, least = v, left
		}
	}
	if along == nil {
		return c, false
	}
	turn := reflection(along)
	powers := newTable(len(points), 3)
	for i := range points {
		vec.MatVec(z.row(i), turn.Data, slices.Clone(z.row(i)))
		t := z.row(i)[0]
		copy(powers.row(i), []float64{1, t, t * t})
	}
	parabola, ok := regress(points, powers, z, false)
	if !ok {
		return c, false
	}
	bend := parabola.row(2)
	bend[0] = 0
	for i := range points {
		vec.Axpy(z.row(i), -powers.row(i)[2], bend)
	}
	straight, ok := plainMoments(points, z)
	if !ok {
		return c, false
	}
	bent = c.turned(frame, turn)
	bent.Bend = append(bend, make([]float64, len(c.Centre)-len(bend))...)
	bent = bent.movedTo(straight.padded(len(c.Centre))).refit(points, true)
	if bent.Weight = c.Weight; !bent.Valid() {
		return c, false
	}
	return bent, true
}

// turned returns c, without bend or skew, in the coordinates that frame makes of its first
// few and the symmetric, orthogonal turn makes of those.
func (c Component) turned(frame student, turn square.Matrix) Component {
	dim := len(c.Centre)
	c.Bend, c.Skew = nil, nil
	c = c.movedTo(frame.padded(dim))
	whole := student{root: turn}.padded(dim).root
	c.setShape(c.Shape.Mul(whole), whole.Mul(c.Inverse))
	return c
}

// reflection returns a symmetric, orthogonal matrix whose first row is the unit
// vector v or its opposite.
func reflection(v []float64) square.Matrix {
	normal := slices.Clone(v)
	normal[0] += math.Copysign(1, v[0])
	turn := square.Identity(len(v))
	turn.AddOuter(-2/vec.Dot(normal, normal), normal)
	return turn
}

// findRidge seeks, from one axis, the direction whose square is most nearly a
// linear function of the white points z, by Gauss-Newton steps. It returns the
// share of that square's variance which the other directions leave unexplained.
func findRidge(points []Point, z table, start int) (along []float64, left float64) {
	n := z.width
	along = make([]float64, n)
	along[start] = 1
	total := totalWeight(points)
	x, squares, with := newTable(len(points), 2*n), newTable(len(points), 1), make([]float64, n)
	for step := 0; ; step++ {
		fourth := 0.0
		clear(with)
		for i, p := range points {
			t := vec.Dot(along, z.row(i))
			squares.data[i] = t * t
			fourth += p.Weight / total * t * t * t * t
			vec.Axpy(with, p.Weight/total*t*t, z.row(i))
		}
		own, before := vec.Dot(with, along), left
		left = (fourth - 1 - vec.Dot(with, with)) / (fourth - 1 - own*own)
		if step == 12 || step > 0 && left > 0.99*before {
			return along, left
		}
		turn := reflection(along)
		for i := range points {
			row := x.row(i)
			vec.MatVec(row[n:], turn.Data, z.row(i))
			vec.Scale(row[:n], 2*vec.Dot(along, z.row(i)), row[n:])
			row[0] = 1
		}
		fit, ok := regress(points, x, squares, false)
		if !ok {
			return along, left
		}
		fit.data[0] = 0
		vec.Axpy(along, -1, turn.LeftMul(fit.data[:n]))
		vec.Scale(along, 1/math.Sqrt(vec.Dot(along, along)), along)
	}
}

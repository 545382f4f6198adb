package metric

import (
	"cmp"
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Draw is a position and the gradient there, each less its mean.
type Draw struct{ X, G []float64 }

// Learn returns the metric that brings the draws and gradients closest to those
// of a standard normal density (Seyboldt, Carlson and Carpenter 2026). It finds
// the scales first, and then within a subspace of at most maxSpan dimensions
// the directions that are worth their cost. Where the draws say nothing of a
// scale it keeps that of old. It overwrites the draws.
func Learn(draws []Draw, old []float64, maxSpan int) Metric {
	m := Metric{Scale: scales(draws, old)}
	dim := len(old)
	if dim < 2 || maxSpan < min(dim, 8) || len(draws) < 24 {
		return m
	}
	inverse := make([]float64, dim)
	for i, s := range m.Scale {
		inverse[i] = 1 / s
	}
	for _, d := range draws {
		vec.Mul(d.X, d.X, inverse)
		vec.Mul(d.G, d.G, m.Scale)
	}
	// A fit to few draws finds directions in noise, so others measure them.
	fitted, tested := draws, draws
	if cut := len(draws) * 3 / 4; len(draws) < 8*dim {
		fitted, tested = draws[:cut], draws[cut:]
	}
	directions := findDirections(fitted, maxSpan)
	for i := range directions {
		directions[i].measure(tested)
	}
	slices.SortStableFunc(directions, func(a, b direction) int {
		return cmp.Compare(math.Abs(math.Log(b.variance)), math.Abs(math.Log(a.variance)))
	})
	rank := bestRank(directions, dim)
	for _, d := range directions[:rank] {
		if dim > 100 {
			d.widen(math.Sqrt(float64(dim) / float64(2*rank)))
		}
		m.V, m.Stretch = append(m.V, d.unit...), append(m.Stretch, math.Sqrt(d.variance)-1)
	}
	if 2*rank >= dim {
		m.densify()
	}
	return m
}

func scales(draws []Draw, old []float64) []float64 {
	varX, varG := make([]float64, len(old)), make([]float64, len(old))
	for _, d := range draws {
		for i := range old {
			varX[i] += d.X[i] * d.X[i]
			varG[i] += d.G[i] * d.G[i]
		}
	}
	scale := slices.Clone(old)
	for i := range scale {
		sd := math.Sqrt(varX[i] / float64(len(draws)))
		s := math.Sqrt(math.Sqrt(varX[i]) / math.Sqrt(varG[i]))
		if !(s < 1e3*sd) { // a flat or linear stretch, whose width the gradient cannot tell
			s = 2 * sd
		}
		if 1e-100 < s && s < 1e100 {
			scale[i] = s
		}
	}
	return scale
}

// A direction is a unit vector in scaled coordinates, with the variance along it.
type direction struct {
	unit     []float64
	variance float64
	spread   float64 // the variance of the positions alone
}

func (d *direction) measure(draws []Draw) {
	var varX, varG float64
	for _, draw := range draws {
		x, g := vec.Dot(d.unit, draw.X), vec.Dot(d.unit, draw.G)
		varX, varG = varX+x*x, varG+g*g
	}
	d.spread = varX / float64(len(draws))
	if d.variance = math.Sqrt(varX / varG); !(1e-20 < d.variance && d.variance < 1e20) {
		d.variance = 1
	}
}

// widen moves the variance towards that of the positions. A wide direction that
// is a little off picks up the gradients of the narrow ones, and comes out too
// short. Among many dimensions, one may be this stiff before the step suffers.
func (d *direction) widen(stiffness float64) {
	d.variance = max(d.variance, min(d.spread, stiffness*d.variance*d.variance/d.spread))
}

// findDirections returns the eigenvectors of the S that solves S Cov(G) S = Cov(X).
func findDirections(draws []Draw, maxSpan int) []direction {
	dim := len(draws[0].X)
	span, basis := dim, []float64(nil) // nil: the whole space
	if dim > min(maxSpan, 2*len(draws)) {
		var few []Draw
		for i, n := 0, min(maxSpan/2, len(draws)); i < n; i++ {
			few = append(few, draws[i*len(draws)/n])
		}
		draws, basis = few, spanOf(few)
		span = len(basis) / dim
	}
	if span == 0 {
		return nil
	}
	covX, covG, along := square.New(span), square.New(span), make([]float64, span)
	add := func(cov square.Matrix, v []float64) {
		if basis != nil {
			vec.MatVec(along, basis, v)
			v = along
		}
		cov.AddOuter(1, v)
	}
	for _, d := range draws {
		add(covX, d.X)
		add(covG, d.G)
	}
	for i := range span {
		covX.Row(i)[i] += 1e-5
		covG.Row(i)[i] += 1e-5
	}
	// With Cov(G) = R R', S = R^-T (R' Cov(X) R)^1/2 R^-1.
	r, ok := covG.Cholesky()
	if !ok {
		return nil
	}
	values, vectors, ok := r.T().Mul(covX).Mul(r).Eigen()
	if !ok {
		return nil
	}
	half := vectors.Mul(r.InverseTriangle())
	for i, v := range values {
		vec.Scale(half.Row(i), math.Sqrt(math.Sqrt(max(v, 1e-10))), half.Row(i))
	}
	if _, vectors, ok = half.T().Mul(half).Eigen(); !ok {
		return nil
	}
	directions := make([]direction, span)
	for i := range directions {
		if directions[i].unit = vectors.Row(i); basis != nil {
			directions[i].unit = make([]float64, dim)
			vec.MatTVec(directions[i].unit, basis, vectors.Row(i))
		}
	}
	return directions
}

// spanOf returns orthonormal rows that span the positions and gradients.
func spanOf(draws []Draw) (basis []float64) {
	dim := len(draws[0].X)
	basis = make([]float64, 0, 2*len(draws)*dim)
	along, inside := make([]float64, 2*len(draws)), make([]float64, dim)
	for _, d := range draws {
		for _, v := range [2][]float64{d.X, d.G} {
			rows := len(basis) / dim
			rest := append(basis, v...)[rows*dim:]
			for pass := 0; pass < 2 && rows > 0; pass++ { // twice is enough
				vec.MatVec(along[:rows], basis, rest)
				vec.MatTVec(inside, basis, along[:rows])
				vec.Axpy(rest, -1, inside)
			}
			if norm2 := vec.Dot(rest, rest); norm2 > 1e-16*vec.Dot(v, v) {
				vec.Scale(rest, 1/math.Sqrt(norm2), rest)
				basis = basis[:len(basis)+dim]
			}
		}
	}
	return basis
}

// bestRank returns how many of the directions to correct. The steps per
// effective draw grow with the widest direction that is left and the fourth
// moment of the narrow ones; each corrected direction makes a step dearer.
func bestRank(directions []direction, dim int) (rank int) {
	// As a share of a step on a cheap model; in few dimensions overheads dominate.
	perDirection := 0.03 * float64(dim) / float64(dim+20)
	widest, stiffness, best := 1.0, float64(dim), math.Inf(1)
	for r := len(directions); r >= 0; r-- {
		if r < len(directions) {
			v := directions[r].variance
			widest, stiffness = max(widest, v), stiffness+1/(v*v)-1
		}
		cost := math.Sqrt(widest*math.Sqrt(stiffness)) * (1 + perDirection*float64(min(r, dim/2)))
		if r == 0 {
			cost /= 1.3 // a small gain is mostly noise
		}
		if cost < best {
			rank, best = r, cost
		}
	}
	return rank
}

func (m *Metric) densify() {
	dim := len(m.Scale)
	dense := square.Identity(dim)
	for i, stretch := range m.Stretch {
		dense.AddOuter(stretch, m.V[i*dim:][:dim])
	}
	for i, s := range m.Scale {
		vec.Scale(dense.Row(i), s, dense.Row(i))
	}
	m.Dense, m.V, m.Stretch = dense.Data, nil, nil
}

package tmix

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// Point is a draw of a chain. Points of different groups are nearly
// independent, so the scatter between groups shows the noise of an estimate
// whatever the autocorrelation within them.
type Point struct {
	U      []float64
	Weight float64
	Group  int // 0 to Groups-1
}

// Groups is the number of groups among the points.
const Groups = 8

// Refit returns m after one step of expectation-maximisation. Each estimate
// moves only as far as it stands out from its noise, so a good fit survives a
// short chain.
func (m Mixture) Refit(points []Point) Mixture {
	next := make(Mixture, len(m))
	for k, own := range m.share(points) {
		next[k] = m[k].refit(own, true)
	}
	next.Normalise()
	return next
}

// share splits the weight of the points among the components.
func (m Mixture) share(points []Point) [][]Point {
	if len(m) == 1 {
		return [][]Point{points}
	}
	own := make([][]Point, len(m))
	place, scratch := m.NewPlace(), make([]float64, len(m[0].Centre))
	for _, p := range points {
		m.Locate(&place, p.U, scratch)
		for k := range m {
			if share := math.Exp(place.LogShare(k)); share > 0.01 {
				own[k] = append(own[k], Point{p.U, p.Weight * share, p.Group})
			}
		}
	}
	return own
}

func totalWeight(points []Point) (sum float64) {
	for _, p := range points {
		sum += p.Weight
	}
	return sum
}

// refit returns c fitted to the points, with their total weight. If cautious,
// changes that may be noise are shrunk; those beyond a lead always are.
func (c Component) refit(points []Point, cautious bool) Component {
	c.Weight = totalWeight(points)
	if len(points) < 8 {
		return c
	}
	z := c.whitenAll(points)
	if cautious && len(c.Bend) == 0 {
		if aligned, better := c.alignedWithAxes(points, z.data); better {
			c, z = aligned, aligned.whitenAll(points)
		}
	}
	for i := range points {
		c.bend(z.row(i), -1)
	}
	// What is left to mend in the unskewed points is mended in the skewed, which
	// is right in the limit of nothing.
	x := z.columns(0, c.WalkDim())
	for i := range points {
		unskewAll(x.row(i), c.Skew)
	}
	s, ok := fitStudent(points, x, cautious)
	if !ok {
		return c
	}
	next := c
	if next.Skew = reskew(c.Skew, points, s.whiten(x)); c.Lead.Dim > 0 {
		next.Lead = newRadial(c.Lead.Dim, s.nu)
		if s, next.Flare, ok = fitRest(points, z, s, len(c.Bend) > 0); !ok {
			return c
		}
	}
	next.Rest = newRadial(c.Rest.Dim, s.nu)
	if next = next.movedTo(s); next.Valid() {
		return next
	}
	return c
}

// movedTo returns c with s, a fit to its unbent coordinates, as its standard.
func (c Component) movedTo(s student) Component {
	mean, root := slices.Clone(s.mean), s.root.Clone()
	shift, stretch := mean[0], root.Data[0]
	for i, b := range c.Bend { // the square of shift + stretch z[0] has three terms
		mean[i] += b * shift * shift
		root.Row(i)[0] += 2 * b * shift * stretch
	}
	next, inverse := c, root.InverseTriangle()
	next.Centre, next.Bend, next.LogSize = make([]float64, root.N), make([]float64, len(c.Bend)), c.LogSize+root.LogDiagonal()
	c.Colour(next.Centre, mean)
	if len(c.Bend) > 0 {
		bend := make([]float64, root.N)
		copy(bend, s.bend)
		vec.Axpy(bend, stretch*stretch, c.Bend)
		vec.MatVec(next.Bend, inverse.Data, bend)
	}
	next.setShape(c.Shape.Mul(root), inverse.Mul(c.Inverse))
	return next
}

func (c *Component) whitenAll(points []Point) table {
	z, scratch := newTable(len(points), len(c.Centre)), make([]float64, len(c.Centre))
	for i, p := range points {
		c.Whiten(z.row(i), p.U, scratch)
	}
	return z
}

// fitRest fits the coordinates beyond the lead, given the lead: their scale and
// their centre change in proportion to it. It returns the mean and the root of
// all coordinates, with the degrees of freedom of the rest.
func fitRest(points []Point, z table, lead student, bent bool) (all student, flare []float64, ok bool) {
	n := len(lead.mean)
	x, rest, logRadius := newTable(len(points), 1+n), z.columns(n, z.width), newTable(len(points), 1)
	white := lead.whiten(z.columns(0, n))
	for i := range points {
		x.row(i)[0] = 1
		copy(x.row(i)[1:], white.row(i))
		logRadius.data[i] = math.Log(vec.Dot(rest.row(i), rest.row(i))/float64(rest.width)+1e-300) / 2
	}
	growth, ok := regress(points, x, logRadius, true)
	if !ok {
		return student{}, nil, false
	}
	flare = growth.data[1:]
	if bent {
		x = newTable(len(points), 2+n)
	}
	for i := range points {
		x.row(i)[x.width-1] = white.row(i)[0] * white.row(i)[0] // overwritten unless bent
		x.row(i)[0] = 1
		copy(x.row(i)[1:], white.row(i))
		shrink := math.Exp(-vec.Dot(flare, white.row(i)))
		vec.Scale(x.row(i), shrink, x.row(i))
		vec.Scale(rest.row(i), shrink, rest.row(i))
	}
	centre, ok := regress(points, x, rest, true)
	if !ok {
		return student{}, nil, false
	}
	for i := range points {
		for j, v := range x.row(i) {
			vec.Axpy(rest.row(i), -v, centre.row(j))
		}
	}
	s, ok := fitStudent(points, rest, true)
	all = lead.padded(z.width)
	all.nu = s.nu
	copy(all.mean[n:], centre.row(0))
	if bent {
		all.bend = append(make([]float64, n), centre.row(1+n)...)
	}
	for i := range rest.width {
		for j := range n {
			all.root.Row(n + i)[j] = centre.row(1 + j)[i]
		}
		copy(all.root.Row(n + i)[n:], s.root.Row(i))
	}
	return all, flare, ok
}

// alignedWithAxes returns c without correlations, and whether that describes
// the points better. z holds their whitened coordinates.
func (c Component) alignedWithAxes(points []Point, z []float64) (Component, bool) {
	dim := len(c.Centre)
	sumU, sumZ := make([]float64, 2*dim), make([]float64, 2*dim) // sums, then sums of squares
	for i, p := range points {
		w := p.Weight / c.Weight
		for j, v := range z[i*dim : (i+1)*dim] {
			du := p.U[j] - c.Centre[j]
			sumU[j] += w * du
			sumZ[j] += w * v
			sumU[dim+j] += w * du * du
			sumZ[dim+j] += w * v * v
		}
	}
	gain := c.LogSize
	for j := range dim {
		gain += math.Log((sumZ[dim+j]-sumZ[j]*sumZ[j])/(sumU[dim+j]-sumU[j]*sumU[j])) / 2
	}
	if !(gain > 0.05) {
		return c, false
	}
	return NewComponent(c.Weight, c.Rest.Nu, c.Centre, square.Diagonal(c.Conditional)).withLead(c.Inverse, c.Lead.Dim), true
}

package diag

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
)

// smoother is a kernel density estimate on a lattice, in one or two dimensions.
//
// The kernel's covariance follows the inverse of the density's Fisher
// information. For a Gaussian that is its covariance; for several modes or a
// curved ridge it is their local width, where the overall covariance would
// smear them. The estimate is linear at hard bounds (Jones and Foster 1996) and
// has one multiplicative correction of its bias (Jones, Linton and Nielsen
// 1995), so peaks keep their height and contours their area.
type smoother struct {
	lattice
	bins   []float64 // the draws' mass, shared between the nearest nodes
	area   []float64 // of each node's cell inside the axes; the ends have half
	kernel sym

	bounded bool
	blurred []float64 // ringed
	inside  []float64 // ringed: the share of the kernel within the axes, if bounded
}

// minKernel is the least variance of a kernel, in cells squared.
const minKernel = 0.5

// relativeWidth returns the kernel's width over the density's, for n draws.
func relativeWidth(n float64, dims int) float64 {
	return min(0.95*math.Pow(n, -1/float64(8+dims)), 0.7)
}

// newSmoother bins the draws on n points along each axis. For a curve, x and
// its axis are nil.
func newSmoother(xAxis, yAxis *axis, x, y, mass []float64, n int) *smoother {
	s := &smoother{lattice: lattice{nx: 1, ny: n - count(yAxis.wraps), wrapY: yAxis.wraps}}
	s.bounded = yAxis.hardEnds != [2]bool{}
	if xAxis != nil {
		s.nx, s.wrapX = n-count(xAxis.wraps), xAxis.wraps
		s.bounded = s.bounded || xAxis.hardEnds != [2]bool{}
	}
	s.bins = make([]float64, s.nx*s.ny)
	for t := range y {
		v, ok := yAxis.place(y[t])
		if !ok {
			continue
		}
		j, nextJ, up := between(v, n, s.ny)
		high := up * massAt(mass, t)
		low := massAt(mass, t) - high
		if x == nil {
			s.bins[j] += low
			s.bins[nextJ] += high
		} else if u, ok := xAxis.place(x[t]); ok {
			i, nextI, right := between(u, n, s.nx)
			s.bins[i*s.ny+j] += (1 - right) * low
			s.bins[i*s.ny+nextJ] += (1 - right) * high
			s.bins[nextI*s.ny+j] += right * low
			s.bins[nextI*s.ny+nextJ] += right * high
		}
	}
	s.area = make([]float64, 0, len(s.bins))
	for i := range s.nx {
		for j := range s.ny {
			s.area = append(s.area, cellWidth(i, s.nx, s.wrapX)*cellWidth(j, s.ny, s.wrapY))
		}
	}
	return s
}

// between returns the nodes either side of u in [0, 1] and the second's share.
func between(u float64, points, nodes int) (node, next int, share float64) {
	u *= float64(points - 1)
	node = min(int(u), points-2)
	if next = node + 1; next == nodes {
		next = 0
	}
	return node, next, u - float64(node)
}

func cellWidth(i, n int, wraps bool) float64 {
	if n > 1 && !wraps && (i == 0 || i == n-1) {
		return 0.5
	}
	return 1
}

// covariance returns that of the bins, in cells.
func (s *smoother) covariance() sym {
	var total, x, y float64
	var c sym
	for i := range s.nx {
		for j, m := range s.bins[i*s.ny:][:s.ny] {
			u, v := float64(i), float64(j)
			total, x, y = total+m, x+m*u, y+m*v
			c = c.plus(sym{u * u, u * v, v * v}.times(m))
		}
	}
	return c.plus(sym{x * x, x * y, y * y}.times(-1 / total)).times(1 / total)
}

// chooseKernel narrows the widest kernel until it has the given width relative
// to the features that it leaves. It reports whether the lattice is fine enough
// for that kernel.
func (s *smoother) chooseKernel(widest sym, width float64) (resolved bool) {
	floor := identity.times(minKernel)
	widest = widest.atLeast(floor)
	s.setKernel(widest)
	for range 12 {
		precision := s.information().times(1 + 1/(width*width)).atLeast(widest.inverse())
		next := precision.inverse().atLeast(floor)
		if shrink, _ := next.eigenvaluesOver(s.kernel); !(shrink < 0.85) {
			break
		}
		s.setKernel(next)
	}
	if s.nx == 1 {
		return s.kernel.yy > 9
	}
	narrowest, _ := s.kernel.eigenvaluesOver(identity)
	return narrowest > 1
}

func (s *smoother) setKernel(h sym) {
	s.kernel = h
	if s.bounded {
		s.inside = s.blur(s.inside, s.area, h)
	}
	s.spread(s.bins)
}

// spread blurs bins, making up for the part of the kernel that bounds cut off.
func (s *smoother) spread(bins []float64) {
	s.blurred = s.blur(s.blurred, bins, s.kernel)
	for k, share := range s.inside {
		if share > 0 {
			s.blurred[k] /= share
		}
	}
}

// information returns the Fisher information of the blurred bins raised to the
// power 1.5, over 1.5. A Gaussian's is unchanged by that, and a sharp peak on
// heavy tails gets its due.
func (s *smoother) information() (info sym) {
	total := 0.0
	for i := range s.nx {
		for j := range s.ny {
			k := s.ringed(i, j)
			if f := s.blurred[k]; f > 0 {
				x, y := s.gradient(s.blurred, k)
				// Where the kernel ends, f says too little of its neighbours.
				root := math.Sqrt(max(f, math.Abs(x)/2, math.Abs(y)/2))
				info = info.plus(sym{x * x, x * y, y * y}.times(1 / root))
				total += root * root * root
			}
		}
	}
	return info.times(1.5 / total)
}

// estimate returns the blurred bins without their ring. Near a bound they are
// an average over points to one side, which it extrapolates back to the node.
func (s *smoother) estimate() []float64 {
	f := make([]float64, 0, len(s.bins))
	for i := range s.nx {
		for j := range s.ny {
			k := s.ringed(i, j)
			value := s.blurred[k]
			if s.bounded && value > 0 && s.inside[k] < 0.9999 {
				value *= math.Exp(-s.excess(k))
			}
			f = append(f, value)
		}
	}
	return f
}

// excess returns by how much the log density at the cut kernel's mean exceeds
// that at node k. The cut kernel's moments are derivatives of log inside.
func (s *smoother) excess(k int) float64 {
	share := s.inside[k]
	mx, my := s.gradient(s.inside, k)
	mx, my = mx/share, my/share
	c := s.curvature(s.inside, k).times(1 / share).plus(sym{mx * mx, mx * my, my * my}.times(-1))
	precision := s.kernel.inverse()
	fx, fy := s.gradient(s.blurred, k)
	product := sym{mx * fx, (mx*fy + my*fx) / 2, my * fy}.times(1 / s.blurred[k])
	excess := precision.plus(c).atLeast(precision.times(0.1)).inverse().traceWith(product)
	return min(max(excess, -1), 4)
}

// density returns the final estimate at every point of the axes, as
// probability per cell when the draws have the given total mass.
func (s *smoother) density(total float64) []float64 {
	f, ratio := s.estimate(), slices.Clone(s.bins)
	for k, pilot := range f {
		if pilot > 0 {
			ratio[k] /= pilot
		}
	}
	s.spread(ratio)
	vec.Mul(f, f, s.estimate())
	if sum := vec.Dot(f, s.area); sum > 0 {
		vec.Scale(f, vec.Sum(s.bins)/total/sum, f)
	}

	closed := make([]float64, 0, (s.nx+1)*(s.ny+1))
	for i := range s.nx + count(s.wrapX) {
		row := f[i%s.nx*s.ny:][:s.ny]
		closed = append(append(closed, row...), row[:count(s.wrapY)]...)
	}
	return closed
}

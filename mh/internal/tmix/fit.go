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
// changes that may be noise are shrunk.
func (c Component) refit(points []Point, cautious bool) Component {
	dim := len(c.Centre)
	c.Weight = totalWeight(points)
	if len(points) < 8 {
		return c
	}
	z, scratch := make([]float64, len(points)*dim), make([]float64, dim)
	whiten := func() {
		for i, p := range points {
			c.Whiten(z[i*dim:(i+1)*dim], p.U, scratch)
		}
	}
	whiten()
	if aligned, better := c.alignedWithAxes(points, z); better && cautious {
		c = aligned
		whiten()
	}
	r2 := make([]float64, len(points))
	for i := range r2 {
		r2[i] = vec.Dot(z[i*dim:(i+1)*dim], z[i*dim:(i+1)*dim])
	}
	nu, scale2 := fitRadii(points, r2, dim)
	for i, p := range points {
		r2[i] = p.Weight * (nu + float64(dim)) / (nu + r2[i]/scale2) // now the point's weight in the fit
	}
	mean, cov := moments(points, r2, z, cautious)
	root, ok := cov.Cholesky()
	if !ok {
		return c
	}
	centre := make([]float64, dim)
	c.Colour(centre, mean)
	if next := NewComponent(c.Weight, nu, centre, c.Shape.Mul(root)); next.Valid() {
		return next
	}
	return c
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
	gain := c.Shape.LogDiagonal()
	for j := range dim {
		gain += math.Log((sumZ[dim+j]-sumZ[j]*sumZ[j])/(sumU[dim+j]-sumU[j]*sumU[j])) / 2
	}
	if !(gain > 0.05) {
		return c, false
	}
	return NewComponent(c.Weight, c.Nu, c.Centre, square.Diagonal(c.Conditional)), true
}

// fitRadii returns the degrees of freedom and the squared scale of the
// Student-t that best explains the squared radii r2.
func fitRadii(points []Point, r2 []float64, dim int) (nu, scale2 float64) {
	d, total := float64(dim), totalWeight(points)
	weights, terms := make([]float64, len(r2)), make([]float64, len(r2))
	s2 := 0.0
	for i, p := range points {
		weights[i] = p.Weight / total
		terms[i] = r2[i]/d + 1e-8
	}
	s2 = math.Exp(vec.DotLog(weights, terms))
	best := math.Inf(-1)
	for try := MaxNu(dim); ; try = max(1, try/2) {
		for range 3 {
			var top, bottom float64
			for i, r := range r2 {
				w := weights[i] / (try*s2 + r)
				top, bottom = top+w*r, bottom+w
			}
			s2 = max(top/bottom/d, 1e-8)
		}
		for i, r := range r2 {
			terms[i] = 1 + r/(try*s2)
		}
		fit := logPeak(try, d) - d/2*math.Log(s2) - (try+d)/2*vec.DotLog(weights, terms)
		if !(fit > best) && nu > 0 {
			return nu, scale2
		}
		if best, nu, scale2 = fit, try, s2; try == 1 {
			return nu, scale2
		}
	}
}

// moments returns the weighted mean and covariance of the whitened points z. If
// cautious, it shrinks the mean to 0, the variances to a common value and the
// correlations to 0, each by the share of its size that is noise.
func moments(points []Point, weights, z []float64, cautious bool) (mean []float64, cov square.Matrix) {
	dim, total := len(z)/len(points), vec.Sum(weights)
	var groupWeight [Groups]float64
	groupMean, groupCov := make([]float64, Groups*dim), make([]float64, Groups*dim*dim)
	for i, p := range points {
		groupWeight[p.Group] += weights[i] / total
		vec.Axpy(groupMean[p.Group*dim:][:dim], weights[i]/total, z[i*dim:][:dim])
	}
	mean, meanNoise := poolGroups(groupMean, groupWeight)
	if cautious {
		vec.Scale(mean, signalShare(vec.Dot(mean, mean), vec.Sum(meanNoise)), mean)
	}
	offset := make([]float64, dim)
	for i, p := range points {
		vec.AxpyTo(offset, -1, mean, z[i*dim:][:dim])
		square.Matrix{N: dim, Data: groupCov[p.Group*dim*dim:][:dim*dim]}.AddOuter(weights[i]/total, offset)
	}
	data, covNoise := poolGroups(groupCov, groupWeight)
	cov = square.Matrix{N: dim, Data: data}

	logVar := make([]float64, dim)
	for i := range dim {
		cov.Row(i)[i] = max(cov.Row(i)[i], 1e-6) // chains that never moved
		logVar[i] = math.Log(cov.Row(i)[i])
	}
	level := vec.Sum(logVar) / float64(dim)
	var varSize, varNoise, corrSize, corrNoise float64
	for i := range dim {
		varSize += (logVar[i] - level) * (logVar[i] - level)
		varNoise += covNoise[i*dim+i] / (cov.Row(i)[i] * cov.Row(i)[i])
		for j, v := range cov.Row(i)[:i] {
			scale := cov.Row(i)[i] * cov.Row(j)[j]
			corrSize += v * v / scale
			corrNoise += covNoise[i*dim+j] / scale
		}
	}
	keepVar, keepCorr := 1.0, 0.999
	if cautious {
		keepVar, keepCorr = signalShare(varSize, varNoise), min(keepCorr, signalShare(corrSize, corrNoise))
	}
	stretch := slices.Clone(logVar)
	for i, v := range logVar {
		stretch[i] = math.Exp((keepVar - 1) * (v - level) / 2)
	}
	for i := range dim {
		for j := range dim {
			if cov.Row(i)[j] *= stretch[i] * stretch[j]; i != j {
				cov.Row(i)[j] *= keepCorr
			}
		}
	}
	return mean, cov
}

// poolGroups adds up the groups' parts of a weighted mean and estimates the
// variance of each element from their scatter.
func poolGroups(parts []float64, weight [Groups]float64) (mean, variance []float64) {
	n := len(parts) / Groups
	mean, variance = make([]float64, n), make([]float64, n)
	concentration := 0.0
	for g, w := range weight {
		vec.Axpy(mean, 1, parts[g*n:][:n])
		concentration += w * w
	}
	for g, w := range weight {
		for i, part := range parts[g*n:][:n] {
			off := part - w*mean[i]
			variance[i] += off * off / max(1-concentration, 0.1)
		}
	}
	return mean, variance
}

// signalShare is the James-Stein factor for an estimate of the given squared
// size and noise.
func signalShare(size, noise float64) float64 {
	if size <= noise {
		return 0
	}
	return 1 - noise/size
}

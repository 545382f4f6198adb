package tmix

import (
	"math"
	"slices"

	"github.com/ergodic/ergodic/internal/vec"
	"github.com/ergodic/ergodic/mh/internal/square"
)

// A table has a row of equal width for each point.
type table struct {
	width int
	data  []float64
}

func newTable(rows, width int) table { return table{width, make([]float64, rows*width)} }

func (t table) row(i int) []float64 { return t.data[i*t.width:][:t.width] }

// columns returns a copy of the columns from..to-1.
func (t table) columns(from, to int) table {
	part := newTable(len(t.data)/t.width, to-from)
	for i := range len(t.data) / t.width {
		copy(part.row(i), t.row(i)[from:to])
	}
	return part
}

// A student is a Student-t in whitened coordinates.
type student struct {
	nu   float64
	mean []float64
	root square.Matrix // of the scale matrix
	bend []float64     // nil, or the change of the mean per square of its first standard coordinate
}

// whiten returns the rows of z in the coordinates in which s is standard.
func (s student) whiten(z table) table {
	white, inverse, offset := table{z.width, make([]float64, len(z.data))}, s.root.InverseTriangle(), make([]float64, z.width)
	for i := range len(z.data) / z.width {
		vec.AxpyTo(offset, -1, s.mean, z.row(i))
		vec.MatVec(white.row(i), inverse.Data, offset)
	}
	return white
}

// padded returns s in dim coordinates, of which the new ones are standard.
func (s student) padded(dim int) student {
	all := student{nu: s.nu, mean: make([]float64, dim), root: square.Identity(dim)}
	copy(all.mean, s.mean)
	for i := range s.root.N {
		copy(all.root.Row(i), s.root.Row(i))
	}
	return all
}

// plainMoments returns the mean and the root of the covariance of the rows of z.
func plainMoments(points []Point, z table) (s student, ok bool) {
	total, cov, offset := totalWeight(points), square.New(z.width), make([]float64, z.width)
	s.mean = make([]float64, z.width)
	for i, p := range points {
		vec.Axpy(s.mean, p.Weight/total, z.row(i))
	}
	for i, p := range points {
		vec.AxpyTo(offset, -1, s.mean, z.row(i))
		cov.AddOuter(p.Weight/total, offset)
	}
	s.root, ok = cov.Cholesky()
	return s, ok
}

// fitStudent makes one step of expectation-maximisation from a round Student-t.
// If cautious, changes that may be noise are shrunk.
func fitStudent(points []Point, z table, cautious bool) (s student, ok bool) {
	r2 := make([]float64, len(points))
	for i := range r2 {
		r2[i] = vec.Dot(z.row(i), z.row(i))
	}
	nu, scale2 := fitRadii(points, r2, z.width)
	for i, p := range points {
		r2[i] = p.Weight * (nu + float64(z.width)) / (nu + r2[i]/scale2) // now the point's weight in the fit
	}
	mean, cov := moments(points, r2, z.data, cautious)
	root, ok := cov.Cholesky()
	return student{nu: nu, mean: mean, root: root}, ok
}

// regress returns, for each column of x, its coefficients in the least-squares
// fit to the columns of y. If cautious, it shrinks them by the share of their
// size that is noise.
func regress(points []Point, x, y table, cautious bool) (coefficients table, ok bool) {
	total, gram := totalWeight(points), square.New(x.width)
	for i, p := range points {
		gram.AddOuter(p.Weight/total, x.row(i))
	}
	root, ok := gram.Cholesky()
	if !ok {
		return table{}, false
	}
	whiten, white := root.InverseTriangle(), newTable(len(points), x.width)
	var groupWeight [Groups]float64
	for i, p := range points {
		vec.MatVec(white.row(i), whiten.Data, x.row(i))
		groupWeight[p.Group] += p.Weight / total
	}
	coefficients = newTable(x.width, y.width)
	for j := range x.width {
		parts := newTable(Groups, y.width)
		for i, p := range points {
			vec.Axpy(parts.row(p.Group), p.Weight/total*white.row(i)[j], y.row(i))
		}
		slope, noise := poolGroups(parts.data, groupWeight)
		keep := 1.0
		if cautious {
			keep = signalShare(vec.Dot(slope, slope), vec.Sum(noise))
		}
		for m, w := range whiten.Row(j)[:j+1] {
			vec.Axpy(coefficients.row(m), keep*w, slope)
		}
	}
	return coefficients, true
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

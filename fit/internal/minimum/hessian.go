package minimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A frame is a set of directions, each about one standard error long, along
// which the Hessian is near twice the identity. Differences along the
// coordinates themselves lose all precision when these are strongly correlated.
type frame struct {
	axes    *mat.Dense // by row
	inverse *mat.Dense
	inner   []int     // the coordinates that are clear of their bounds; the others have axes of their own
	steps   []float64 // along each axis, within the box
	centre  []float64 // x, moved off any bound
}

// metricFrom sets the metric to the curvature of q.
func (s *search) metricFrom(q *Local) {
	k := len(s.free)
	s.metric = slices.Clone(q.Curv)
	for j := range k {
		if !(s.metric[j*k+j] > 0) {
			sigma := s.axisScale(j)
			s.metric[j*k+j] = 2 / (sigma * sigma)
		}
	}
}

func (s *search) newFrame() *frame {
	k := len(s.free)
	f := &frame{axes: mat.NewDense(k, k, nil), inverse: mat.NewDense(k, k, nil), steps: make([]float64, k), centre: slices.Clone(s.x)}
	step := max(0.04, 400*math.Sqrt(s.noise()))
	if s.Gradient != nil {
		step = max(1e-5, math.Sqrt(s.noise()))
	}
	for j, i := range s.free {
		sigma := min(math.Sqrt(2/s.metric[j*k+j]), s.Hi[i]-s.Lo[i])
		f.steps[j] = step
		if reach := step * sigma / 4; s.x[i]-s.Lo[i] < reach || s.Hi[i]-s.x[i] < reach {
			f.axes.Set(j, j, sigma)
			f.inverse.Set(j, j, 1/sigma)
			f.steps[j] = min(step/4, 0.25)
			reach = 1.001 * f.steps[j] * sigma
			f.centre[i] = min(max(s.x[i], s.Lo[i]+reach), s.Hi[i]-reach)
		} else {
			f.inner = append(f.inner, j)
		}
	}
	n := len(f.inner)
	var u blas64.Triangular
	for ridge, ok := leastEigenvalue/10, false; !ok; ridge *= 100 {
		a := submatrix(nil, s.metric, k, f.inner)
		floats.Scale(0.5, a)
		for row := range n {
			a[row*n+row] *= 1 + ridge
		}
		if u, ok = cholesky(a, n); !ok && ridge > 1 {
			return nil
		}
	}
	axis := make([]float64, n)
	for row, j := range f.inner {
		clear(axis)
		axis[row] = 1
		blas64.Trsv(blas.NoTrans, u, blas64.Vector{N: n, Inc: 1, Data: axis})
		for col, l := range f.inner[:row+1] {
			f.axes.Set(j, l, axis[col])
			i := s.free[l]
			f.steps[j] = min(f.steps[j], 0.49*min(s.x[i]-s.Lo[i], s.Hi[i]-s.x[i])/math.Abs(axis[col]))
		}
	}
	for row, j := range f.inner {
		for col := row; col < n; col++ {
			f.inverse.Set(f.inner[col], j, u.Data[row*n+col])
		}
	}
	return f
}

// at sets s.trial to the frame's centre moved by t times the steps along the axes.
func (s *search) at(f *frame, t float64, axes ...int) []float64 {
	copy(s.trial, f.centre)
	for _, axis := range axes {
		for j, v := range f.axes.RawRowView(axis) {
			s.trial[s.free[j]] += t * f.steps[axis] * v
		}
	}
	return s.trial
}

// hessian sets s.q to the cost's gradient and Hessian at s.x. It measures again
// in a better frame while the result is far from what the frame supposed.
func (s *search) hessian() bool {
	k := len(s.free)
	s.measured = false
	s.confirmed = s.confirmed && s.Gradient == nil
	for round := range 5 {
		f := s.newFrame()
		if f == nil {
			return false
		}
		slopes, bends := make([]float64, k), mat.NewDense(k, k, nil)
		var agreed bool
		if s.Gradient != nil {
			agreed = s.differenceGradients(f, slopes, bends)
		} else {
			agreed = s.differenceCosts(f, slopes, bends)
		}
		if !finite(floats.Sum(slopes) + mat.Sum(bends)) {
			return false
		}
		s.q.reset(k)
		grad, curv := mat.NewVecDense(k, s.q.Grad), mat.NewDense(k, k, s.q.Curv)
		grad.MulVec(f.inverse, mat.NewVecDense(k, slopes))
		f.toCoordinates(curv, bends)
		for l, i := range s.free {
			floats.AddScaled(s.q.Grad, s.x[i]-f.centre[i], curv.RawRowView(l))
		}
		s.exactGradient()
		if s.updateMetric(f, slopes, bends) {
			s.measured = agreed
			break
		}
		s.confirmed = false
		if floats.Norm(slopes, 2) > 1 && round > 0 {
			break // Far from a minimum, a rough model serves.
		}
	}
	return s.q.finite()
}

// toCoordinates converts second derivatives along the axes to those in the coordinates.
func (f *frame) toCoordinates(dst, bends *mat.Dense) {
	var half mat.Dense
	half.Mul(f.inverse, bends)
	dst.Mul(&half, f.inverse.T())
}

// updateMetric takes the measured curvature for the metric, made positive. It
// reports whether the frame was about right.
func (s *search) updateMetric(f *frame, slopes []float64, bends *mat.Dense) (settled bool) {
	k, n := len(s.free), len(f.inner)
	settled = true
	positive := func(bend float64) float64 {
		bend = math.Abs(bend)
		settled = settled && bend > 2.0/30 && bend < 2*30
		return max(bend, 1e-4)
	}
	metric := mat.NewDense(k, k, nil)
	for j := range k {
		if !slices.Contains(f.inner, j) { // On a bound, the slope may set the scale.
			was := settled
			metric.Set(j, j, positive(max(math.Abs(bends.At(j, j)), slopes[j]*slopes[j]/1000)))
			settled = was && metric.At(j, j) < 2*30
		}
	}
	if n > 0 {
		inner := decompose(submatrix(nil, bends.RawMatrix().Data, k, f.inner), n, false).apply(positive)
		for row, j := range f.inner {
			for col, l := range f.inner {
				metric.Set(j, l, inner.At(row, col))
			}
		}
	}
	f.toCoordinates(mat.NewDense(k, k, s.metric), metric)
	return settled
}

// differenceGradients measures derivatives along the axes from exact gradients.
func (s *search) differenceGradients(f *frame, slopes []float64, bends *mat.Dense) bool {
	k := len(s.free)
	grad, free := make([]float64, len(s.x)), mat.NewVecDense(k, nil)
	var along mat.VecDense
	for j := range k {
		for _, sign := range []float64{1, -1} {
			s.Gradient(grad, s.at(f, sign, j))
			for l, i := range s.free {
				free.SetVec(l, grad[i])
			}
			along.MulVec(f.axes, free)
			slopes[j] += along.AtVec(j) / 2
			for l := range k { // half from either side of the diagonal
				bend := sign * along.AtVec(l) / (4 * f.steps[j])
				bends.Set(j, l, bends.At(j, l)+bend)
				bends.Set(l, j, bends.At(l, j)+bend)
			}
		}
	}
	return true
}

// differenceCosts measures derivatives along the axes from costs. It reports
// whether steps of different sizes agreed.
func (s *search) differenceCosts(f *frame, slopes []float64, bends *mat.Dense) (agreed bool) {
	centre := s.cost
	if !slices.Equal(f.centre, s.x) {
		centre = s.Cost(f.centre)
	}
	agreed = true
	for j := range f.steps {
		slope, bend, doubt := s.differenceAxis(f, j, centre)
		slopes[j] = slope
		step := f.steps[j]
		bends.Set(j, j, bend)
		agreed = agreed && (doubt < 0.05*math.Abs(bend) || !slices.Contains(f.inner, j))
		for l, other := range f.steps[:j] {
			both := s.Cost(s.at(f, 1, j, l)) + s.Cost(s.at(f, -1, j, l)) - 2*centre
			mixed := (both - bend*step*step - bends.At(l, l)*other*other) / (2 * step * other)
			bends.Set(j, l, mixed)
			bends.Set(l, j, mixed)
		}
	}
	return agreed
}

// differenceAxis returns the first and second derivatives along axis j, and the
// error of the second. It shortens the axis's step until that no longer helps.
func (s *search) differenceAxis(f *frame, j int, centre float64) (slope, bend, doubt float64) {
	measure := func(t float64) (slope, bend float64) {
		up, down, h := s.Cost(s.at(f, t, j)), s.Cost(s.at(f, -t, j)), t*f.steps[j]
		return (up - down) / (2 * h), (up + down - 2*centre) / (h * h)
	}
	slope, bend = measure(1)
	for range 8 {
		if finite(bend) {
			break
		}
		f.steps[j] /= 4
		slope, bend = measure(1)
	}
	if s.confirmed = s.confirmed && math.Abs(bend-2) < 0.02; s.confirmed {
		return slope, bend, 0
	}
	doubt = math.Inf(1)
	for coarse := slope; doubt > 2e-3*math.Abs(bend); {
		fine, fineBend := measure(0.25)
		change := math.Abs(fineBend - bend)
		if !(change < doubt/2) {
			break // Rounding has taken over.
		}
		f.steps[j] /= 4
		slope, coarse, bend, doubt = fine+(fine-coarse)/15, fine, fineBend, change
		if f.steps[j]*f.steps[j] < 1000*s.noise() {
			break
		}
	}
	return slope, bend, doubt
}

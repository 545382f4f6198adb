package diag

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Histogram is a parameter's distribution in bins of equal width.
type Histogram struct {
	Edges   []float64 // one more than there are bins
	Density []float64 // each bin's probability over its width
}

// Histogram2D is the joint distribution of two parameters in equal bins.
type Histogram2D struct {
	XEdges, YEdges []float64
	Density        *mat.Dense // At(ix, iy) is a bin's probability over its area
}

const (
	maxBins   = 1_000_000
	maxBins2D = 2000
)

// Histogram bins parameter i. With 0 bins, their number follows from the
// draws; the most is a million. The bins end at a hard bound that the draws
// come near, and leave out far outliers, at most 0.1% on either side.
func (d *Draws) Histogram(i, bins int) (*Histogram, error) {
	m, ax, bins, err := d.binning(i, bins, maxBins, 1)
	if err != nil {
		return nil, err
	}
	h := &Histogram{Edges: ax.points(bins + 1), Density: make([]float64, bins)}
	mass, scale := d.rowMass(), float64(bins)/(ax.hi-ax.lo)/d.EquivalentCount()
	for t, x := range m.x {
		if u, ok := ax.place(x); ok {
			h.Density[binOf(u, bins)] += scale * massAt(mass, t)
		}
	}
	return h, nil
}

// Histogram2D bins parameters i and j as [Draws.Histogram] does, with at most
// 2000 bins along each.
func (d *Draws) Histogram2D(i, j, bins int) (*Histogram2D, error) {
	mx, xAxis, nx, err := d.binning(i, bins, maxBins2D, 2)
	if err != nil {
		return nil, err
	}
	my, yAxis, ny, err := d.binning(j, bins, maxBins2D, 2)
	if err != nil {
		return nil, err
	}
	density, mass := make([]float64, nx*ny), d.rowMass()
	scale := float64(nx) / (xAxis.hi - xAxis.lo) * float64(ny) / (yAxis.hi - yAxis.lo) / d.EquivalentCount()
	for t, x := range mx.x {
		u, onX := xAxis.place(x)
		if v, onY := yAxis.place(my.x[t]); onX && onY {
			density[binOf(u, nx)*ny+binOf(v, ny)] += scale * massAt(mass, t)
		}
	}
	return &Histogram2D{xAxis.points(nx + 1), yAxis.points(ny + 1), mat.NewDense(nx, ny, density)}, nil
}

func binOf(u float64, bins int) int { return min(int(u*float64(bins)), bins-1) }

// binning chooses the axis and, for 0 bins, their number by Scott's rule.
func (d *Draws) binning(i, bins, limit, dims int) (*marginal, axis, int, error) {
	if bins < 0 || bins > limit {
		return nil, axis{}, 0, invalid("cannot make %d bins; ask for 1 to %d, or 0 to have them chosen", bins, limit)
	}
	m, err := d.marginal(i)
	if err != nil {
		return nil, axis{}, 0, err
	}
	if bins == 0 {
		width := 3.5 * m.spread * math.Pow(m.count, -1/float64(2+dims))
		bins = int(min(max(math.Ceil((m.hi-m.lo)/width), 5), 200))
	}
	ax := m.axis((m.hi - m.lo) / float64(max(bins, 10)))
	if !ax.wraps && !ax.hardEnds[0] {
		ax.lo = m.lo
	}
	if !ax.wraps && !ax.hardEnds[1] {
		ax.hi = m.hi
	}
	return m, ax, bins, nil
}

// RankHistogram ranks the draws of parameter i over all chains, and returns for
// each chain the share of its draws in each of so many bins of rank. Chains
// that agree have flat histograms. It is nil if a draw is NaN or if bins is not
// between 1 and a million.
func (d *Draws) RankHistogram(i, bins int) [][]float64 {
	d.mustHave(i)
	a := d.newAnalysis()
	defer a.release()
	if bins < 1 || bins > maxBins || !a.load(i) {
		return nil
	}
	shares := make([][]float64, len(d.chains))
	for k, s := range d.whole {
		shares[k] = make([]float64, bins)
		total := 0.0
		for t := s.lo; t < s.hi; t++ {
			level := a.level[t]
			shares[k][binOf((a.below[level]+a.below[level+1])/2/a.total(), bins)] += massAt(a.weight, t)
			total += massAt(a.weight, t)
		}
		for b := range bins * count(total > 0) {
			shares[k][b] /= total
		}
	}
	return shares
}

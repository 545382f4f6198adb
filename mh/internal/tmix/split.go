package tmix

import "math"

// MaxComponents bounds the cost of a step.
const MaxComponents = 16

// MaxSplitDim is the most coordinates in which a mixture can be fitted in reasonable time.
const MaxSplitDim = 24

// Split tries a mixture with more components, to follow a curved or skewed
// density. It fits half of the points, and returns the new mixture only if that
// predicts the other half clearly better than m does.
func (m Mixture) Split(points []Point) (finer Mixture, ok bool) {
	fitted, heldOut := holdOut(points, 1)
	for k, own := range m.share(fitted) {
		if len(finer)+len(m)-k < MaxComponents && len(own) >= 20*(m[k].WalkDim()+1) {
			finer = append(finer, m[k].halves(own)...)
		} else {
			finer = append(finer, m[k].refit(own, true))
		}
	}
	if len(finer) == len(m) {
		return m, false
	}
	finer.Normalise()
	for range 4 {
		finer = finer.Refit(fitted)
	}
	if finer.meanLogProb(heldOut) < m.Refit(fitted).meanLogProb(heldOut)+0.05 {
		return m, false
	}
	return finer.Refit(points), true
}

// holdOut divides the points into two nearly independent halves, taking runs
// of so many groups in turn.
func holdOut(points []Point, run int) (fitted, heldOut []Point) {
	for _, p := range points {
		if p.Group/run%2 == 0 {
			fitted = append(fitted, p)
		} else {
			heldOut = append(heldOut, p)
		}
	}
	return fitted, heldOut
}

// halves cuts the points of c at the centre of one coordinate, the one that
// leaves the two parts smallest, and fits each part. With a lead or a bend,
// the coordinate is one of its own.
func (c Component) halves(points []Point) Mixture {
	z := c.whitenAll(points)
	for i := range points {
		c.bend(z.row(i), -1)
	}
	z = z.columns(0, c.WalkDim())
	ownAxes := c.Lead.Dim > 0 || len(c.Bend) > 0
	var best [2][]Point
	bestFit := math.Inf(-1)
	for axis := range z.width {
		var parts [2][]Point
		rows := [2]table{{width: z.width}, {width: z.width}}
		for i, p := range points {
			side := 0
			if ownAxes && z.row(i)[axis] > 0 || !ownAxes && p.U[axis] >= c.Centre[axis] {
				side = 1
			}
			parts[side], rows[side].data = append(parts[side], p), append(rows[side].data, z.row(i)...)
		}
		fit := 0.0
		for side, part := range parts {
			weight := totalWeight(part)
			if fit += weight * math.Log(weight+1e-300); len(part) >= 8 {
				if s, ok := fitStudent(part, rows[side], false); ok {
					fit -= weight * s.root.LogDiagonal()
				}
			}
		}
		if axis == 0 || fit > bestFit {
			best, bestFit = parts, fit
		}
	}
	return Mixture{c.refit(best[0], false), c.refit(best[1], false)}
}

func (m Mixture) meanLogProb(points []Point) float64 {
	place, scratch := m.NewPlace(), make([]float64, len(m[0].Centre))
	sum := 0.0
	for _, p := range points {
		m.Locate(&place, p.U, scratch)
		sum += p.Weight * place.LogProb
	}
	return sum / totalWeight(points)
}

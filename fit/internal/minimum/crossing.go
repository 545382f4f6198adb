package minimum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Level gives the rise of the cost that marks the edge of a region, which may
// depend on the quantities' values.
type Level func(values []float64) float64

// End returns the point at which the profile of one quantity reaches the level
// below (sign -1) or above (sign 1) the solution.
func (p *Profile) End(sign float64, level Level) (Point, error) {
	return p.cross(p.Best, []float64{sign * p.scales[0] * math.Sqrt(level(p.Best.Values))}, level)
}

// room returns how many steps from values stay inside the box.
func (p *Profile) room(values, step []float64) float64 {
	room := math.Inf(1)
	for j, q := range p.quantities {
		if q.Func == nil && step[j] != 0 {
			room = min(room, max((p.Lo[q.Index]-values[j])/step[j], (p.Hi[q.Index]-values[j])/step[j]))
		}
	}
	return room
}

// along returns the values t steps from the given ones, kept inside the box.
func (p *Profile) along(values, step []float64, t float64) []float64 {
	moved := floats.AddScaledTo(make([]float64, len(values)), values, t, step)
	for j, q := range p.quantities {
		if q.Func == nil {
			moved[j] = p.clamp(q.Index, moved[j])
		}
	}
	return moved
}

// cross goes from a point below the level, in multiples of step, to where the
// profile reaches the level. It takes secant steps on the root of the rise,
// which is nearly linear, and bisects when they leave the bracket.
func (p *Profile) cross(from Point, step []float64, level Level) (Point, error) {
	const closeEnough, horizon = 3e-3, 1e9
	room := p.room(from.Values, step) * (1 + 1e-12)
	miss := func(q Point) float64 { return math.Sqrt(q.Rise/level(q.Values)) - 1 }
	inside, in, out := from, 0.0, math.Inf(1) // the bracket, and the point at its inner end
	lastT, lastMiss := 0.0, miss(from)
	t, jumped := min(1, room), 0.0
	for i := 0; i < 200 && t > in+1e-9*max(in, 1e-4); i++ {
		point, err := p.At(p.along(from.Values, step, t), inside)
		_, lower := err.(*LowerError)
		if lower || err != nil && t-in < 0.01 {
			return point, err
		}
		if err != nil || math.IsInf(point.Rise, 1) { // A shorter step may find a start that works.
			t = (in + t) / 2
			continue
		}
		m := miss(point)
		next := t - m*(t-lastT)/(m-lastMiss)
		if math.Abs(m) < closeEnough && math.Abs(next-t) < 0.01*t && next < room || m == 0 {
			point.Values = p.along(from.Values, step, next)
			return point, nil
		}
		if m > 0 {
			out = t
		} else if inside, in = point, t; t > horizon {
			floats.AddScaled(inside.Values, math.Inf(1), step)
			break
		}
		lastT, lastMiss = t, m
		switch bracketed := !math.IsInf(out, 1); {
		case bracketed && out-in < 1e-6*out:
			// The profile jumps, or the search at the outer end found a false minimum.
			if jumped == out {
				return inside, nil
			}
			t, jumped, out = out, out, math.Inf(1)
		case bracketed && (!(next > in && next < out) || i > 8 && i%2 == 0):
			t = (in + out) / 2
		case bracketed || next > t && next < 4*t:
			t = min(next, room)
		default:
			t = min(4*t, room)
		}
	}
	inside.Values, inside.Limit = slices.Clone(inside.Values), true
	return inside, nil
}

// Contour returns n points, anticlockwise, at which the profile of two
// quantities reaches the level or a bound. It begins with the extremes of
// either quantity, given as right, top, left and bottom, and then splits the
// longest side along its normal, so it follows curved regions too. With an error
// it returns the point at which that arose.
func (p *Profile) Contour(extremes [4][]float64, level Level, n int) ([]Point, error) {
	var points []Point
	for _, x := range extremes {
		points = append(points, Point{Values: []float64{p.quantities[0].At(x), p.quantities[1].At(x)}, X: x})
	}
	width, height := points[0].Values[0]-points[2].Values[0], points[1].Values[1]-points[3].Values[1]
	for len(points) < n {
		longest, length := 0, 0.0
		for i, a := range points {
			b := points[(i+1)%len(points)]
			if l := math.Hypot((b.Values[0]-a.Values[0])/width, (b.Values[1]-a.Values[1])/height); l > length {
				longest, length = i, l
			}
		}
		a, b := points[longest], points[(longest+1)%len(points)]
		middle := []float64{(a.Values[0] + b.Values[0]) / 2, (a.Values[1] + b.Values[1]) / 2}
		outward := []float64{(b.Values[1] - a.Values[1]) / height * width / 8, (a.Values[0] - b.Values[0]) / width * height / 8}
		point, err := p.split(a, middle, outward, level)
		if err != nil {
			return []Point{point}, err
		}
		points = slices.Insert(points, longest+1, point)
	}
	return points, nil
}

// split returns the contour's point on the line through middle along outward.
func (p *Profile) split(near Point, middle, outward []float64, level Level) (Point, error) {
	// Walk downhill along the line until inside the region.
	t, lowest, stride := 0.0, math.Inf(1), 0.5
	for next, misses := 0.0, 0; math.Abs(stride) > 1e-3 && math.Abs(t) < 16; next = t + stride {
		point, err := p.At(p.along(middle, outward, next), near)
		if _, lower := err.(*LowerError); lower {
			return point, err
		}
		switch {
		case err == nil && point.Rise < level(point.Values):
			return p.cross(point, outward, level)
		case err == nil && point.Rise < lowest:
			t, lowest, misses = next, point.Rise, 0
		case misses%2 == 0:
			stride, misses = -stride, misses+1
		default:
			stride, misses = stride/2, misses+1
		}
	}
	return p.cross(p.Best, floats.SubTo(make([]float64, 2), middle, p.Best.Values), level)
}

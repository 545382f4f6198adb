package climb

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// A sounding is what two values either side of a point say about one direction.
type sounding struct {
	width float64 // the multiple of the direction over which the curvature is 1
	slope float64 // the rise over that width
	wall  bool    // the support ends within about a width
}

// noise returns the smallest difference that means something next to height.
func noise(height float64) float64 { return 1e-11 * math.Abs(height) }

// along returns the objective at u + t dir.
func (c *Climber) along(u []float64, t float64, dir []float64) float64 {
	vec.AxpyTo(c.trial, t, dir, u)
	return c.objective.Value(c.trial)
}

// sound measures the width and slope of the objective along dir. It searches
// for the step whose second difference is within a factor slack of want, so
// it assumes no scale.
func (c *Climber) sound(at *Peak, dir []float64, want, slack float64) sounding {
	var s sounding
	want = max(want, 100*noise(at.Height))
	short, long := 0.0, math.Inf(1) // steps known to be too short and too long
	step := math.Sqrt(want)
	for try := 0; ; try++ {
		up, down := c.along(at.At, step, dir), c.along(at.At, -step, dir)
		bend, rise := math.Abs(2*at.Height-up-down), (up-down)/2
		upWall, downWall := math.IsInf(up, -1), math.IsInf(down, -1)
		s.wall = upWall || downWall
		switch { // beside a wall, the open side alone gives the scale
		case upWall && downWall:
			rise = 0
		case upWall:
			bend, rise = sq(at.Height-down), min(at.Height-down, 0)
		case downWall:
			bend, rise = sq(up-at.Height), max(up-at.Height, 0)
		}
		if want/slack < bend && bend < min(slack, 30)*want {
			s.width, s.slope = step/math.Sqrt(bend), rise/math.Sqrt(bend)
			return s
		}
		if bend < want {
			short = step
		} else {
			long = step
		}
		if long < 1.5*short || try == maxSoundings { // a jump in the density, or no scale at all
			s.width, s.slope, s.wall = step, rise, s.wall || math.IsInf(bend, 0) || bend < want
			if vec.AxpyTo(c.trial, 2*step, dir, at.At); bend < want && math.Abs(vec.Sum(c.trial)) > 1e90 {
				s.width = 1 // a plateau without end has no width
			}
			return s
		}
		reach := math.Pow(10, float64(min(try+2, 8)))
		step *= min(max(math.Sqrt(want/bend), 1/reach), reach)
		if !(short*1.2 < step && step < long/1.2) {
			step = math.Sqrt(short) * math.Sqrt(long)
		}
	}
}

const maxSoundings = 30

func sq(v float64) float64 { return v * v }

// Escapes tells whether the objective, followed from u along dir, fails to fall
// off before the end of the numbers: whether its integral seems infinite. Its
// value at u is height, and dir is about one standard deviation long.
func Escapes(o Objective, u []float64, height float64, dir []float64) bool {
	trial := make([]float64, len(u))
	reaches := func(t float64) bool {
		vec.AxpyTo(trial, t, dir, u)
		return o.Representable(trial)
	}
	massAt := func(t float64) float64 {
		vec.AxpyTo(trial, t, dir, u)
		return o.Value(trial) + math.Log(max(t, 1)) - height
	}
	inside, t := 0.0, 6.0
	for ; reaches(t); inside, t = t, t*max(4, math.Sqrt(t)) {
		if massAt(t) < -8 {
			return false
		}
	}
	for range 60 {
		if mid := (inside + min(t, math.MaxFloat64)) / 2; reaches(mid) {
			inside = mid
		} else {
			t = mid
		}
	}
	// A proper density may rise a long way from a point that is not its mode, but it falls at the end.
	last := massAt(inside)
	return last > -2 && !(last < massAt(0.75*inside)-2)
}

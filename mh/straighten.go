package mh

import (
	"math"

	"github.com/ergodic/ergodic/internal/vec"
)

// straighten undoes the map to the real line for each bounded parameter that
// is far from its bounds and more nearly Gaussian as it is. A count of 400 ± 80
// is; its logarithm is skewed enough to halve the efficiency of jumps.
func (s *survey) straighten() {
	if !s.plan.straighten || len(s.Modes) != 1 || !s.Modes[0].Summit {
		return
	}
	free, mode := s.scouts[0].free, &s.Modes[0]
	byCoordinate := mode.Axes.T()
	dir, u := make([]float64, len(mode.At)), make([]float64, len(mode.At))
	odd := func(t float64) float64 {
		vec.AxpyTo(u, t, dir, mode.At)
		up := free.Value(u)
		vec.AxpyTo(u, -t, dir, mode.At)
		return up - free.Value(u)
	}
	for i, sd := range byCoordinate.RowNorms() {
		_, slope, rate, room, bounded := free.w.space.Bend(i, mode.At[i])
		if !bounded || room < 3.5*slope*sd || math.Abs(rate*sd) < 0.01 {
			continue
		}
		// The skewness is the third derivative along the ridge of coordinate i.
		vec.MatVec(dir, byCoordinate.Data, byCoordinate.Row(i))
		vec.Scale(dir, 1/sd, dir)
		if skew := 4 * (odd(1) - 2*odd(0.5)); math.Abs(skew+3*rate*sd) < math.Abs(skew) {
			s.Straight = append(s.Straight, i)
		}
	}
	for _, i := range s.Straight {
		x, slope, _, _, _ := free.w.space.Bend(i, mode.At[i])
		mode.At[i], mode.Height, mode.LogSize = x, mode.Height-math.Log(slope), mode.LogSize+math.Log(slope)
		for j := range mode.At {
			mode.Axes.Row(j)[i] *= slope
		}
	}
	s.useStraight()
}

func (s *survey) useStraight() {
	if len(s.Straight) > 0 {
		straight := s.scouts[0].free.w.space.Straightened(s.Straight)
		for _, sc := range s.scouts {
			sc.free.w.space = straight
		}
	}
}

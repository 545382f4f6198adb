package main

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/mh"
)

// The experiment: a pendulum of one metre is let go, and its angle read twenty
// times a second.
const (
	readings = 60
	interval = 0.05 // s
	noise    = 0.02 // rad
)

// truth is what the readings are simulated from: g in m/s², the friction in
// 1/s, and the first angle in rad.
var truth = []float64{9.81, 0.3, 2}

// swing returns the angles at the readings, by the midpoint method.
func swing(x []float64, substeps int) (angles [readings]float64) {
	g, friction, angle, speed := x[0], x[1], x[2], 0.0
	h := interval / float64(substeps)
	pull := func(angle, speed float64) float64 { return -g*math.Sin(angle) - friction*speed }
	for i := range angles {
		for range substeps {
			midAngle, midSpeed := angle+h/2*speed, speed+h/2*pull(angle, speed)
			angle, speed = angle+h*midSpeed, speed+h*pull(midAngle, midSpeed)
		}
		angles[i] = angle
	}
	return angles
}

// pendulum returns the posterior under flat priors. Every task simulates the same readings.
func pendulum(substeps int) mh.Target {
	data, rng := swing(truth, 1000), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] += noise * rng.NormFloat64()
	}
	logLikelihood := func(x []float64) (sum float64) {
		for i, angle := range swing(x, substeps) {
			z := (data[i] - angle) / noise
			sum -= z * z / 2
		}
		return sum
	}
	return mh.With(mh.Func(3, logLikelihood), mh.Info{
		Names:       []string{"g", "friction", "angle"},
		Constraints: []mh.Constraint{mh.Bounded(0, 8, 12), mh.Bounded(1, 0, 1), mh.Bounded(2, 1.5, 2.5)},
	})
}

package sky

import (
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/sphere"
)

// A landing is the law of a jump to one spot: normal in position, cut off at
// landingRadius so that few landings count anywhere, and log-normal in flux.
type landing struct {
	spread             float64 // the mean squared chord, before the cut
	logFlux, logFluxSD float64
	height             float64 // the weight over the normalising constants
}

const landingRadius = 0.2

// spotGuide returns the mixture of the landings at the spots. It favours the
// first k of them, less so those whose many photons make a try dear.
func spotGuide(weight float64, spots []spot, k int) mh.Guide {
	shares := make([]float64, len(spots))
	for i, sp := range spots {
		shares[i] = math.Pow(float64(i+k), -2) / math.Sqrt(1+sp.photons/30)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	running := floats.CumSum(make([]float64, len(spots)), shares)[:len(spots)-1]

	cut, places, landings := sphere.Chord2Of(landingRadius), make([]r3.Vec, len(spots)), make([]landing, len(spots))
	for i, sp := range spots {
		spread, sd := math.Pow(0.1*sphere.Degree, 2)*(1/sp.photons+0.002), math.Sqrt(1/sp.photons+0.01)
		area := -math.Pi * spread * math.Expm1(-cut/spread)
		landings[i] = landing{spread, math.Log(sp.flux), sd, shares[i] / (area * sd * math.Sqrt(2*math.Pi))}
		places[i] = sp.at
	}
	index := sphere.NewIndex(places)
	return mh.Guide{
		Weight: weight,
		Draw: func(dst []float64, rng *rand.Rand) {
			i := sort.SearchFloat64s(running, rng.Float64())
			chord2 := math.Mod(landings[i].spread*rng.ExpFloat64(), cut) // which cuts an exponential law
			dst[0], dst[1] = sphere.LonLat(sphere.Step(spots[i].at, sphere.AngleOf(chord2), rng))
			dst[2] = math.Exp(landings[i].logFlux + landings[i].logFluxSD*rng.NormFloat64())
		},
		// Every landing that could have led to x counts, not only the one that did.
		LogProb: func(x []float64) float64 {
			sum, logFlux := 0.0, math.Log(x[2])
			for i, chord2 := range index.Near(sphere.At(x[0], x[1]), landingRadius) {
				z := (logFlux - landings[i].logFlux) / landings[i].logFluxSD
				sum += landings[i].height * math.Exp(-z*z/2-chord2/landings[i].spread)
			}
			return math.Log(sum) - logFlux
		},
	}
}

package sky

import (
	"math"
	"math/rand/v2"

	"github.com/ergodic/ergodic/fit/pointprocess"
	"github.com/ergodic/ergodic/mh/sphere"
)

// The diffuse components: isotropic light, a disc around the Crab nebula, and
// the Galactic band. Their fluxes have flat priors from 0 to diffuseMax.
var (
	diffuseNames = []string{"iso", "crab", "gal"}
	diffuseMax   = []float64{100, 10, 2000}
)

const (
	crabL, crabB = 184.5575, -5.7843
	// A source is anywhere on the sphere, and the log of its flux is uniform.
	minFlux, maxFlux = 0.001, 10
	// The radius of the Crab's disc and of the point-spread function.
	reach = 1.0
)

// The point-spread function is a King profile, lowered to end at reach.
var (
	reach2  = math.Pow(reach*sphere.Degree, 2)
	psfCore = math.Pow(0.035*sphere.Degree, 2)
	psfEdge = king(reach2)
	psfNorm = math.Pi * (2*psfCore*(1-1/math.Sqrt(1+reach2/psfCore)) - psfEdge*reach2)
)

func king(chord2 float64) float64 {
	t := psfCore / (psfCore + chord2)
	return t * math.Sqrt(t)
}

// band is the shape of the Galaxy.
func band(l, b float64) float64 {
	l = math.Remainder(l, 360)
	return 1 / ((1 + b*b/(1.8*1.8)) * (1 + l*l/(48*48)))
}

// Process returns the model with k sources. Its parameters are iso and crab
// and, if there are sources, gal and then l, b and flux of each.
func (s *Sky) Process(k int) (*pointprocess.Target, error) {
	templates := s.templates
	if k == 0 {
		templates = templates[:2]
	}
	return pointprocess.New(pointprocess.Model{
		Templates: templates,
		Sources:   k, SourceDim: 3,
		Source: s.footprint, SourcePrior: sourcePrior,
	})
}

func (s *Sky) footprint(f *pointprocess.Footprint, p []float64) {
	l, b, flux := p[0], p[1], p[2]
	f.Expected = flux * s.exposure.at(l, b)
	f.Events, f.Rates = s.index.AppendNear(f.Events, f.Rates, sphere.At(l, b), reach)
	rates, height := f.Rates, f.Expected/psfNorm
	for j, chord2 := range rates {
		rates[j] = height * (king(chord2) - psfEdge)
	}
}

// sourcePrior is a log density per steradian and unit of flux.
func sourcePrior(p []float64) float64 {
	return -math.Log(4 * math.Pi * math.Log(maxFlux/minFlux) * p[2])
}

func drawSource(dst []float64, rng *rand.Rand) {
	dst[0], dst[1] = sphere.LonLat(sphere.Uniform(rng))
	dst[2] = minFlux * math.Pow(maxFlux/minFlux, rng.Float64())
}

func (s *Sky) diffuseTemplates() []pointprocess.Template {
	n := len(s.Photons)
	iso, crab, gal := make([]float64, n), make([]float64, n), make([]float64, n)
	for i, p := range s.Photons {
		l, b := sphere.LonLat(p)
		iso[i] = s.exposure.at(l, b)
		gal[i] = iso[i] * band(l, b)
	}
	for i := range s.index.Near(sphere.At(crabL, crabB), reach) {
		crab[i] = iso[i] / (math.Pi * sphere.Chord2Of(reach))
	}
	allIso, allCrab, allGal := s.exposure.expected()
	return []pointprocess.Template{{Rates: iso, Expected: allIso}, {Rates: crab, Expected: allCrab}, {Rates: gal, Expected: allGal}}
}

// expected returns the photons that a unit flux of each diffuse component gives.
func (e *exposure) expected() (iso, crab, gal float64) {
	const dl, db = 0.5, 0.1
	for b := -90 + db/2; b < 90; b += db {
		cell := math.Cos(b*sphere.Degree) * dl * db * sphere.Degree * sphere.Degree
		for l := dl / 2; l < 360; l += dl {
			photons := cell * e.at(l, b)
			iso, gal = iso+photons, gal+photons*band(l, b)
		}
	}
	return iso, e.at(crabL, crabB), gal
}

package sky

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ergodic/ergodic/mh/sphere"
)

// Simulate returns a sky with k sources drawn from the prior, and those sources.
// Its diffuse light is glow times that of the real sky, and its exposure is even.
func Simulate(k int, glow float64, seed uint64) (*Sky, []Source) {
	const photonsPerFlux = 296
	rng := rand.New(rand.NewPCG(seed, 0))
	e := new(exposure)
	for i := range e {
		for j := range e[i] {
			e[i][j] = photonsPerFlux
		}
	}
	var photons []r3.Vec
	// emit draws a Poisson number of photons, each by trying until one is kept.
	emit := func(expected float64, try func() (photon r3.Vec, keep float64)) {
		for n := (distuv.Poisson{Lambda: expected, Src: rng}).Rand(); n > 0; {
			if photon, keep := try(); rng.Float64() < keep {
				photons, n = append(photons, photon), n-1
			}
		}
	}
	iso, crab, gal := e.expected()
	emit(glow*8.4*iso, func() (r3.Vec, float64) { return sphere.Uniform(rng), 1 })
	emit(glow*crab, func() (r3.Vec, float64) {
		return sphere.Step(sphere.At(crabL, crabB), sphere.AngleOf(sphere.Chord2Of(reach)*rng.Float64()), rng), 1
	})
	if k > 0 {
		emit(glow*400*gal, func() (r3.Vec, float64) {
			photon := sphere.Uniform(rng)
			return photon, band(sphere.LonLat(photon))
		})
	}
	sources, p := make([]Source, k), make([]float64, 3)
	for n := range sources {
		drawSource(p, rng)
		sources[n] = Source{sphere.At(p[0], p[1]), p[2]}
		emit(p[2]*photonsPerFlux, func() (r3.Vec, float64) {
			chord2 := psfCore * (math.Pow(1-rng.Float64(), -2) - 1) // from the whole King profile
			return sphere.Step(sources[n].At, sphere.AngleOf(chord2), rng), 1 - psfEdge/king(chord2)
		})
	}
	return newSky(photons, e), sources
}

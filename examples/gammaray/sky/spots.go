package sky

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/ergodic/ergodic/fit/pointprocess"
	"github.com/ergodic/ergodic/mh/sphere"
)

// A spot is a cluster of photons, and a guess at the source behind it. A poor
// guess slows the chains, but cannot change the posterior.
type spot struct {
	at         r3.Vec
	photons    float64 // within coreRadius
	flux, gain float64 // the source's best flux, and what it adds to log L
}

// A source puts 70% of its photons within coreRadius.
const coreRadius = 0.1

// findSpots returns the clusters that the diffuse light and the brighter clusters
// do not explain, the most significant first.
func (s *Sky) findSpots() (spots []spot) {
	clusters, fromSpots := s.clusters(), make([]float64, len(s.Photons))
	var f pointprocess.Footprint
	for range 2 { // the first round takes the spots' photons for diffuse light
		intensity := diffuseLight(s.templates, fromSpots)
		clear(fromSpots)
		spots = spots[:0]
		for _, sp := range clusters {
			f.Events, f.Rates = f.Events[:0], f.Rates[:0]
			l, b := sphere.LonLat(sp.at)
			s.footprint(&f, []float64{l, b, 1})
			most := 1.45*sp.photons + 20 // or it would take a bright neighbour's photons too
			if sp.flux, sp.gain = bestFlux(&f, intensity, most); sp.gain > 1 {
				spots = append(spots, sp)
			}
			for j, i := range f.Events {
				if sp.gain > 20 {
					intensity[i] += sp.flux * f.Rates[j]
					fromSpots[i] += sp.flux * f.Rates[j]
				}
			}
		}
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(b.gain, a.gain) })
	return spots
}

// clusters returns the places with two or more photons, the most crowded first.
func (s *Sky) clusters() (clusters []spot) {
	covered := make([]bool, len(s.Photons))
	for i, photon := range s.Photons {
		if covered[i] {
			continue
		}
		for j := range s.index.Near(photon, coreRadius) {
			covered[j] = true
		}
		sp := spot{at: centre(photon, coreRadius, s.index, s.Photons)}
		for range s.index.Near(sp.at, coreRadius) {
			sp.photons++
		}
		if sp.photons > 1 {
			clusters = append(clusters, sp)
		}
	}
	slices.SortStableFunc(clusters, func(a, b spot) int { return cmp.Compare(b.photons, a.photons) })
	return clusters
}

// diffuseLight returns its intensity at each photon, after a rough fit that
// shares each photon among the templates and the other light, again and again.
func diffuseLight(templates []pointprocess.Template, other []float64) []float64 {
	light, fluxes := make([]float64, len(other)), slices.Repeat([]float64{1}, len(templates))
	for range 8 {
		clear(light)
		for j, t := range templates {
			floats.AddScaled(light, fluxes[j], t.Rates)
		}
		for j, t := range templates {
			photons := 1.0
			for i, rate := range t.Rates {
				photons += fluxes[j] * rate / (light[i] + other[i])
			}
			fluxes[j] = photons / t.Expected
		}
	}
	return light
}

// bestFlux fits a source, whose footprint is that of unit flux, in the same way.
func bestFlux(f *pointprocess.Footprint, intensity []float64, mostPhotons float64) (flux, gain float64) {
	flux = mostPhotons / f.Expected
	for range 4 {
		photons := 0.0
		for j, i := range f.Events {
			photons += flux * f.Rates[j] / (intensity[i] + flux*f.Rates[j])
		}
		flux = min(photons, mostPhotons) / f.Expected
	}
	for j, i := range f.Events {
		gain += math.Log(1 + flux*f.Rates[j]/intensity[i])
	}
	return flux, gain - flux*f.Expected
}

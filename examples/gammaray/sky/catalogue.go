package sky

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/mh/sphere"
)

// SiteRadius is how near to a site a source must be to count for it.
const SiteRadius = 0.3

var siteChord2 = sphere.Chord2Of(SiteRadius)

// Source is a point source.
type Source struct {
	At   r3.Vec
	Flux float64
}

// IsAt tells whether the source counts for a site.
func (s Source) IsAt(site r3.Vec) bool { return sphere.Chord2(s.At, site) < siteChord2 }

// Sampled holds the k sources of every draw, without their labels.
type Sampled struct {
	At    []r3.Vec // draw by draw, and chain by chain
	Flux  []float64
	k     int
	index *sphere.Index
}

// Sample gathers the sources from the draws of a posterior with k of them.
func Sample(d *diag.Draws, k int) *Sampled {
	s := &Sampled{At: make([]r3.Vec, d.Len()*k), Flux: make([]float64, d.Len()*k), k: k}
	for n := range k {
		column := func(j int) []float64 { return slices.Concat(d.Param(3 + 3*n + j)...) }
		l, b := column(0), column(1)
		for draw, flux := range column(2) {
			s.At[draw*k+n], s.Flux[draw*k+n] = sphere.At(l[draw], b[draw]), flux
		}
	}
	s.index = sphere.NewIndex(s.At)
	return s
}

// SiteFlux returns the summed flux of the sources at a site, draw by draw.
func (s *Sampled) SiteFlux(site r3.Vec) []float64 {
	flux := make([]float64, len(s.At)/s.k)
	for i := range s.index.Near(site, SiteRadius) {
		flux[i/s.k] += s.Flux[i]
	}
	return flux
}

// Site is an entry of a catalogue: means and standard deviations over the draws.
type Site struct {
	L, B, Flux                float64
	LError, BError, FluxError float64
	Presence                  float64 // the share of the draws that have a source here
}

// Catalogue returns the places where the sources gather with at least the given
// presence, the brightest first.
func (s *Sampled) Catalogue(presence float64) (sites []Site) {
	claimed := make([]bool, len(s.At))
	for first, at := range s.At {
		if claimed[first] {
			continue
		}
		at = centre(at, SiteRadius, s.index, s.At)
		var members []int
		for i := range s.index.Near(at, SiteRadius) {
			if !claimed[i] {
				members, claimed[i] = append(members, i), true
			}
		}
		if len(members) == 0 || float64(len(members)*s.k) < presence*float64(len(s.At)) {
			continue
		}
		if site := s.describe(at, members); site.Presence >= presence {
			sites = append(sites, site)
		}
	}
	slices.SortFunc(sites, func(a, b Site) int { return cmp.Compare(b.Flux, a.Flux) })
	return sites
}

// describe takes the sources that one draw has at the site as one, at their centre of flux.
func (s *Sampled) describe(at r3.Vec, members []int) (site Site) {
	flux, moments := make([]float64, len(s.At)/s.k), make([]r3.Vec, len(s.At)/s.k)
	for _, i := range members {
		flux[i/s.k] += s.Flux[i]
		moments[i/s.k] = r3.Add(moments[i/s.k], r3.Scale(s.Flux[i], s.At[i]))
	}
	var ls, bs []float64
	middle, _ := sphere.LonLat(at)
	for draw, moment := range moments {
		if flux[draw] > 0 {
			l, b := sphere.LonLat(moment)
			ls, bs = append(ls, middle+math.Remainder(l-middle, 360)), append(bs, b)
		}
	}
	site.L, site.LError = stat.MeanStdDev(ls, nil)
	site.B, site.BError = stat.MeanStdDev(bs, nil)
	site.Flux, site.FluxError = stat.MeanStdDev(flux, nil)
	site.L, site.Presence = math.Mod(site.L+360, 360), float64(len(ls))/float64(len(flux))
	return site
}

package sky

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/sphere"
)

// Posterior returns the posterior with k sources, and how to sample it.
func (s *Sky) Posterior(k int) (mh.Target, mh.Config, error) {
	process, err := s.Process(k)
	if err != nil {
		return nil, mh.Config{}, err
	}
	diffuse := diffuseNames[:process.Dim()-3*k]
	info := mh.Info{Names: slices.Clone(diffuse), Start: func(dst []float64, rng *rand.Rand) {
		for j := range diffuse {
			dst[j] = diffuseMax[j] * rng.Float64()
		}
		for p := range slices.Chunk(dst[len(diffuse):], 3) {
			drawSource(p, rng)
		}
	}}
	for j := range diffuse {
		info.Constraints = append(info.Constraints, mh.Bounded(j, 0, diffuseMax[j]))
	}
	if k == 0 {
		return mh.With(process, info), mh.Config{}, nil
	}

	spots := s.findSpots()
	move := mh.Metropolis{Proposal: sourceProposal(spots, k)}
	blocks := mh.Blocks{{Names: diffuse, Method: mh.Slice{}}}
	for n := 1; n <= k; n++ {
		l := 3 * n
		info.Names = append(info.Names, fmt.Sprintf("l[%d]", n), fmt.Sprintf("b[%d]", n), fmt.Sprintf("flux[%d]", n))
		info.Constraints = append(info.Constraints, mh.Direction(l), mh.Bounded(l+2, minFlux, maxFlux))
		blocks = append(blocks, mh.Block{Params: []int{l, l + 1, l + 2}, Method: move, Repeat: max(20, 100/k)})
	}
	cfg := mh.Config{Method: blocks}
	if k == 1 {
		return mh.With(process, info), cfg, nil
	}

	all := mh.Block{Method: mh.Metropolis{Proposal: mh.ProposalFunc(shareFlux)}, Repeat: min(k, 200)}
	for i := range 3 * k {
		all.Params = append(all.Params, 3+i)
	}
	cfg.Method = append(blocks, all)

	// Which source has which label differs from chain to chain. So convergence
	// is judged on log L and on the flux at the clearest spots, whoever gives it.
	sites := clearest(spots, min(k/2+1, 100))
	info.DerivedNames = []string{"logL"}
	for _, site := range sites {
		l, b := sphere.LonLat(site)
		info.DerivedNames = append(info.DerivedNames, fmt.Sprintf("G%06.2f%+06.2f", l, b))
	}
	info.Derive = func(dst, x []float64) {
		dst[0] = process.LogLikelihood(x)
		siteFluxes(dst[1:], sites, x)
	}
	cfg.Judge = slices.Concat(diffuse, info.DerivedNames)
	cfg.MinESS, cfg.MaxRHat = 400, 1.02
	cfg.MaxEvaluations = max(1e8, 1e6*k) // nearly all are cheap changes
	return mh.With(process, info), cfg, nil
}

// clearest returns the places of up to n separate spots that are beyond doubt.
func clearest(spots []spot, n int) (sites []r3.Vec) {
	for _, sp := range spots {
		if len(sites) == n || sp.gain < 25 {
			break
		}
		if !slices.ContainsFunc(sites, Source{At: sp.at}.IsAt) {
			sites = append(sites, sp.at)
		}
	}
	return sites
}

// siteFluxes writes the summed flux of the sources at each site.
func siteFluxes(dst []float64, sites []r3.Vec, x []float64) {
	clear(dst)
	for p := range slices.Chunk(x[3:], 3) {
		source := Source{sphere.At(p[0], p[1]), p[2]}
		for j, site := range sites {
			if source.IsAt(site) {
				dst[j] += source.Flux
			}
		}
	}
}

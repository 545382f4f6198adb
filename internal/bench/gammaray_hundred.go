package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/examples/gammaray/sky"
	"github.com/ergodic/ergodic/mh/sphere"
)

// A knownSky is a catalogue or a simulation's truth, which the sampler never sees.
type knownSky struct {
	sources []sky.Source
	columns [][]float64 // the further ones that were asked for
}

func (b *skyBench) known(file string, further ...string) (k knownSky, err error) {
	columns, err := chainio.ReadColumns(filepath.Join(b.data, file), append([]string{"l", "b", "flux"}, further...)...)
	if err != nil {
		return k, err
	}
	for i, flux := range columns[2] {
		k.sources = append(k.sources, sky.Source{At: sphere.At(columns[0][i], columns[1][i]), Flux: flux})
	}
	k.columns = columns[3:]
	return k, nil
}

func (k knownSky) has(site r3.Vec) bool {
	return slices.ContainsFunc(k.sources, func(s sky.Source) bool { return s.IsAt(site) })
}

// hundred samples 100 sources, and checks the time and each chain's mean log L.
func (b *skyBench) hundred(photons string, logL, margin float64) (*diag.Draws, error) {
	res, seconds, err := b.run(photons, 100, b.seed, nil)
	if err != nil {
		return nil, err
	}
	b.row("seconds", "< 25", seconds < 25, "%.1f for %d evaluations", seconds, res.Evaluations)
	var means []float64
	for _, chain := range res.Draws.Param(res.Draws.Index("logL")) {
		means = append(means, stat.Mean(chain, nil))
	}
	lo, hi := slices.Min(means), slices.Max(means)
	b.row("mean log L of every chain", fmt.Sprintf("%.0f +- %.0f", logL, margin), lo > logL-margin && hi < logL+margin, "%.1f to %.1f", lo, hi)
	return res.Draws, nil
}

// A referenceSite is what the reference run found at a catalogue source.
type referenceSite struct {
	Name string
	Mean float64 `json:"flux_mean"`
	SD   float64 `json:"flux_sd"`
}

// referenceSites returns them by their rows in the catalogue.
func (b *skyBench) referenceSites() (map[int]referenceSite, error) {
	var reference struct {
		Run struct{ Sites []referenceSite } `json:"model3_hundred_sources"`
	}
	text, err := os.ReadFile(filepath.Join(b.data, "reference.json"))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &reference); err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(b.data, "sources.csv"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	sites := map[int]referenceSite{}
	for _, site := range reference.Run.Sites {
		sites[slices.IndexFunc(rows, func(row []string) bool { return row[0] == site.Name })-1] = site
	}
	return sites, err
}

func (b *skyBench) real() error {
	catalogue, err := b.known("sources.csv", "ts", "extended")
	if err != nil {
		return err
	}
	reference, err := b.referenceSites()
	if err != nil {
		return err
	}
	d, err := b.hundred("photons.csv", 499298, 10)
	if err != nil {
		return err
	}
	sampled := sky.Sample(d, 100)
	strong, presence, miss, rhat := 0, 1.0, 0.0, 0.0
	for _, name := range []string{"logL", "iso", "crab", "gal"} {
		rhat = max(rhat, d.RHat(d.Index(name)))
	}
	for i, source := range catalogue.sources {
		if catalogue.columns[0][i] <= 100 || catalogue.columns[1][i] != 0 {
			continue
		}
		flux := sampled.SiteFlux(source.At)
		strong++
		presence = min(presence, slices.Min(presences(byChain(d, flux))))
		miss = max(miss, math.Abs(stat.Mean(flux, nil)-reference[i].Mean)/reference[i].SD)
		rhat = max(rhat, diag.RHat(byChain(d, flux)))
	}
	known := 1 - float64(len(slices.DeleteFunc(slices.Clone(sampled.At), catalogue.has)))/float64(len(sampled.At))
	b.row(fmt.Sprintf("least presence in a chain of the %d clear catalogue sources", strong), "> 0.9", presence > 0.9, "%.3f", presence)
	b.row("their mean site fluxes against the reference", "within 0.5 sd", miss < 0.5, "%.2f sd", miss)
	b.row("share of sampled sources at a catalogue source", ">= 0.97", known >= 0.97, "%.3f", known)
	b.row("R-hat of log L, the diffuse fluxes and those site fluxes", "< 1.05", rhat < 1.05, "%.3f", rhat)
	return nil
}

func (b *skyBench) simulated() error {
	truth, err := b.known("simulated_truth.csv", "photons")
	if err != nil {
		return err
	}
	d, err := b.hundred("simulated_photons.csv", 1042392, 15)
	if err != nil {
		return err
	}
	sampled := sky.Sample(d, 100)
	bright, covered, presence, phantom := 0, 0, 1.0, 0.0
	for i, source := range truth.sources {
		if truth.columns[0][i] < 10 {
			continue
		}
		flux := sampled.SiteFlux(source.At)
		bright++
		presence = min(presence, slices.Min(presences(byChain(d, flux))))
		if slices.Sort(flux); flux[len(flux)/20] <= source.Flux && source.Flux <= flux[len(flux)*19/20] {
			covered++
		}
	}
	for _, site := range sampled.Catalogue(0.05) {
		if !truth.has(sphere.At(site.L, site.B)) {
			phantom = max(phantom, site.Presence)
		}
	}
	b.row(fmt.Sprintf("least presence in a chain of the %d sources with 10 or more photons", bright), "> 0.9", presence > 0.9, "%.3f", presence)
	b.row("their 90% intervals that cover the true flux", ">= 50", covered >= 50, "%d", covered)
	b.row("highest presence of a site with no true source", "< 0.9", phantom < 0.9, "%.2f", phantom)
	return nil
}

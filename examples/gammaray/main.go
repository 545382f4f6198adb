// Gammaray finds the point sources in a sky of gamma-ray photons, with no
// catalogue to start from. It shows a guided proposal, an incremental target,
// and convergence judged on quantities that have no labels.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/examples/gammaray/sky"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/progress"
)

const usage = `usage: gammaray [-data DIR] [-sources K] [-out DIR]

The data folder holds two tables, with angles in Galactic degrees:
  photons.csv    the columns l and b, a row for each photon
  exposure.csv   the columns l, b and exposure (cm^2 s), a row for each node
                 l = 0, 2, ..., 358 and b = -90, -88, ..., 90
The model is made for the photons above 50 GeV of NASA's Fermi Large Area Telescope.
They are public: see the folder 2fhl of github.com/gammapy/gammapy-fermi-lat-data,
and docs/gammaray.md for the steps from there. Fluxes are in 1e-9 photons/cm^2/s.

`

// maxSources is well above the 7000 or so that the telescope has found at all energies.
const maxSources = 20_000

type options struct {
	data, photons, out string
	sources            int
	seed               uint64
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.data, "data", "", "the data `folder`; without it a sky with as many sources is simulated")
	flag.StringVar(&o.photons, "photons", "photons.csv", "the `file` of photons within that folder")
	flag.StringVar(&o.out, "out", "", "a `folder` for the marginals, the corner plot and the sky map")
	flag.IntVar(&o.sources, "sources", 10, "the number of free sources; 0 also leaves out the Galactic band")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the simulation and of the chains")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatalf("gammaray: unexpected argument %q; name a folder with -data", flag.Arg(0))
	}
	ctx, stop := progress.Interruptible(context.Background())
	err := run(ctx, os.Stdout, o)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (o options) sky() (*sky.Sky, error) {
	switch {
	case o.sources < 0 || o.sources > maxSources:
		return nil, fmt.Errorf("gammaray: -sources is %d; it must be from 0 to %d", o.sources, maxSources)
	case o.data != "":
		return sky.Load(filepath.Join(o.data, o.photons), filepath.Join(o.data, "exposure.csv"))
	case o.photons != "photons.csv":
		return nil, errors.New("gammaray: -photons names a file in the -data folder; give that too")
	}
	s, _ := sky.Simulate(o.sources, 1, o.seed)
	return s, nil
}

// run reports what was drawn, also by a run that was stopped or did not converge.
func run(ctx context.Context, w io.Writer, o options) error {
	s, err := o.sky()
	if err != nil {
		return err
	}
	target, cfg, err := s.Posterior(o.sources)
	if err != nil {
		return err
	}
	cfg.Seed, cfg.Progress = o.seed, progress.To(os.Stderr)
	res, err := mh.Sample(ctx, target, cfg)
	if res.Draws == nil {
		return err
	}
	fmt.Fprintf(w, "%d photons, %d sources, %d draws\n", len(s.Photons), o.sources, res.Draws.Len())
	if err != nil {
		fmt.Fprintln(w, "The run has not converged: these figures cannot be trusted.")
	} else {
		fmt.Fprintln(w, res.Verdict)
	}
	diffuse := res.Draws.Names()[:target.Dim()-3*o.sources]
	for i, name := range diffuse {
		sd := res.Draws.SD(i)
		fmt.Fprintf(w, "%-4s %s +- %s\n", name, diag.Format(res.Draws.Mean(i), sd), diag.Format(sd, sd))
	}
	var sites []sky.Site
	if o.sources > 0 {
		sites = sky.Sample(res.Draws, o.sources).Catalogue(0.5)
		printCatalogue(w, sites)
	}
	if o.out != "" {
		err = errors.Join(err, drawFigures(o.out, s, res.Draws, cfg.Judge, sites))
	}
	return err
}

func printCatalogue(w io.Writer, sites []sky.Site) {
	fmt.Fprintf(w, "\n%d sites have a source in at least half of the draws:\n", len(sites))
	fmt.Fprintf(w, "%8s %7s %8s %7s %8s %7s %9s\n", "l", "+-", "b", "+-", "flux", "+-", "presence")
	for _, s := range sites {
		fmt.Fprintf(w, "%8.3f %7.4f %8.3f %7.4f %8.4f %7.4f %9.2f\n", s.L, s.LError, s.B, s.BError, s.Flux, s.FluxError, s.Presence)
	}
}

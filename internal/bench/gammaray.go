package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/examples/gammaray/sky"
	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/sphere"
)

func init() {
	commands["gammaray"] = command{"the gamma-ray sky, from one source to 3400, against what is required of it", gammaray}
}

// A skyBench runs cases and keeps count of the requirements that they miss.
type skyBench struct {
	data         string
	seed         uint64
	seeds, steps int
	missed       int
}

func gammaray(args []string) error {
	b := &skyBench{}
	cases := map[string]func() error{
		"evidence": b.evidence, "one": b.oneSource, "default": b.byDefault,
		"real": b.real, "simulated": b.simulated, "scale": b.scale,
	}
	flags := flag.NewFlagSet("gammaray", flag.ContinueOnError)
	flags.StringVar(&b.data, "data", "../shared/data/fermi", "the `folder` of the Fermi data")
	flags.Uint64Var(&b.seed, "seed", 1, "the first seed")
	flags.IntVar(&b.seeds, "seeds", 10, "the number of seeds of the cases one and default")
	flags.IntVar(&b.steps, "steps", 15, "the draws of the case scale, which follow twice as many steps of warm-up")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() == 0 || slices.ContainsFunc(flags.Args(), func(name string) bool { return cases[name] == nil }) {
		return errors.New("after the flags, name some of the cases evidence, one, default, real, simulated and scale")
	}
	for _, name := range flags.Args() {
		fmt.Printf("\n| %s | required | measured | |\n| --- | --- | --- | --- |\n", name)
		if err := cases[name](); err != nil {
			return err
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("%d requirements were missed", b.missed)
	}
	return nil
}

func (b *skyBench) row(what, required string, met bool, format string, args ...any) {
	mark := ""
	if !met {
		mark = "MISSED"
		b.missed++
	}
	fmt.Printf("| %s | %s | %s | %s |\n", what, required, fmt.Sprintf(format, args...), mark)
}

func (b *skyBench) load(photons string) (*sky.Sky, error) {
	return sky.Load(filepath.Join(b.data, photons), filepath.Join(b.data, "exposure.csv"))
}

// run does what the example does, from reading the files on, and returns the seconds taken.
func (b *skyBench) run(photons string, k int, seed uint64, adjust func(*mh.Config)) (*mh.Result, float64, error) {
	start := time.Now()
	s, err := b.load(photons)
	if err != nil {
		return nil, 0, err
	}
	target, cfg, err := s.Posterior(k)
	if err != nil {
		return nil, 0, err
	}
	if cfg.Seed = seed; adjust != nil {
		adjust(&cfg)
	}
	res, err := mh.Sample(context.Background(), target, cfg)
	return res, time.Since(start).Seconds(), err
}

func (b *skyBench) evidence() error {
	s, err := b.load("photons.csv")
	if err != nil {
		return err
	}
	likelihood, err := s.Process(0)
	if err != nil {
		return err
	}
	target := mh.Posterior(mh.FlatPrior([]float64{0, 0}, []float64{100, 10}), likelihood)
	res, err := mh.Sample(context.Background(), target, mh.Config{Method: mh.Tempered{}, Seed: b.seed})
	if err != nil {
		return err
	}
	const exact = 453543.2209
	evidence, err := res.Evidence()
	b.row("log evidence without sources", fmt.Sprint(exact, " +- 0.1"), math.Abs(evidence.Log-exact) < 0.1, "%v", evidence)
	return err
}

// atMarkarian returns the number of chains whose one source stays at Markarian 421.
func atMarkarian(d *diag.Draws) (chains int) {
	for _, p := range presences(byChain(d, sky.Sample(d, 1).SiteFlux(sphere.At(179.832, 65.039)))) {
		if p == 1 {
			chains++
		}
	}
	return chains
}

func (b *skyBench) oneSource() error {
	found, times := 0, []float64{}
	for seed := range uint64(b.seeds) {
		res, seconds, err := b.run("photons.csv", 1, b.seed+seed, nil)
		if err != nil {
			return err
		}
		if times = append(times, seconds); atMarkarian(res.Draws) == res.Draws.NumChains() {
			found++
		}
	}
	b.row("seeds on which every chain is at Markarian 421", "all", found == b.seeds, "%d of %d", found, b.seeds)
	b.row("seconds a run", "< 5", slices.Max(times) < 5, "%.2f to %.2f", slices.Min(times), slices.Max(times))
	return nil
}

// byDefault shows what becomes of one source without the blocks and the guide.
func (b *skyBench) byDefault() error {
	for seed := b.seed; seed < b.seed+uint64(b.seeds); seed++ {
		res, seconds, err := b.run("photons.csv", 1, seed, func(cfg *mh.Config) { cfg.Method = nil })
		if err != nil && !errors.Is(err, mh.ErrNotConverged) {
			return err
		}
		chains := atMarkarian(res.Draws)
		b.row(fmt.Sprint("seed ", seed), "right, or an error", err != nil || chains == 4,
			"%d chains at Markarian 421, R-hat %.2f, converged: %v, %d evaluations, %.1f s", chains, res.Verdict.MaxRHat, err == nil, res.Evaluations, seconds)
	}
	return nil
}

// byChain cuts values that run through all draws into the chains.
func byChain(d *diag.Draws, values []float64) (chains [][]float64) {
	return slices.Collect(slices.Chunk(values, len(values)/d.NumChains()))
}

// presences returns the share of each chain's draws with some flux.
func presences(flux [][]float64) (shares []float64) {
	for _, chain := range flux {
		shares = append(shares, float64(len(slices.DeleteFunc(slices.Clone(chain), func(f float64) bool { return f == 0 })))/float64(len(chain)))
	}
	return shares
}

// A scaleRun is a run of fixed length on a simulated sky.
type scaleRun struct {
	photons            int
	truth              []sky.Source
	draws              *diag.Draws
	seconds, perUpdate float64
}

// runScaled keeps the diffuse light in proportion to the sources, and takes the
// first sky whose photons per source are within 5% of their expectation.
func (b *skyBench) runScaled(k, steps int) (r scaleRun, err error) {
	const photonsPerSource = 338
	var s *sky.Sky
	var truth []sky.Source
	for seed := b.seed; s == nil || math.Abs(float64(len(s.Photons))/float64(k)/photonsPerSource-1) > 0.05; seed++ {
		s, truth = sky.Simulate(k, float64(k)/3400, seed)
	}
	start, sampling := time.Now(), time.Time{}
	target, cfg, err := s.Posterior(k)
	if err != nil {
		return r, err
	}
	res, err := mh.Sample(context.Background(), target, mh.Config{
		Method: cfg.Method, Seed: b.seed, Warmup: 2 * steps, Draws: steps, SkipVerdict: true,
		Progress: func(p mh.Progress) {
			if p.Phase == mh.Sampling && sampling.IsZero() {
				sampling = time.Now()
			}
		},
	})
	if err != nil {
		return r, err
	}
	updates := res.Draws.Len() * k * cfg.Method.(mh.Blocks)[1].Repeat
	cores := min(runtime.GOMAXPROCS(0), res.Draws.NumChains())
	return scaleRun{len(s.Photons), truth, res.Draws, time.Since(start).Seconds(), 1e6 * time.Since(sampling).Seconds() * float64(cores) / float64(updates)}, nil
}

func (b *skyBench) scale() error {
	small, err := b.runScaled(100, 4*b.steps)
	if err != nil {
		return err
	}
	large, err := b.runScaled(3400, b.steps)
	if err != nil {
		return err
	}
	sampled, bright, found, covered := sky.Sample(large.draws, 3400), 0, 0, 0
	for _, source := range large.truth {
		if source.Flux < 0.1 { // 30 photons
			continue
		}
		flux, want := sampled.SiteFlux(source.At), 0.0
		for _, other := range large.truth {
			if other.IsAt(source.At) {
				want += other.Flux
			}
		}
		if bright++; slices.Min(presences(byChain(large.draws, flux))) > 0.9 {
			found++
		}
		if mean, sd := stat.MeanStdDev(flux, nil); math.Abs(mean-want) < 3*sd {
			covered++
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.row("photons of 3400 sources, and of 100", "", true, "%d, %d", large.photons, small.photons)
	b.row(fmt.Sprintf("seconds for %d steps of four chains", 3*b.steps), "", true, "%.0f", large.seconds)
	b.row("memory from the system, GB", "< 2", memory.Sys < 2e9, "%.2f", float64(memory.Sys)/1e9)
	b.row("microseconds of a core per source update, against 100 sources", "within 2x", large.perUpdate < 2*small.perUpdate,
		"%.2f against %.2f: %.2fx", large.perUpdate, small.perUpdate, large.perUpdate/small.perUpdate)
	b.row("sources of 30 or more photons, present in every chain", "99%", found >= bright*99/100, "%d of %d", found, bright)
	b.row("their site fluxes within 3 sd of the truth", "97%", covered >= bright*97/100, "%d of %d", covered, bright)
	return nil
}

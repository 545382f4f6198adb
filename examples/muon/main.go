// Muon measures the muon lifetime from decay times: an exponential signal on a
// flat background, N(t) = Nsig/tau * exp(-t/tau) + Nbg counts per bin.
//
// It prints the best fit and the posterior, each with and without a separate
// measurement of the background. Without -data it simulates the decays.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/mh"

	//lint:ignore SA1019 our users asked for this generator; any rand/v2 Source would do
	"golang.org/x/exp/rand"
)

const (
	bins, window = 30, 15.0 // the histogram runs from 0 to 15 microseconds
	// The background per bin, as measured apart from these data.
	background, backgroundError = 5, 0.5
)

func main() {
	log.SetFlags(0)
	data := flag.String("data", "", "a `file` of decay times in microseconds; without it they are simulated")
	seed := flag.Uint64("seed", 1, "the seed of the simulation and of the chains")
	out := flag.String("out", "", "a `folder` to write the figures to")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("muon: unexpected argument %q; name a file with -data", flag.Arg(0))
	}

	times, err := simulate(*seed), error(nil)
	if *data != "" {
		if times, err = chainio.ReadValues(*data); err != nil {
			log.Fatal(err)
		}
	}
	a, err := analyse(context.Background(), os.Stdout, times, *seed)
	if err == nil && *out != "" {
		err = a.drawFigures(os.Stdout, *out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// simulate returns the times of 850 decays with a lifetime of 2.197
// microseconds and of 150 random coincidences.
func simulate(seed uint64) []float64 {
	rng := rand.New(rand.NewSource(seed))
	var times []float64
	for range 850 {
		times = append(times, 2.197*rng.ExpFloat64())
	}
	for range 150 {
		times = append(times, window*rng.Float64())
	}
	return times
}

// newModel declares the parameters and the curve, for a histogram of so many events.
func newModel(events int) (m *fit.Model, decay *fit.Curve, nbg *fit.Param) {
	m = new(fit.Model)
	m.Param("tau").Range(0.1, 20)
	m.Param("Nsig").Range(0, 5*float64(events))
	nbg = m.Param("Nbg").Range(0, float64(events)/10)
	decay = m.Curve(func(t float64, p []float64) float64 {
		tau, nsig, nbg := p[0], p[1], p[2]
		return nsig/tau*math.Exp(-t/tau) + nbg
	})
	return m, decay, nbg
}

// An analysis holds the results without the background constraint.
type analysis struct {
	hist      fit.Histogram
	decay     *fit.Curve
	best      *fit.Result
	posterior *fit.Posterior
}

func analyse(ctx context.Context, w io.Writer, times []float64, seed uint64) (*analysis, error) {
	hist, err := fit.Fill(fit.Bins(bins, 0, window), times)
	if err != nil {
		return nil, err
	}
	inside := len(times) - hist.Under - hist.Over
	if inside == 0 {
		return nil, fmt.Errorf("muon: none of the %d times lies between 0 and %g; they must be in microseconds", len(times), window)
	}
	fmt.Fprintf(w, "%d of %d decay times lie in %d bins from 0 to %g microseconds.\n", inside, len(times), bins, window)

	m, decay, nbg := newModel(max(inside, 1000))
	m.Poisson(hist, decay, fit.PerBin)
	a := &analysis{hist: hist, decay: decay}
	if a.posterior, err = m.Sample(ctx, mh.Config{Seed: seed}); err != nil {
		return nil, err
	}
	fmt.Fprintf(w, "\nPosterior\n%v", a.posterior)
	if a.best, err = m.Fit(ctx, fit.Options{Profile: true}); err != nil {
		return nil, err
	}
	fmt.Fprintf(w, "\nMaximum likelihood\n%v", a.best)

	nbg.Constrain(background, backgroundError)
	constrained, err := m.Sample(ctx, mh.Config{Seed: seed})
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(w, "\nPosterior with the background constrained to %v +- %v\n%v", background, backgroundError, constrained)
	return a, chiSquareFit(ctx, w, hist, max(inside, 1000))
}

// chiSquareFit prints the classroom fit: errors of sqrt(n+1) on the counts, the
// background constraint, and Gauss-Newton errors on the parameters.
func chiSquareFit(ctx context.Context, w io.Writer, hist fit.Histogram, events int) error {
	points := fit.Points{X: hist.Centres(), Y: hist.Counts}
	for _, n := range hist.Counts {
		points.Sigma = append(points.Sigma, math.Sqrt(n+1))
	}
	m, decay, nbg := newModel(events)
	nbg.Constrain(background, backgroundError)
	m.ChiSquare(points, decay)
	best, err := m.Fit(ctx, fit.Options{Errors: fit.GaussNewton})
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "\nChi-square fit with the same constraint")
	for _, p := range best.Params {
		digits := p.Error / 10 // three of the error
		fmt.Fprintf(w, "%s %s +- %s\n", p.Name, diag.Format(p.Value, digits), diag.Format(p.Error, digits))
	}
	fmt.Fprintf(w, "chi-square %.2f for the data, %.2f with the constraint, for %d degrees of freedom, p = %.2g\n",
		best.DataSets[0].ChiSquare, best.ChiSquare, best.NDF, best.PValue)
	return nil
}

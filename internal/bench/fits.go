package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/fit/expr"
)

func init() {
	commands["fits"] = command{"time minimum, errors and profile intervals of a muon fit", fits}
}

// fits times the jobs of peers/fits/compare.py, from building the model to the
// last interval, and prints the median time and the result as JSON.
func fits(args []string) error {
	flags := flag.NewFlagSet("fits", flag.ExitOnError)
	path := flags.String("data", "../shared/data/fits/muon.json", "the reference `file` with the counts and the start")
	events := flags.Int("events", 0, "fit so many generated events, unbinned, in place of the 30 bins")
	repeats := flags.Int("repeats", 3, "the number of fits")
	workers := flags.Int("workers", 0, "the number of goroutines; 0 for all cores")
	form := flags.String("curve", "point", "how the curve is written: point or batch, for Go funcs, or expr")
	flags.Parse(args)
	var reference struct{ Counts, Start []float64 }
	text, err := os.ReadFile(*path)
	if err == nil {
		err = json.Unmarshal(text, &reference)
	}
	if err != nil {
		return err
	}
	times, start := evenDecays(*events), reference.Start
	perBin := 1.0 // The curve is in counts per bin, or for events per microsecond.
	if *events > 0 {
		perBin = 2
		start[1], start[2] = start[1]*float64(*events)/1000, start[2]*float64(*events)/1000
	}

	var best *fit.Result
	seconds := make([]float64, max(*repeats, 1))
	for i := range seconds {
		began := time.Now()
		var m fit.Model
		tau, nsig, nbg := m.Param("tau").Start(start[0]), m.Param("Nsig").Start(start[1]), m.Param("Nbg").Start(start[2])
		var decay *fit.Curve
		switch *form {
		case "point":
			decay = m.Curve(func(t float64, p []float64) float64 { return perBin * (p[1]/p[0]*math.Exp(-t/p[0]) + p[2]) })
		case "batch":
			decay = m.Batch(func(dst, times, p []float64) {
				peak, flat, rate := perBin*p[1]/p[0], perBin*p[2], 1/p[0]
				for i, t := range times {
					dst[i] = peak*math.Exp(-t*rate) + flat
				}
			})
		case "expr":
			decay = m.Formula(func(t expr.Expr) expr.Expr {
				return nsig.Div(tau).Mul(expr.Exp(t.Div(tau).Neg())).Add(nbg).Mul(perBin)
			})
		default:
			return fmt.Errorf("-curve %s is none of point, batch and expr", *form)
		}
		if *events > 0 {
			m.Extended(fit.Events{X: times, Lo: 0, Hi: 15}, decay)
		} else {
			m.Poisson(fit.Histogram{Edges: fit.Bins(30, 0, 15), Counts: reference.Counts}, decay, fit.PerBin)
		}
		if best, err = m.Fit(context.Background(), fit.Options{Profile: true, Workers: *workers}); err != nil {
			return err
		}
		seconds[i] = time.Since(began).Seconds()
	}
	slices.Sort(seconds)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": seconds[len(seconds)/2], "megabytes": memory.Sys >> 20, "result": best})
}

// evenDecays returns n times at evenly spaced quantiles of a signal with a
// lifetime of 2.2 and of a flat background, nine to one, from 0 to 15.
func evenDecays(n int) []float64 {
	times, signal := make([]float64, n), int(math.Round(0.9*float64(n)))
	for i := range times {
		if i < signal {
			times[i] = -2.2 * math.Log1p((float64(i)+0.5)/float64(signal)*math.Expm1(-15/2.2))
		} else {
			times[i] = 15 * (float64(i-signal) + 0.5) / float64(n-signal)
		}
	}
	return times
}

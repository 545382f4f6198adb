package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/diag/figure"
)

// skewedDraws returns chains whose parameters differ in scale, skew and autocorrelation.
func (in input) skewedDraws(chains, rows, params int) *diag.Draws {
	names, all := make([]string, params), make([]diag.Chain, chains)
	for i := range names {
		names[i] = fmt.Sprintf("theta[%d]", i+1)
		memory, skew, scale := 0.95*in.Float64(), 0.05+0.5*in.Float64(), math.Exp(3*in.NormFloat64())
		for k := range all {
			z := in.NormFloat64()
			all[k].Values = append(all[k].Values, in.fill(rows, func(int) float64 {
				z = memory*z + math.Sqrt(1-memory*memory)*in.NormFloat64()
				return scale * math.Exp(skew*z)
			}))
		}
	}
	return must(diag.New(diag.Named(names...), all...))
}

// A drawsShape says which side of a set of draws grows.
type drawsShape struct {
	unit         string
	small, usual int
	build        func(in input) *diag.Draws
}

func (s drawsShape) job(name string, work func(d *diag.Draws, folder string) error) job {
	return job{name, s.unit, s.small, s.usual, func(in input) call {
		d := s.build(in)
		return func(context.Context) error { return work(d, in.folder) }
	}}
}

func drawsJobs() []job {
	long := drawsShape{"draws", 400, 20_000, func(in input) *diag.Draws { return in.skewedDraws(4, in.n/4, 8) }}
	wide := drawsShape{"parameters", 2, 100, func(in input) *diag.Draws { return in.skewedDraws(4, 500, in.n) }}
	many := drawsShape{"chains", 2, 40, func(in input) *diag.Draws { return in.skewedDraws(in.n, 500, 8) }}
	panels := drawsShape{"parameters", 1, 2, wide.build}
	summary := func(d *diag.Draws, _ string) error {
		_ = d.Summary().String() + d.Verdict(diag.Thresholds{}).String()
		return nil
	}
	corner := func(d *diag.Draws, folder string) error {
		return errOf(figure.Corner(filepath.Join(folder, "corner.png"), d, figure.Options{}))
	}
	jobs := []job{
		long.job("diag: Summary, Verdict", summary),
		wide.job("diag: Summary, Verdict", summary),
		many.job("diag: Summary, Verdict", summary),
		long.job("diag: SuggestBurnIn", func(d *diag.Draws, _ string) error { d.SuggestBurnIn(); return nil }),
		long.job("diag: densities, HDI", func(d *diag.Draws, _ string) error {
			d.HDI(2, 0.95)
			return errors.Join(errOf(d.Density(0)), errOf(d.Density2D(0, 1)))
		}),
		long.job("diag: Reweight, Summary", func(d *diag.Draws, _ string) error {
			return summary(must(d.Reweight(func(x []float64) float64 { return math.Log(x[0]) })), "")
		}),
		wide.job("diag: Correlation (square)", func(d *diag.Draws, _ string) error { d.Correlation(); return nil }),
		{"diag: LOO", "points", 10, 500, func(in input) call {
			names := make([]string, in.n)
			for i := range names {
				names[i] = fmt.Sprint("y", i)
			}
			mean, y := in.fill(2000, func(int) float64 { return 0.1 * in.NormFloat64() }), in.fill(in.n, func(int) float64 { return in.NormFloat64() })
			var logLik diag.Chain
			for _, v := range y {
				logLik.Values = append(logLik.Values, in.fill(len(mean), func(k int) float64 { return -(v - mean[k]) * (v - mean[k]) / 2 }))
			}
			d := must(diag.New(diag.Named(names...), logLik))
			return func(context.Context) error { return errOf(diag.LOO(d)) }
		}},
		long.job("figure: Corner", corner),
		panels.job("figure: Corner (square)", corner),
		long.job("figure: Trace, PDF", func(d *diag.Draws, folder string) error {
			return errOf(figure.Trace(filepath.Join(folder, "trace.pdf"), d))
		}),
		{"figure: Fit", "points", 30, 2000, func(in input) call {
			x := in.fill(in.n, func(i int) float64 { return float64(i) })
			data := figure.Data{X: x, Y: in.fill(in.n, func(i int) float64 { return x[i] + 9*in.NormFloat64() }), Sigma: in.fill(in.n, func(int) float64 { return 9 })}
			return func(context.Context) error {
				return errOf(figure.Fit(filepath.Join(in.folder, "fit.png"), data, figure.Curve{X: x, Y: x}))
			}
		}},
		{"chainio: ReadColumns", "rows", 100, 50_000, func(in input) call {
			path, text := filepath.Join(in.folder, "data.csv"), []byte("run;energy;time\n")
			for i := range in.n {
				text = fmt.Appendf(text, "run %d;%.5g;%.3f\n", i/100, in.ExpFloat64(), 100*in.Float64())
			}
			must(0, os.WriteFile(path, text, 0o666))
			return func(context.Context) error { return errOf(chainio.ReadColumns(path, "energy", "time")) }
		}},
	}
	for _, name := range []string{"text", "x.csv", "x.npy", "x.nc"} {
		for _, shape := range []drawsShape{long, wide} {
			jobs = append(jobs, shape.job("chainio: write "+name, func(d *diag.Draws, folder string) error {
				return chainio.Replace(filepath.Join(folder, name), d)
			}))
			if name == "x.nc" { // which is not read
				continue
			}
			jobs = append(jobs, job{"chainio: read " + name, shape.unit, shape.small, shape.usual, func(in input) call {
				path := filepath.Join(in.folder, name)
				must(0, chainio.Replace(path, shape.build(in)))
				return func(context.Context) error { return errOf(chainio.Read(path)) }
			}})
		}
	}
	return jobs
}

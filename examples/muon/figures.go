package main

import (
	"fmt"
	"io"
	"path/filepath"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/figure"
)

// drawFigures writes the fit, the posterior and the checks of the chains.
func (a *analysis) drawFigures(w io.Writer, dir string) error {
	if err := a.drawFit(filepath.Join(dir, "fit.png")); err != nil {
		return err
	}
	draws, err := a.posterior.Draws.WithLabels(map[string]string{"tau": `\tau\ [\text{µs}]`, "Nsig": `N_{\rm sig}`, "Nbg": `N_{\rm bg}`})
	if err != nil {
		return err
	}
	if _, err := figure.Corner(filepath.Join(dir, "corner.png"), draws, figure.Options{}); err != nil {
		return err
	}
	if _, err := figure.Marginals(filepath.Join(dir, "marginals.png"), draws, figure.Options{}); err != nil {
		return err
	}
	for name, draw := range map[string]func(string, *diag.Draws, ...string) (*figure.Figure, error){
		"trace.png": figure.Trace, "autocorrelation.png": figure.Autocorrelation, "ranks.png": figure.Ranks,
	} {
		if _, err := draw(filepath.Join(dir, name), draws); err != nil {
			return err
		}
	}
	fmt.Fprintln(w, "\nThe figures are in", dir)
	return nil
}

func (a *analysis) drawFit(path string) error {
	t := floats.Span(make([]float64, 200), 0, window)
	band, err := a.posterior.Band(a.decay, 0.95, t)
	if err != nil {
		return err
	}
	data := figure.Data{
		Edges: a.hist.Edges, Y: a.hist.Counts, Pulls: a.best.Pulls()[0],
		XLabel: "decay time [µs]", YLabel: fmt.Sprintf("events per %g µs", window/bins), LogY: true,
	}
	_, err = figure.Fit(path, data, figure.Curve{Name: "posterior median", X: t, Y: band.Mid, Lo: band.Lo, Hi: band.Hi, Band: "95% credible band"})
	return err
}

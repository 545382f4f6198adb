// Chains judges and summarises chain files of this library, CosmoMC, GetDist,
// Cobaya, MontePython, Stan, R posterior or NumPy, and draws their corner plot.
// The run may still be in progress.
//
//	go run ./examples/chains -params omegam,sigma8,H0 chains/planck
//
// It exits with 0 if the chains have converged, 3 if not, and 1 on an error.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/diag/figure"
)

// maxShown is the most parameters that are drawn unless -params names them.
const maxShown = 8

var errNotConverged = errors.New("not converged")

type settings struct {
	params, out, format, convert string
	burnIn                       float64
	importance                   bool
}

func main() {
	var s settings
	flag.StringVar(&s.params, "params", "", "the parameters to show, separated by commas (default: all in the table, the first 8 in the figures)")
	flag.Float64Var(&s.burnIn, "burn", -1, "the fraction of each chain to drop; -1 finds it from the chains")
	flag.BoolVar(&s.importance, "importance", false, "whole-number weights are importance weights, not repeat counts")
	flag.StringVar(&s.out, "out", ".", "the folder for the figures; empty for none")
	flag.StringVar(&s.format, "format", "png", "the figures' format: png, svg or pdf")
	flag.StringVar(&s.convert, "convert", "", "also write the kept draws to this .csv, .nc or .npy file, or root name")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: chains [flags] FILE-OR-ROOT...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		flag.Usage()
		os.Exit(2)
	}
	switch err := run(os.Stdout, s, flag.Args()); {
	case errors.Is(err, errNotConverged):
		os.Exit(3)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(w io.Writer, s settings, paths []string) error {
	var opt chainio.Options
	if s.importance {
		opt.Weights = chainio.Importance
	}
	loaded, err := chainio.Load(opt, paths...)
	if err != nil {
		return err
	}
	printNotes(w, loaded.Notes)
	draws := loaded.Draws
	fmt.Fprintf(w, "chains: %d, draws: %d, parameters: %d\n", draws.NumChains(), draws.Len(), draws.NumParams())

	if s.burnIn == -1 {
		s.burnIn = draws.SuggestBurnIn()
	}
	if s.burnIn != 0 {
		if draws, err = draws.DropFraction(s.burnIn); err != nil {
			return err
		}
		fmt.Fprintf(w, "burn-in: dropped the first %.3g%% of each chain (-burn changes that)\n", 100*s.burnIn)
	}
	names, shown := splitNames(s.params), draws
	if names != nil {
		if shown, err = draws.Select(names...); err != nil {
			return err
		}
	}

	// The verdict is on all parameters, since one that has not mixed taints the rest.
	verdict := draws.Verdict(diag.Thresholds{})
	fmt.Fprintf(w, "\n%v\n%v\n", shown.Summary(), verdict)
	if r, err := draws.RMinus1(); err == nil {
		fmt.Fprintf(w, "R-1 = %.3g\n", r)
	}
	if s.convert != "" {
		if err := chainio.Write(s.convert, shown); err != nil {
			return err
		}
		fmt.Fprintln(w, "wrote", s.convert)
	}
	if s.out != "" {
		if names == nil {
			names = firstVarying(draws, verdict.Constant)
		}
		if err := drawFigures(w, s, draws, names); err != nil {
			return err
		}
	}
	if !verdict.OK() {
		return errNotConverged
	}
	return nil
}

func drawFigures(w io.Writer, s settings, draws *diag.Draws, names []string) error {
	cornerPath, tracePath := filepath.Join(s.out, "corner."+s.format), filepath.Join(s.out, "trace."+s.format)
	corner, err := figure.Corner(cornerPath, draws, figure.Options{Params: names})
	if err != nil {
		return err
	}
	printNotes(w, corner.Notes)
	if _, err := figure.Trace(tracePath, draws, names...); err != nil {
		return err
	}
	fmt.Fprintln(w, "wrote", cornerPath, "and", tracePath)
	return nil
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "note:", note)
	}
}

// splitNames splits at the commas that are outside brackets, as m[1,2] is one name.
func splitNames(list string) (names []string) {
	for part := range strings.SplitSeq(list, ",") {
		part = strings.TrimSpace(part)
		if last := len(names) - 1; last >= 0 && strings.Count(names[last], "[") > strings.Count(names[last], "]") {
			names[last] += "," + part
		} else if part != "" {
			names = append(names, part)
		}
	}
	return names
}

func firstVarying(draws *diag.Draws, constant []string) (names []string) {
	for _, p := range draws.Params() {
		if !p.Derived && !slices.Contains(constant, p.Name) && len(names) < maxShown {
			names = append(names, p.Name)
		}
	}
	if names == nil {
		return draws.Names()[:min(maxShown, draws.NumParams())]
	}
	return names
}

package fit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/text"
)

// String returns a table of the estimates, with three digits of each error, and
// a few lines about the fit.
func (r *Result) String() string {
	columns := 3
	if slices.ContainsFunc(r.Params, func(p Estimate) bool { return p.Interval != nil }) {
		columns++
	}
	grid, remarks := [][]string{[]string{"", "value", "error", "profile"}[:columns]}, []string{""}
	for _, p := range r.Params {
		grid, remarks = append(grid, p.cells()[:columns]), append(remarks, p.remark())
	}
	var b strings.Builder
	for i, line := range text.Align(grid, "  ") {
		fmt.Fprintln(&b, strings.TrimRight(line+"  "+remarks[i], " "))
	}
	fmt.Fprintln(&b, r.summary())
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "note:", note)
	}
	return b.String()
}

// String returns the estimate as a [Result] prints it, on one line.
func (p Estimate) String() string {
	cells := p.cells()
	s := p.Name + " = " + cells[1]
	if cells[2] != "" {
		s += " ± " + cells[2]
	}
	for _, more := range []string{cells[3], p.remark()} {
		if more != "" {
			s += " (" + more + ")"
		}
	}
	return s
}

// cells returns the name, value, error and profile interval as text.
func (p Estimate) cells() []string {
	scale := p.Error
	if p.Interval != nil && !(scale > 0) {
		scale = p.Interval.Hi - p.Interval.Lo
	}
	digits := func(x float64) string { return diag.Format(x, scale/10) }
	cells := []string{p.Name, digits(p.Value), "", ""}
	if p.Error > 0 {
		cells[2] = digits(p.Error)
	}
	if p.Interval != nil {
		cells[3] = "-" + digits(p.Value-p.Interval.Lo) + " +" + strings.TrimPrefix(digits(p.Interval.Hi-p.Value), "+")
	}
	return cells
}

func (p Estimate) remark() string {
	var remarks []string
	switch {
	case p.Fixed:
		return "fixed"
	case p.Derived:
		return "derived"
	case p.AtBound:
		remarks = append(remarks, "on a bound")
	}
	if p.Interval != nil && p.Interval.LoOpen {
		remarks = append(remarks, "no lower limit")
	}
	if p.Interval != nil && p.Interval.HiOpen {
		remarks = append(remarks, "no upper limit")
	}
	return strings.Join(remarks, ", ")
}

// summary returns a line on how well the model fits and how errors were found.
func (r *Result) summary() string {
	if !r.Converged {
		return fmt.Sprintf("NOT CONVERGED: cost %.6g where the search ended", r.Cost)
	}
	name := "chi-square"
	for _, d := range r.goal.sets {
		if !d.isGaussian() {
			name = "deviance"
		}
	}
	line := fmt.Sprintf("-2 ln L %.2f", -2*r.LogLikelihood)
	switch {
	case !math.IsNaN(r.ChiSquare):
		line = fmt.Sprintf("%s %.2f for %d degrees of freedom", name, r.ChiSquare, r.NDF)
		if !math.IsNaN(r.PValue) {
			line += fmt.Sprintf(", p = %.2g", r.PValue)
		}
	case len(r.DataSets) == 1 && !math.IsNaN(r.DataSets[0].Sigma):
		line = fmt.Sprintf("residual scatter %.3g with %d degrees of freedom", r.DataSets[0].Sigma, r.NDF)
	}
	if r.options.Posterior {
		line = "maximum of the posterior; " + line
	}
	return fmt.Sprintf("%s; %s errors", line, r.Errors)
}

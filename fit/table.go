package fit

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/ergodic/ergodic/diag"
)

// String returns a table of the estimates, with three digits of each error, and
// a few lines about the fit.
func (r *Result) String() string {
	var cells strings.Builder
	w := tabwriter.NewWriter(&cells, 0, 0, 2, ' ', tabwriter.AlignRight)
	width, header := 0, "value\terror\t"
	for _, p := range r.Params {
		width = max(width, len([]rune(p.Name)))
		if p.Interval != nil {
			header = "value\terror\tprofile\t"
		}
	}
	fmt.Fprintln(w, header)
	for _, p := range r.Params {
		fmt.Fprintln(w, p.row(strings.Contains(header, "profile")))
	}
	w.Flush()

	var b strings.Builder
	for i, line := range strings.Split(cells.String(), "\n")[:len(r.Params)+1] {
		name := ""
		if i > 0 {
			name = r.Params[i-1].Name
		}
		fmt.Fprintln(&b, strings.TrimRight(fmt.Sprintf("%-*s%s", width, name, line), " "))
	}
	fmt.Fprintln(&b, r.summary())
	for _, note := range r.Notes {
		fmt.Fprintln(&b, "note:", note)
	}
	return b.String()
}

// row returns the estimate's cells, each followed by a tab, and any remark.
func (p Estimate) row(withInterval bool) string {
	scale := p.Error
	if p.Interval != nil && !(scale > 0) {
		scale = p.Interval.Hi - p.Interval.Lo
	}
	digits := func(x float64) string { return diag.Format(x, scale/10) }
	row := digits(p.Value) + "\t"
	if p.Error > 0 {
		row += digits(p.Error)
	}
	row += "\t"
	var remarks []string
	if p.Interval != nil {
		row += "-" + digits(p.Value-p.Interval.Lo) + " +" + strings.TrimPrefix(digits(p.Interval.Hi-p.Value), "+")
		if p.Interval.LoOpen {
			remarks = append(remarks, "no lower limit")
		}
		if p.Interval.HiOpen {
			remarks = append(remarks, "no upper limit")
		}
	}
	if withInterval {
		row += "\t"
	}
	switch {
	case p.Fixed:
		remarks = []string{"fixed"}
	case p.Derived:
		remarks = []string{"derived"}
	case p.AtBound:
		remarks = append([]string{"on a bound"}, remarks...)
	}
	return row + "  " + strings.Join(remarks, ", ")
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
		if r.NDF > 0 {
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

// A number marshals as null where JSON has no spelling for it.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if notFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// MarshalJSON writes the exported fields under their own names, and adds AIC,
// BIC and Covariance. NaN and infinities become null.
func (r Result) MarshalJSON() ([]byte, error) {
	type plain Result
	cov, rows := r.Covariance(), make([][]number, len(r.Params))
	for i := range rows {
		for j := range rows {
			rows[i] = append(rows[i], number(cov.At(i, j)))
		}
	}
	return json.Marshal(struct {
		plain
		Cost, LogLikelihood, ChiSquare, PValue, AIC, BIC number
		Covariance                                       [][]number
	}{plain(r), number(r.Cost), number(r.LogLikelihood), number(r.ChiSquare), number(r.PValue), number(r.AIC()), number(r.BIC()), rows})
}

// MarshalJSON writes NaN as null.
func (p Estimate) MarshalJSON() ([]byte, error) {
	type plain Estimate
	return json.Marshal(struct {
		plain
		Value, Error number
	}{plain(p), number(p.Value), number(p.Error)})
}

// MarshalJSON writes an infinite end as null.
func (v Interval) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Lo, Hi         number
		LoOpen, HiOpen bool
	}{number(v.Lo), number(v.Hi), v.LoOpen, v.HiOpen})
}

// MarshalJSON writes NaN as null.
func (d DataSet) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Points           int
		ChiSquare, Sigma number
	}{d.Points, number(d.ChiSquare), number(d.Sigma)})
}

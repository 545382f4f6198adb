package diag

import "math"

// Summary is a table with a row for each parameter. It prints as text, and
// encoding/json writes it with every digit.
type Summary []Row

// Row summarises one parameter.
type Row struct {
	Name, Label     string
	Mean, SD        float64
	Q5, Median, Q95 float64 // the 5%, 50% and 95% quantiles
	MCSE, SDMCSE    float64 // the Monte Carlo standard errors of Mean and SD

	RHat, BulkESS, TailESS float64
}

// Summary returns the usual statistics of every parameter. It is much faster
// than asking for them one by one.
func (d *Draws) Summary() Summary {
	s := make(Summary, len(d.params))
	d.eachParam(func(a *analysis, i int) { s[i] = a.row(i) })
	return s
}

func (a *analysis) row(i int) Row {
	nan := math.NaN()
	r := Row{a.d.params[i].Name, a.d.params[i].Label, nan, nan, nan, nan, nan, nan, nan, nan, nan, nan}
	r.Mean, r.SD = a.meanSD(i)
	if !a.load(i) {
		return r
	}
	r.Q5, r.Median, r.Q95 = a.quantile(0.05), a.quantile(0.5), a.quantile(0.95)
	m := a.mixing()
	r.RHat, r.BulkESS, r.TailESS = m.rhat, m.bulk, m.tail
	r.MCSE, _ = a.meanError()
	r.SDMCSE = a.sdError()
	return r
}

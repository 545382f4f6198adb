package fit

import (
	"encoding/json"

	"github.com/ergodic/ergodic/internal/text"
)

// MarshalJSON writes the exported fields under their own names, and adds AIC,
// BIC and Covariance. NaN and infinities become null.
func (r Result) MarshalJSON() ([]byte, error) {
	type plain Result
	cov, rows := r.Covariance(), make([][]text.Number, len(r.Params))
	for i := range rows {
		for j := range rows {
			rows[i] = append(rows[i], text.Number(cov.At(i, j)))
		}
	}
	return json.Marshal(struct {
		plain
		Cost, LogLikelihood, ChiSquare, PValue, AIC, BIC text.Number
		Covariance                                       [][]text.Number
	}{plain(r), text.Number(r.Cost), text.Number(r.LogLikelihood), text.Number(r.ChiSquare), text.Number(r.PValue), text.Number(r.AIC()), text.Number(r.BIC()), rows})
}

// MarshalJSON writes NaN as null.
func (p Estimate) MarshalJSON() ([]byte, error) {
	type plain Estimate
	return json.Marshal(struct {
		plain
		Value, Error text.Number
	}{plain(p), text.Number(p.Value), text.Number(p.Error)})
}

// MarshalJSON writes NaN as null.
func (d DataSet) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Points           int
		ChiSquare, Sigma text.Number
	}{d.Points, text.Number(d.ChiSquare), text.Number(d.Sigma)})
}

package diag

import (
	"encoding/json"
	"math"
)

// MarshalJSON writes the row with the column names of R's posterior package.
// JSON has no NaN or infinity, so these become null.
func (r Row) MarshalJSON() ([]byte, error) { return json.Marshal(r.toJSON()) }

// UnmarshalJSON reads what MarshalJSON wrote, with null as NaN.
func (r *Row) UnmarshalJSON(data []byte) error {
	var j jsonRow
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	r.Name, r.Label = j.Name, j.Label
	for from, to := range j.fieldsOf(r) {
		if *to = math.NaN(); *from != nil {
			*to = **from
		}
	}
	return nil
}

type jsonRow struct {
	Name    string   `json:"variable"`
	Label   string   `json:"label,omitempty"`
	Mean    *float64 `json:"mean"`
	SD      *float64 `json:"sd"`
	Q5      *float64 `json:"q5"`
	Median  *float64 `json:"median"`
	Q95     *float64 `json:"q95"`
	MCSE    *float64 `json:"mcse_mean"`
	SDMCSE  *float64 `json:"mcse_sd"`
	RHat    *float64 `json:"rhat"`
	BulkESS *float64 `json:"ess_bulk"`
	TailESS *float64 `json:"ess_tail"`
}

// fieldsOf pairs each number of j with that of r.
func (j *jsonRow) fieldsOf(r *Row) map[**float64]*float64 {
	return map[**float64]*float64{
		&j.Mean: &r.Mean, &j.SD: &r.SD, &j.Q5: &r.Q5, &j.Median: &r.Median, &j.Q95: &r.Q95,
		&j.MCSE: &r.MCSE, &j.SDMCSE: &r.SDMCSE, &j.RHat: &r.RHat, &j.BulkESS: &r.BulkESS, &j.TailESS: &r.TailESS,
	}
}

func (r Row) toJSON() *jsonRow {
	j := &jsonRow{Name: r.Name, Label: r.Label}
	for to, from := range j.fieldsOf(&r) {
		if isFinite(*from) {
			*to = from
		}
	}
	return j
}

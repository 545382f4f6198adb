package diag_test

import (
	"math"
	"testing"

	"github.com/ergodic/ergodic/diag"
)

type peerValues struct {
	Mean, SD, RHat number
	Quantile       []number
	Split          number   `json:"rhat_basic_split"`
	Unsplit        number   `json:"rhat_basic_unsplit"`
	Nested         number   `json:"rhat_nested"`
	Bulk           number   `json:"ess_bulk"`
	Tail           number   `json:"ess_tail"`
	MeanESS        number   `json:"ess_mean"`
	QuantileESS    []number `json:"ess_quantile"`
	MCSE           number   `json:"mcse_mean"`
	SDMCSE         number   `json:"mcse_sd"`
	QuantileMCSE   []number `json:"mcse_quantile"`
	HDI            [][2]number
}

type referenceCase struct {
	File             string
	Draws            int
	Superchains      []int `json:"superchain_ids"`
	Posterior, ArviZ peerValues
	Rescaled         peerValues `json:"posterior_after_multiplying_by_2_to_66"`
	Shifted          peerValues `json:"posterior_after_subtracting_1e9"`
	Emcee            struct {
		Time number `json:"integrated_time"`
	}
}

type reference struct {
	Probs    []float64 `json:"quantile_probs"`
	HDIProbs []float64 `json:"hdi_probs"`
	Cases    map[string]referenceCase
}

// wanted returns posterior's values, except where testdata/README.md says that
// they are not worth copying, with the unit and origin of those that have one.
func (c referenceCase) wanted(name string) (want peerValues, unit, origin float64) {
	want, unit = c.Posterior, 1
	nan := number(math.NaN())
	switch name {
	case "tiny":
		want, unit = c.Rescaled, 0x1p-66
	case "offset":
		want, origin = c.Shifted, 1e9
	case "binary", "has_inf":
		want.Tail, want.QuantileESS, want.QuantileMCSE = c.ArviZ.Tail, c.ArviZ.QuantileESS[:1], c.ArviZ.QuantileMCSE[:1]
	case "all_stuck":
		want.Tail, want.QuantileESS, want.QuantileMCSE = c.ArviZ.Tail, want.QuantileESS[:2], want.QuantileMCSE[:2]
	}
	if c.Draws < 12 {
		want.Bulk, want.Tail, want.MeanESS, want.MCSE, want.SDMCSE = nan, nan, nan, nan, nan
		want.QuantileESS, want.QuantileMCSE = []number{nan}, []number{nan}
	}
	return want, unit, origin
}

func TestMatchesPosterior(t *testing.T) {
	var ref reference
	readJSON(t, "testdata/expected.json", &ref)
	if len(ref.Cases) < 23 {
		t.Fatalf("only %d cases", len(ref.Cases))
	}
	for name, c := range ref.Cases {
		t.Run(name, func(t *testing.T) {
			chains := readColumns(c.File)
			d := drawsOf(chains...)
			want, unit, origin := c.wanted(name)
			check := func(what string, want number, got ...float64) {
				t.Helper()
				for _, g := range got {
					near(t, what, g, float64(want), 1e-9*math.Abs(float64(want)))
				}
			}
			located := func(want number) number { return want*number(unit) + number(origin) }
			row := d.Summary()[0]
			check("mean", located(want.Mean), d.Mean(0), row.Mean)
			check("sd", want.SD, d.SD(0)/unit, row.SD/unit)
			check("R-hat", want.RHat, d.RHat(0), row.RHat, diag.RHat(chains))
			check("bulk ESS", want.Bulk, d.BulkESS(0), row.BulkESS, diag.BulkESS(chains))
			check("tail ESS", want.Tail, d.TailESS(0), row.TailESS, diag.TailESS(chains))
			check("mean ESS", want.MeanESS, d.MeanESS(0))
			check("MCSE", want.MCSE, d.MCSE(0)/unit, row.MCSE/unit)
			check("MCSE of sd", want.SDMCSE, d.SDMCSE(0)/unit, row.SDMCSE/unit)
			for j, q := range want.Quantile {
				check("quantile", located(q), d.Quantile(0, ref.Probs[j]), []float64{row.Q5, row.Median, row.Q95}[j])
			}
			for j := range want.QuantileESS {
				check("quantile ESS", want.QuantileESS[j], d.QuantileESS(0, ref.Probs[j]))
				check("quantile MCSE", want.QuantileMCSE[j], d.QuantileMCSE(0, ref.Probs[j])/unit)
			}
		})
	}
}

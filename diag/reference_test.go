package diag_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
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

func TestClassicStatisticsMatchPeers(t *testing.T) {
	var ref reference
	readJSON(t, "testdata/expected.json", &ref)
	for name, c := range ref.Cases {
		t.Run(name, func(t *testing.T) {
			d := drawsOf(readColumns(c.File)...)
			want, _, _ := c.wanted(name)
			check := func(what string, got float64, want number) {
				t.Helper()
				near(t, what, got, float64(want), 1e-9*math.Abs(float64(want)))
			}
			check("Gelman-Rubin", d.GelmanRubin(0), want.Unsplit)
			check("split R-hat", d.SplitRHat(0), want.Split)
			if c.Superchains != nil {
				check("nested R-hat", must(d.NestedRHat(0, c.Superchains)), want.Nested)
			}
			for j, hdi := range c.ArviZ.HDI {
				if v := d.HDI(0, ref.HDIProbs[j]); name != "has_nan" {
					check("HDI Lo", v.Lo, hdi[0])
					check("HDI Hi", v.Hi, hdi[1])
				}
			}
			switch tau, _ := d.AutocorrTime(0); {
			case name == "ar1_neg": // emcee's is negative, and the truth is 0.18
				near(t, "autocorrelation time", tau, 0.18, 0.15)
			case name == "offset":
				near(t, "autocorrelation time", tau, float64(c.Emcee.Time), 1e-3*tau)
			case c.Draws >= 100:
				check("autocorrelation time", tau, c.Emcee.Time)
			}
		})
	}
}

func TestMatchesLoo(t *testing.T) {
	type result struct {
		Estimates map[string]struct{ Estimate, SE float64 }
		Pointwise map[string][]float64
	}
	var ref struct {
		LogLik struct {
			LOO  result `json:"loo_r_eff_chains"`
			WAIC result
		}
	}
	readJSON(t, "testdata/expected.json", &ref)
	points := readColumns("loglik.csv")
	d := must(diag.New(diag.Named(generate(len(points), func(i int) string { return fmt.Sprintf("y[%d]", i+1) })...),
		generate(4, func(k int) diag.Chain {
			return diag.Chain{Values: generate(len(points), func(i int) []float64 { return points[i][250*k:][:250] })}
		})...))

	loo, err := diag.LOO(d)
	if !errors.Is(err, diag.ErrUnreliable) || !strings.Contains(err.Error(), "for y[12];") {
		t.Errorf("the outlier gave %v", err)
	}
	for i, k := range ref.LogLik.LOO.Pointwise["influence_pareto_k"] {
		near(t, "Pareto k", loo.ParetoK[i], k, 1e-9)
	}
	waic := must(diag.WAIC(d))
	for name, got := range map[string]*diag.Predictive{"loo": loo, "waic": waic} {
		want := map[string]result{"loo": ref.LogLik.LOO, "waic": ref.LogLik.WAIC}[name]
		near(t, name, got.ELPD, want.Estimates["elpd_"+name].Estimate, 1e-9)
		near(t, name+" SE", got.Error, want.Estimates["elpd_"+name].SE, 1e-9)
		near(t, name+" parameters", got.EffectiveParams, want.Estimates["p_"+name].Estimate, 1e-9)
		for i := range points {
			near(t, name+" of a point", got.Pointwise[i], want.Pointwise["elpd_"+name][i], 1e-9)
		}
	}
	if difference, se, err := loo.Compare(waic); err != nil || math.Abs(difference-(loo.ELPD-waic.ELPD)) > 1e-12 || !(se > 0 && se < loo.Error/100) {
		t.Errorf("Compare = %g, %g, %v", difference, se, err)
	}
}

package diag_test

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/internal/proptest"
)

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		x, uncertainty float64
		want           string
	}{
		{2.19703, 0.0123, "2.197"},
		{2.19703, 0.0996, "2.20"},
		{0.00042, 0.00042, "0.00042"},
		{-0.0004, 0.2, "0.00"},
		{12345.6, 234, "12350"},
		{1e9 + 0.00123, 1e-3, "1000000000.0012"},
		{6.0221e23, 1.2e21, "6.022e+23"},
		{2.197e-6, 1.2e-8, "2.197e-06"},
		{-3e-22, 1.2e-20, "0.0e-20"},
		{0.1, 0, "0.1"},
		{math.Inf(1), 1, "+Inf"},
	} {
		if got := diag.Format(c.x, c.uncertainty); got != c.want {
			t.Errorf("Format(%g, %g) = %s, want %s", c.x, c.uncertainty, got, c.want)
		}
	}
}

func TestFormatLosesLittleOfTheUncertainty(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		uncertainty := math.Pow(10, rapid.Float64Range(-280, 280).Draw(t, "scale"))
		x := uncertainty * rapid.Float64Range(-1e9, 1e9).Draw(t, "x")
		for _, x := range []float64{x, uncertainty} {
			near(t, diag.Format(x, uncertainty), must(strconv.ParseFloat(diag.Format(x, uncertainty), 64)), x, 0.051*uncertainty)
		}
	})
}

func TestNamesStayText(t *testing.T) {
	s := diag.Summary{{Name: "a|b_c\n<d> 5% & $x$", Mean: 2e-9, SD: 1e-10, RHat: 1}, {Name: "om", Label: `\Omega_m`, SD: 1}}
	for table, wants := range map[string][]string{
		s.String():   {"a|b_c <d> 5% & $x$"},
		s.Markdown(): {`a\|b\_c \<d\> 5% \& \$x\$`},
		s.LaTeX():    {`a\textbar{}b\_c \textless{}d\textgreater{} 5\% \& \$x\$`, `$\Omega_m$`, `$2.00\times10^{-9}$`, `95\%`},
	} {
		for _, want := range wants {
			if !strings.Contains(table, want) {
				t.Errorf("no %s in\n%s", want, table)
			}
		}
	}
}

func TestJSONKeepsEveryDigit(t *testing.T) {
	s := append(drawsOf(ar1(newRand(1), 100, 0)).Summary(), drawsOf([]float64{1}).Summary()...)
	data := must(json.Marshal(s))
	var back diag.Summary
	if err := json.Unmarshal(data, &back); err != nil || back[0] != s[0] || !math.IsNaN(back[1].RHat) || !strings.Contains(string(data), `"rhat":null`) {
		t.Errorf("%s came back as %#v, %v", data, back, err)
	}
}

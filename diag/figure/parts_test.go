package figure

import (
	"image/color"
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"

	"github.com/ergodic/ergodic/internal/proptest"
)

func TestContourOfARingHasAHole(t *testing.T) {
	grid := floats.Span(make([]float64, 201), -3, 3)
	z := mat.NewDense(len(grid), len(grid), nil)
	z.Apply(func(i, j int, _ float64) float64 { return -math.Abs(math.Hypot(grid[i], grid[j]) - 1.5) }, z)
	loops := contours(grid, grid, z, -0.5)
	if len(loops) != 2 || math.Abs(signedArea(loops[0])-4*math.Pi) > 0.01 || math.Abs(signedArea(loops[1])+math.Pi) > 0.01 {
		t.Errorf("%d loops, the first of area %v", len(loops), signedArea(loops[0]))
	}
	if whole := contours(grid, grid, z, -9); len(whole) != 1 || math.Abs(signedArea(whole[0])-36) > 1e-9 {
		t.Errorf("a region that fills the grid has %d loops", len(whole))
	}
}

func TestTickLabelsAreTrueAndApart(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		span := rapid.Float64Range(1, 10).Draw(t, "span") * math.Pow10(rapid.IntRange(-12, 12).Draw(t, "power"))
		lo := span * rapid.Float64Range(-1, 1).Draw(t, "start") * math.Pow10(rapid.IntRange(0, 9).Draw(t, "distance"))
		length := vg.Length(rapid.Float64Range(90, 400).Draw(t, "length"))
		axis := newPanel([2]float64{lo, lo + span}, [2]float64{0, 1}).X
		ticker, _ := roundTicks{flanked: true}.fitted(axis, length, false)
		labels, free := 0, -ticker.style.Font.Size/2
		for _, tick := range ticker.Ticks(axis.Min, axis.Max) {
			if strings.TrimSpace(tick.Label) == "" {
				continue
			}
			shown := must(strconv.ParseFloat(strings.Replace(tick.Label, "−", "-", 1), 64))*math.Pow10(ticker.power) + ticker.offset
			at, half := length*vg.Length(axis.Norm(tick.Value)), ticker.style.Width(tick.Label)/2
			if math.Abs(shown-tick.Value) > 1e-5*span || at-half < free || at+half > length {
				t.Fatalf("%q stands at %v, from %v to %v points", tick.Label, tick.Value, at-half, at+half)
			}
			labels, free = labels+1, at+half+2
		}
		if labels == 0 || labels < 2 && length > 130 {
			t.Fatalf("%d labels from %v to %v", labels, axis.Min, axis.Max)
		}
	})
}

// spelt writes typeset text with ^ before what is raised and _ before what is
// lowered.
func spelt(line string) string {
	var s strings.Builder
	for _, p := range typeset(line, newFontSet(textStyle(10).Font)).pieces {
		if p.y > 0.3 && p.text != "" {
			s.WriteByte('^')
		} else if p.y < 0 {
			s.WriteByte('_')
		}
		s.WriteString(p.text)
	}
	return s.String()
}

func TestLaTeX(t *testing.T) {
	for latex, want := range map[string]string{
		`\Omega_b h^2`:                  "Ω_bh^2",
		`{\rm{ln}}(10^{10} A_s)`:        "ln(10^1^0A_s)",
		`10^{-2}\omega_{b }`:            "10^−^2ω_b",
		`\chi^2_\mathrm{a\_b}`:          "χ_a___b^2",
		`M_\odot x_\rm a`:               "M_⊙x_a",
		`\frac{a+b}{c^2}\left(x\right)`: "(a+b)/c^2(x)",
		`$\unknown{x}} y^`:              "unknownxy",
		`50\%\`:                         `50%\`,
	} {
		if got := spelt(Math(latex)); got != want {
			t.Errorf("%s: got %s, want %s", latex, got, want)
		}
		if got := spelt(latex); got != latex {
			t.Errorf("the plain text %s became %s", latex, got)
		}
	}
	fonts := newFontSet(textStyle(10).Font)
	for name, s := range symbols {
		if !fonts.covers(fonts.face(shape{italic: true}, 10), s) {
			t.Errorf(`no font has \%s`, name)
		}
	}
}

func FuzzLaTeX(f *testing.F) {
	for _, s := range []string{`\sqrt{\frac{\hat a^2_{b}}{\text{c d}}}`, strings.Repeat(`{x^\bar`, 200), "\\\xff}_"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, latex string) {
		if b := typeset(Math(latex), newFontSet(textStyle(10).Font)); !finite(b.width + b.top + b.bottom) {
			t.Errorf("a box of %v by %v", b.width, b.top-b.bottom)
		}
	})
}

func TestPDFColoursAreNotDarkened(t *testing.T) {
	var r recorder.Canvas
	straightAlpha{&r}.SetColor(color.NRGBA{200, 100, 0, 51})
	if red, _, _, alpha := r.Actions[0].(*recorder.SetColor).Color.RGBA(); red>>8 != 200 || alpha>>8 != 51 {
		t.Errorf("the canvas is given red %d at opacity %d", red>>8, alpha>>8)
	}
}

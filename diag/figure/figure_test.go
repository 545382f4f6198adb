package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/ergodic/ergodic/diag"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// normals returns two chains of independent draws; each parameter is a function
// of its own standard normal.
func normals(n int, params []diag.Param, of ...func(z float64) float64) *diag.Draws {
	rng := rand.New(rand.NewPCG(1, 2))
	chains := make([]diag.Chain, 2)
	for k := range chains {
		for _, f := range of {
			column := make([]float64, n)
			for t := range column {
				column[t] = f(rng.NormFloat64())
			}
			chains[k].Values = append(chains[k].Values, column)
		}
	}
	return must(diag.New(params, chains...))
}

func same(z float64) float64 { return z }

func plain(s string) string { return strings.NewReplacer(mathStart, "", mathEnd, "").Replace(s) }

// fills returns the areas that a figure's panel fills, in the units of its axes.
func fills(f *Figure, row, col int) (areas []plotter.XYs) {
	var r recorder.Canvas
	p := *f.Plots[row][col]
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "", "", ""
	p.HideAxes()
	c := draw.NewCanvas(&r, 1000, 1000)
	p.Draw(c)
	data := p.DataCanvas(c)
	for _, action := range r.Actions {
		if fill, ok := action.(*recorder.Fill); ok {
			var points plotter.XYs
			for _, step := range fill.Path {
				at := step.Pos.Sub(data.Min)
				points = append(points, plotter.XY{
					X: p.X.Min + float64(at.X/data.Size().X)*(p.X.Max-p.X.Min),
					Y: p.Y.Min + float64(at.Y/data.Size().Y)*(p.Y.Max-p.Y.Min),
				})
			}
			areas = append(areas, points)
		}
	}
	return areas
}

func signedArea(loop plotter.XYs) (area float64) {
	for i, a := range loop {
		b := loop[(i+1)%len(loop)]
		area += (a.X*b.Y - b.X*a.Y) / 2
	}
	return area
}

func TestContoursEncloseTheirProbabilityAndStopAtBounds(t *testing.T) {
	const n = 20_000
	d := normals(n, []diag.Param{{Name: "a"}, {Name: "b", Hi: math.Inf(1)}}, same, math.Abs)
	f := must(Corner("", d, Options{}))
	areas := fills(f, 1, 0)
	for k, p := range []float64{0.68, 0.95} {
		// Half a disc holds p. The area's error follows from the binomial error of p.
		want, sd := -math.Pi*math.Log(1-p), math.Pi*math.Sqrt(p/(1-p)/(2*n))
		if got := signedArea(areas[k]); math.Abs(got-want) > 4.5*sd {
			t.Errorf("the %v region has area %.3f, want %.3f ± %.3f", p, got, want, sd)
		}
		if f.Legend[k].Text != percent(p)+" region" {
			t.Errorf("the legend has %q", f.Legend[k].Text)
		}
	}
	wide := must(Corner("", d, Options{View: map[string][2]float64{"b": {-3, 5}}}))
	if _, _, lowest, _ := plotter.XYRange(fills(wide, 1, 0)[1]); math.Abs(lowest) > 1e-9 || wide.Plots[1][0].Y.Min != -3 || f.Plots[1][0].Y.Min != 0 {
		t.Errorf("the contour reaches %v; it must end on the bound, whatever the view", lowest)
	}
	if a, b := f.Plots[1][1].Title.Text, wide.Plots[1][1].Title.Text; a != b || !strings.HasPrefix(plain(a), "b<") {
		t.Errorf("titles %q and %q; want the same upper limit", a, b)
	}
}

func TestTitleAndShadingShowTheSameLimits(t *testing.T) {
	d := normals(2000, diag.Named("a"), func(z float64) float64 { return math.Exp(z / 2) })
	for _, level := range []float64{0.5, 0.9} {
		f := must(Marginals("", d, Options{Levels: []float64{level}}))
		lo, hi, _, _ := plotter.XYRange(fills(f, 0, 0)[0])
		median := d.Quantile(0, 0.5)
		want := "a" + marginal{limits: diag.Interval{Lo: lo, Hi: hi}, centre: median}.statement()
		if limits := d.Interval(0, level); f.Plots[0][0].Title.Text != want || math.Abs(lo-limits.Lo)+math.Abs(hi-limits.Hi) > 1e-9 {
			t.Errorf("shaded %v to %v under the title %q; the limits are %v", lo, hi, f.Plots[0][0].Title.Text, limits)
		}
	}
}

func TestNarrowPeaksAreAllDrawn(t *testing.T) {
	d := normals(2000, diag.Named("a"), func(z float64) float64 { return math.Copysign(1, z) + 1e-4*z })
	x, y := newMarginal(d, "a", []float64{0.68}).sample(-2, 2)
	middle, _ := slices.BinarySearch(x, 0)
	if left, right := slices.Max(y[:middle]), slices.Max(y[middle:]); min(left, right) < 0.5 || len(x) > 1000 {
		t.Errorf("two equal peaks are drawn %v and %v high, with %d points", left, right, len(x))
	}
}

func TestDigitsFollowTheUncertainty(t *testing.T) {
	for want, v := range map[string][3]float64{
		`=2.197\pm0.012`:                          {2.19703, 0.0123, 0.0121},
		`=0.00^{+0.50}_{-0.25}`:                   {-0.001, 0.25, 0.5},
		`=(2.100^{+0.040}_{-0.030})\times10^{-9}`: {2.1e-9, 3e-11, 4e-11},
		`=12300\pm1200`:                           {12345, 1234, 1234},
		`=1126259462.410\pm0.014`:                 {1126259462.41, 0.014, 0.014},
	} {
		m := marginal{centre: v[0], limits: diag.Interval{Lo: v[0] - v[1], Hi: v[0] + v[2]}}
		if got := plain(m.statement()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func allFigures(path string, d *diag.Draws) []*Figure {
	names := d.Names()
	return []*Figure{
		must(Marginals(path, d, Options{Params: names})), must(Trace(path, d, names...)), must(Autocorrelation(path, d, names...)),
		must(Ranks(path, d, names...)), must(Corner(path, d, Options{Params: names})),
	}
}

func TestDrawsWhatCanBeDrawn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.svg")
	for _, n := range []int{1, 3, 300} {
		if n > 1 && testing.Short() {
			break
		}
		d := normals(n, diag.Named("good", "fixed", "broken", "flag", "huge", "tiny", "wild"), same,
			func(float64) float64 { return 3 }, func(float64) float64 { return math.NaN() },
			func(z float64) float64 { return math.Copysign(1, z) }, func(z float64) float64 { return 1e300 * z },
			func(z float64) float64 { return 1e-300 * z }, func(z float64) float64 { return math.Exp(9 * z) })
		figures := allFigures(path, d)
		for k, f := range figures {
			if !strings.Contains(strings.Join(f.Notes, "\n"), "broken") {
				t.Errorf("%d draws, figure %d: the notes %q do not name the parameter that is NaN", n, k, f.Notes)
			}
		}
		corner := figures[4]
		if got := plain(corner.Plots[1][1].Title.Text); got != "fixed=3" || len(fills(corner, 0, 0)) == 0 {
			t.Errorf("%d draws: the constant's title is %q, or the good parameter is not drawn", n, got)
		}
		if bytes.Contains(must(os.ReadFile(path)), []byte("NaN")) {
			t.Errorf("%d draws: the SVG has a coordinate that is NaN", n)
		}
	}
}

func TestFormats(t *testing.T) {
	const name = `</text><script>&"$x_1$" \alpha`
	d := normals(200, []diag.Param{{Name: name}, {Name: "b\x00", Label: `\Omega_{\rm b} h^2`}}, same, same)
	dir := filepath.Join(t.TempDir(), "new")
	save := func(file string) []byte {
		must(Corner(filepath.Join(dir, file), d, Options{Name: "質量\x01", Compare: []Run{{"other", must(d.Select(name))}}}))
		return must(os.ReadFile(filepath.Join(dir, file)))
	}
	picture := save("c.PNG")
	if image := must(png.Decode(bytes.NewReader(picture))); image.Bounds().Dx() < 1000 || !bytes.Equal(picture, save("c.PNG")) {
		t.Errorf("the PNG is %v, or differs from run to run", image.Bounds())
	}
	if pdf := save("c.pdf"); !bytes.HasPrefix(pdf, []byte("%PDF")) || !bytes.Contains(pdf, []byte("%%EOF")) {
		t.Error("not a PDF")
	}
	var words []string
	for decoder := xml.NewDecoder(bytes.NewReader(save("c.svg"))); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			break
		}
		if text, ok := must(token, err).(xml.CharData); ok {
			words = append(words, string(text))
		}
	}
	for _, want := range []string{name, "Ωbh2", "質量\ufffd"} {
		if !slices.Contains(words, want) {
			t.Errorf("the SVG lacks the text %q", want)
		}
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestLongTraceKeepsEveryExcursion(t *testing.T) {
	chain := make([]float64, 300_000)
	chain[123_457] = 1
	f := must(Trace("", must(diag.New(diag.Named("a"), diag.Chain{Values: [][]float64{chain}}))))
	area := fills(f, 0, 0)[0]
	peak := slices.MaxFunc(area, func(a, b plotter.XY) int { return int(1e3 * (a.Y - b.Y)) })
	if len(area) > 1500 || peak.Y < 1 || math.Abs(peak.X-123_457) > 600 {
		t.Errorf("%d points, the highest at %v", len(area), peak)
	}
}

func TestFitPulls(t *testing.T) {
	line := Curve{X: []float64{0, 4}, Y: []float64{0, 8}, Lo: []float64{-1, 7}, Hi: []float64{1, 9}}
	data := Data{X: []float64{1, 3}, Y: []float64{0, 7}, Sigma: []float64{2, 0.5}, LogY: true}
	if pulls, _, err := data.pulls(line); err != nil || !slices.Equal(pulls, []float64{-1, 2}) {
		t.Errorf("pulls %v, %v", pulls, err)
	}
	if f := must(Fit(filepath.Join(t.TempDir(), "f.png"), data, line)); len(f.Notes) != 1 {
		t.Errorf("a zero on a logarithmic axis gave the notes %q", f.Notes)
	}
}

func TestRefusals(t *testing.T) {
	d := normals(50, diag.Named("a"), same)
	many := make([]string, 31)
	for i := range many {
		many[i] = strings.Repeat("x", i+1)
	}
	second := func(_ *Figure, err error) error { return err }
	one, line := []float64{1}, Curve{X: []float64{0, 2}, Y: []float64{0, 2}}
	for want, err := range map[string]error{
		"names no format":  second(Corner("f.jpg", d, Options{})),
		"no draws":         second(Trace("", nil)),
		`named "b"`:        second(Ranks("", d, "b")),
		"more than the 30": second(Corner("", normals(2, diag.Named(many...), slices.Repeat([]func(float64) float64{same}, 31)...), Options{})),
		"no probability":   second(Corner("", d, Options{Levels: []float64{68}})),
		"one level":        second(Marginals("", d, Options{Levels: []float64{0.5, 0.9}})),
		`Truth["b"]`:       second(Corner("", d, Options{Truth: map[string]float64{"b": 1}})),
		`View["a"]`:        second(Corner("", d, Options{View: map[string][2]float64{"a": {1, 1}}})),
		"Compare[0] has":   second(Corner("", d, Options{Compare: []Run{{"", normals(5, diag.Named("z"), same)}}})),
		"Y has 0 values":   second(Fit("", Data{X: one}, line)),
		"Y[0] is NaN":      second(Fit("", Data{X: one, Y: []float64{math.NaN()}}, line)),
		"outside":          second(Fit("", Data{X: []float64{3}, Y: one}, line)),
		"rising X":         second(Fit("", Data{X: one, Y: one}, Curve{X: []float64{2, 0}, Y: line.Y})),
		"inches":           (&Figure{Width: 5, Height: 5 * vg.Inch}).Save("f.png"),
	} {
		if !errors.Is(err, diag.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

package fit_test

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ergodic/ergodic/fit"
	"github.com/ergodic/ergodic/internal/shared"
)

var exp, pow = math.Exp, math.Pow

func saturation(x float64, b []float64) float64 { return b[0] * (1 - exp(-b[1]*x)) }
func chwirut(x float64, b []float64) float64    { return exp(-b[0]*x) / (b[1] + b[2]*x) }

func twoPeaks(x float64, b []float64) float64 {
	return b[0]*exp(-b[1]*x) + b[2]*exp(-pow((x-b[3])/b[4], 2)) + b[5]*exp(-pow((x-b[6])/b[7], 2))
}

func threeDecays(x float64, b []float64) float64 {
	return b[0]*exp(-b[1]*x) + b[2]*exp(-b[3]*x) + b[4]*exp(-b[5]*x)
}

func cubics(x float64, b []float64) float64 {
	return (b[0] + b[1]*x + b[2]*x*x + b[3]*x*x*x) / (1 + b[4]*x + b[5]*x*x + b[6]*x*x*x)
}

// nistCurves holds the models of NIST's reference regressions. Nelson, with two
// predictors, is declared in nistProblem.model.
var nistCurves = map[string]func(x float64, b []float64) float64{
	"Bennett5": func(x float64, b []float64) float64 { return b[0] * pow(b[1]+x, -1/b[2]) },
	"BoxBOD":   saturation,
	"Chwirut1": chwirut,
	"Chwirut2": chwirut,
	"DanWood":  func(x float64, b []float64) float64 { return b[0] * pow(x, b[1]) },
	"ENSO": func(x float64, b []float64) float64 {
		wave := func(period, c, s float64) float64 {
			return c*math.Cos(2*math.Pi*x/period) + s*math.Sin(2*math.Pi*x/period)
		}
		return b[0] + wave(12, b[1], b[2]) + wave(b[3], b[4], b[5]) + wave(b[6], b[7], b[8])
	},
	"Eckerle4": func(x float64, b []float64) float64 { return b[0] / b[1] * exp(-0.5*pow((x-b[2])/b[1], 2)) },
	"Gauss1":   twoPeaks,
	"Gauss2":   twoPeaks,
	"Gauss3":   twoPeaks,
	"Hahn1":    cubics,
	"Kirby2":   func(x float64, b []float64) float64 { return (b[0] + b[1]*x + b[2]*x*x) / (1 + b[3]*x + b[4]*x*x) },
	"Lanczos1": threeDecays,
	"Lanczos2": threeDecays,
	"Lanczos3": threeDecays,
	"MGH09":    func(x float64, b []float64) float64 { return b[0] * (x*x + x*b[1]) / (x*x + x*b[2] + b[3]) },
	"MGH10":    func(x float64, b []float64) float64 { return b[0] * exp(b[1]/(x+b[2])) },
	"MGH17":    func(x float64, b []float64) float64 { return b[0] + b[1]*exp(-x*b[3]) + b[2]*exp(-x*b[4]) },
	"Misra1a":  saturation,
	"Misra1b":  func(x float64, b []float64) float64 { return b[0] * (1 - pow(1+b[1]*x/2, -2)) },
	"Misra1c":  func(x float64, b []float64) float64 { return b[0] * (1 - pow(1+2*b[1]*x, -0.5)) },
	"Misra1d":  func(x float64, b []float64) float64 { return b[0] * b[1] * x / (1 + b[1]*x) },
	"Nelson":   nil,
	"Rat42":    func(x float64, b []float64) float64 { return b[0] / (1 + exp(b[1]-b[2]*x)) },
	"Rat43":    func(x float64, b []float64) float64 { return b[0] / pow(1+exp(b[1]-b[2]*x), 1/b[3]) },
	"Roszman1": func(x float64, b []float64) float64 { return b[0] - b[1]*x - math.Atan(b[2]/(x-b[3]))/math.Pi },
	"Thurber":  cubics,
}

type nistProblem struct {
	name           string
	starts         [2][]float64
	values, errors []float64
	columns        [3][]float64 // y and the predictors
}

func readNIST(t *testing.T, name string) nistProblem {
	text, err := os.ReadFile(shared.Path(t, "fits", "nist", name+".dat"))
	if err != nil {
		t.Fatal(err)
	}
	number := func(s string) float64 {
		v, err := strconv.ParseFloat(s, 64)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	p, lines := nistProblem{name: name}, strings.Split(string(text), "\n")
	for _, line := range lines[40:60] {
		if f := strings.Fields(line); len(f) == 6 && f[1] == "=" {
			p.starts[0], p.starts[1] = append(p.starts[0], number(f[2])), append(p.starts[1], number(f[3]))
			p.values, p.errors = append(p.values, number(f[4])), append(p.errors, number(f[5]))
		}
	}
	for _, line := range lines[60:] {
		for i, f := range strings.Fields(line) {
			p.columns[i] = append(p.columns[i], number(f))
		}
	}
	return p
}

func (p nistProblem) model(start []float64) *fit.Model {
	m := new(fit.Model)
	m.Vector("b", len(start)).Start(start...)
	if p.name != "Nelson" {
		m.ChiSquare(fit.Points{X: p.columns[1], Y: p.columns[0]}, m.Curve(nistCurves[p.name]))
		return m
	}
	logs := mapped(p.columns[0], math.Log)
	m.ChiSquare(fit.Points{Columns: p.columns[1:], Y: logs}, m.Surface(func(x, b []float64) float64 { return b[0] - b[1]*x[0]*exp(-b[2]*x[1]) }))
	return m
}

func TestNISTCertifiedValues(t *testing.T) {
	for name := range nistCurves {
		t.Run(name, func(t *testing.T) {
			p := readNIST(t, name)
			for s, start := range p.starts {
				best, err := p.model(start).Fit(t.Context(), fit.Options{})
				if err != nil {
					t.Errorf("start %d: %v", s+1, err)
					continue
				}
				valueDigits, errorDigits := 15.0, 15.0
				for i, got := range best.Params {
					valueDigits = min(valueDigits, -math.Log10(math.Abs(got.Value/p.values[i]-1)))
					errorDigits = min(errorDigits, -math.Log10(math.Abs(got.Error/p.errors[i]-1)))
				}
				t.Logf("start %d: values to %.1f digits, errors to %.1f, in %d evaluations", s+1, valueDigits, errorDigits, best.Evaluations)
				wanted := 4.0
				if name == "Lanczos1" { // Its residuals are rounding error.
					wanted = 2
				}
				if !(valueDigits >= 6 && errorDigits >= wanted) {
					t.Errorf("start %d: too few digits in\n%v", s+1, best)
				}
			}
		})
	}
}

// Success must not hang on the exact path from the official starts.
func TestNISTFromNearbyStarts(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name := range nistCurves {
		p, rng := readNIST(t, name), newRand(1)
		for _, start := range slices.Concat(p.starts[:], p.starts[:]) {
			start = mapped(start, func(b float64) float64 { return b * (1 + 1e-3*rng.NormFloat64()) })
			for i, got := range fitted(t, p.model(start), fit.Options{}).Values() {
				near(t, name, got, p.values[i], 1e-6*math.Abs(p.values[i]))
			}
		}
	}
}

package figure_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/figure"
)

// simulated returns four chains of a rate and a mass that cannot be negative.
func simulated(rate float64) *diag.Draws {
	rng := rand.New(rand.NewPCG(1, 2))
	chains := make([]diag.Chain, 4)
	for k := range chains {
		var rates, masses []float64
		for range 1000 {
			rates, masses = append(rates, rate+0.1*rng.NormFloat64()), append(masses, math.Abs(rng.NormFloat64()))
		}
		chains[k].Values = [][]float64{rates, masses}
	}
	draws, err := diag.New([]diag.Param{{Name: "rate", Label: `\Gamma`}, {Name: "mass", Label: `m_\nu`, Hi: math.Inf(1)}}, chains...)
	if err != nil {
		log.Fatal(err)
	}
	return draws
}

// scratch returns a new folder, and a func that lists and removes it.
func scratch() (dir string, list func()) {
	dir, err := os.MkdirTemp("", "figures")
	if err != nil {
		log.Fatal(err)
	}
	return dir, func() {
		files, _ := os.ReadDir(dir)
		for _, f := range files {
			fmt.Println(f.Name())
		}
		os.RemoveAll(dir)
	}
}

func ExampleCorner() {
	dir, list := scratch()
	defer list()
	draws, earlier := simulated(2), simulated(2.2)

	_, err := figure.Corner(filepath.Join(dir, "corner.pdf"), draws, figure.Options{
		Name:    "this work",
		Compare: []figure.Run{{Name: figure.Math(`\Lambda`) + "CDM", Draws: earlier}},
		Truth:   map[string]float64{"rate": 2},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: corner.pdf
}

func ExampleTrace() {
	dir, list := scratch()
	defer list()
	draws := simulated(2)

	if _, err := figure.Trace(filepath.Join(dir, "trace.png"), draws); err != nil {
		log.Fatal(err)
	}
	// Output: trace.png
}

func ExampleAutocorrelation() {
	dir, list := scratch()
	defer list()

	if _, err := figure.Autocorrelation(filepath.Join(dir, "memory.png"), simulated(2), "rate"); err != nil {
		log.Fatal(err)
	}
	// Output: memory.png
}

func ExampleRanks() {
	dir, list := scratch()
	defer list()

	if _, err := figure.Ranks(filepath.Join(dir, "ranks.svg"), simulated(2)); err != nil {
		log.Fatal(err)
	}
	// Output: ranks.svg
}

func ExampleFit() {
	dir, list := scratch()
	defer list()

	data := figure.Data{
		X: []float64{1, 2, 3}, Y: []float64{2.1, 3.8, 6.2}, Sigma: []float64{0.2, 0.2, 0.3},
		XLabel: "current [A]", YLabel: "voltage [V]",
	}
	line := figure.Curve{
		X: []float64{0, 4}, Y: []float64{0, 8},
		Lo: []float64{0, 7.5}, Hi: []float64{0, 8.5}, Band: "95% credible band",
	}
	if _, err := figure.Fit(filepath.Join(dir, "fit.png"), data, line); err != nil {
		log.Fatal(err)
	}
	// Output: fit.png
}

func ExampleFigure_Save() {
	dir, list := scratch()
	defer list()
	draws := simulated(2)

	fig, err := figure.Marginals("", draws, figure.Options{}) // no path: not saved yet
	if err != nil {
		log.Fatal(err)
	}
	panel := fig.Plots[0][0] // a *plot.Plot of gonum
	panel.X.Label.Text = figure.Math(`\Gamma`) + " [1/s]"
	panel.Add(plotter.NewGrid())
	fig.Width, fig.Legend = 6*vg.Inch, nil
	if err := fig.Save(filepath.Join(dir, "marginals.svg")); err != nil {
		log.Fatal(err)
	}
	// Output: marginals.svg
}

func ExampleFit_histogram() {
	data := figure.Data{Edges: []float64{0, 1, 2, 4, 8}, Y: []float64{41, 22, 25, 0}, PerUnit: true}
	decay := figure.Curve{X: []float64{0, 1, 2, 4, 8}, Y: []float64{52, 29, 16, 3, 0.2}}
	fig, err := figure.Fit("", data, decay) // a path such as "fit.png" would save it
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(fig.Plots), "panels")
	// Output: 2 panels
}

// The name of a vector stands for its elements.
func ExampleMarginals() {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([][]float64, 3)
	for i := range 3000 {
		values[i%3] = append(values[i%3], rng.NormFloat64())
	}
	draws, err := diag.New(diag.Named("mu", "u[1]", "u[2]"), diag.Chain{Values: values})
	if err != nil {
		log.Fatal(err)
	}
	fig, err := figure.Marginals("", draws, figure.Options{Params: []string{"u"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, panel := range fig.Plots[0] {
		fmt.Println(panel.X.Label.Text)
	}
	// Output:
	// u[1]
	// u[2]
}

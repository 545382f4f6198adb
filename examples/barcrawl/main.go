// Barcrawl follows a night out as an absorbing Markov chain, with one drink at
// each step spent in a bar. It prints the distribution of the number of drinks,
// exact and simulated, and with -out draws it and the state diagram.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ergodic/ergodic/markov"
)

const nights, mostDrinks = 100_000, 20

func main() {
	log.SetFlags(0)
	out := flag.String("out", "", "a `folder` to write drinks.png and crawl.dot to")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, out string) error {
	crawl, err := markov.New(mat.NewDense(4, 4, []float64{
		0, 0.7, 0.3, 0,
		0, 0.7, 0.2, 0.1,
		0, 0, 0.7, 0.3,
		0, 0, 0, 1,
	}))
	if err != nil {
		return err
	}
	if crawl, err = crawl.WithLabels("home", "first bar", "second bar", "back home"); err != nil {
		return err
	}
	home := crawl.Index("home")
	steps, err := crawl.AbsorptionPMF(ctx, home, mostDrinks+1)
	if err != nil {
		return err
	}
	mean, variance, err := crawl.AbsorptionTime(ctx)
	if err != nil {
		return err
	}
	exact := steps[1:] // the last step, home again, brings no drink
	simulated, err := simulate(crawl)
	if err != nil {
		return err
	}

	fmt.Fprintf(w, "%.2f drinks on average, with a standard deviation of %.2f\n", mean[home]-1, math.Sqrt(variance[home]))
	fmt.Fprintln(w, "drinks   exact  simulated")
	for drinks := 1; drinks <= 10; drinks++ {
		fmt.Fprintf(w, "%6d  %.4f  %.4f\n", drinks, exact[drinks], simulated[drinks])
	}
	if out == "" {
		return nil
	}
	var diagram strings.Builder
	if err := errors.Join(crawl.WriteDOT(&diagram), os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(out, "crawl.dot"), []byte(diagram.String()), 0o644),
		drawDrinks(filepath.Join(out, "drinks.png"), exact, simulated))
}

// simulate returns the share of nights with each number of drinks.
func simulate(crawl *markov.Matrix) (map[int]float64, error) {
	src, tally := rand.NewPCG(1, 2), make([]int, nights)
	for night := range tally {
		walk, err := crawl.Walk(crawl.Index("home"), src)
		if err != nil {
			return nil, err
		}
		for place, err := range markov.States(walk) {
			if err != nil {
				return nil, err
			}
			if place == crawl.Index("back home") {
				break
			}
			if place != crawl.Index("home") {
				tally[night]++
			}
		}
	}
	return markov.Occupation(tally), nil
}

func drawDrinks(path string, exact []float64, simulated map[int]float64) error {
	bars, err := plotter.NewBarChart(plotter.Values(exact), 14)
	if err != nil {
		return err
	}
	bars.Color, bars.LineStyle.Width = plotutil.Color(2), 0
	points := make(plotter.XYs, mostDrinks)
	for k := range points {
		points[k] = plotter.XY{X: float64(k + 1), Y: simulated[k+1]}
	}
	dots, err := plotter.NewScatter(points)
	if err != nil {
		return err
	}
	dots.Shape = draw.CircleGlyph{}

	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "The bar crawl", "drinks", "probability"
	p.Add(bars, dots)
	p.Legend.Add("exact", bars)
	p.Legend.Add(fmt.Sprint(nights, " simulated nights"), dots)
	p.X.Max, p.Y.Max, p.Legend.Top = mostDrinks+0.5, 0.18, true
	return p.Save(16*vg.Centimeter, 10*vg.Centimeter, path)
}

package markov_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"

	//lint:ignore SA1019 our users asked for this generator; any rand/v2 Source would do
	"golang.org/x/exp/rand"
)

// Ten balls start in one urn, and at each step one of them changes urn. The
// count relaxes to the binomial law, yet it does come back to ten.
func ExampleEhrenfest() {
	urn, err := markov.Ehrenfest(10)
	if err != nil {
		log.Fatal(err)
	}
	pi, err := urn.Stationary()
	if err != nil {
		log.Fatal(err)
	}
	walk, err := urn.Walk(10, rand.NewSource(1))
	if err != nil {
		log.Fatal(err)
	}
	path, err := markov.Path(context.Background(), walk, 1_000_000)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(path[:16])
	fmt.Println("balls   exact  simulated")
	seen := markov.Occupation(path)
	for balls := 5; balls <= 10; balls++ {
		fmt.Printf("%5d  %.4f  %.4f\n", balls, pi[balls], seen[balls])
	}
	fmt.Printf("period %d; back at ten every %.0f steps\n", urn.Classes()[0].Period, 1/pi[10])
	// Output:
	// [10 9 8 7 6 5 4 5 6 5 6 7 6 7 6 5]
	// balls   exact  simulated
	//     5  0.2461  0.2455
	//     6  0.2051  0.2053
	//     7  0.1172  0.1177
	//     8  0.0439  0.0444
	//     9  0.0098  0.0099
	//    10  0.0010  0.0009
	// period 2; back at ten every 1024 steps
}

// A night out, with one drink at each step spent in a bar.
func Example_barCrawl() {
	crawl, err := markov.New(mat.NewDense(4, 4, []float64{
		0, 0.7, 0.3, 0, // home
		0, 0.7, 0.2, 0.1, // first bar
		0, 0, 0.7, 0.3, // second bar
		0, 0, 0, 1, // back home
	}))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	pmf, err := crawl.AbsorptionPMF(ctx, 0, 4)
	if err != nil {
		log.Fatal(err)
	}
	mean, variance, err := crawl.AbsorptionTime(ctx)
	if err != nil {
		log.Fatal(err)
	}
	visits, err := crawl.ExpectedVisits(ctx, 0)
	if err != nil {
		log.Fatal(err)
	}

	// The last step, home again, brings no drink.
	fmt.Printf("one, two, three drinks: %.4f\n", pmf[2:])
	fmt.Printf("mean %.3f, variance %.3f, by bar %.3f\n", mean[0]-1, variance[0], visits[1:3])
	// Output:
	// one, two, three drinks: [0.1600 0.1540 0.1372]
	// mean 4.889, variance 14.173, by bar [2.333 2.556]
}

// An atom is pumped from its ground state to an excited one, from which it now
// and then drops into a long-lived state and goes dark.
func Example_threeLevelAtom() {
	atom, err := markov.New(mat.NewDense(3, 3, []float64{
		0.9, 0, 0.1, // ground
		0.002, 0.998, 0, // metastable
		0.2, 0.01, 0.79, // excited
	}))
	if err != nil {
		log.Fatal(err)
	}
	ctx, times := context.Background(), []int{1, 10, 100, 1000, 1e12}
	laws, err := atom.Evolve(ctx, []float64{1, 0, 0}, times)
	if err != nil {
		log.Fatal(err)
	}
	for k, law := range laws {
		fmt.Printf("%.4f at step %d\n", law, times[k])
	}

	mixing, err := atom.MixingTime(ctx, 0.25)
	if err != nil {
		log.Fatal(err)
	}
	gap, err := atom.SpectralGap(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mixing time %d, relaxation time %.1f, reversible: %t\n", mixing, 1/gap, atom.IsReversible())
	// Output:
	// [0.9000 0.0000 0.1000] at step 1
	// [0.6676 0.0219 0.3105] at step 10
	// [0.5077 0.2474 0.2448] at step 100
	// [0.2614 0.6141 0.1245] at step 1000
	// [0.2593 0.6173 0.1235] at step 1000000000000
	// mixing time 174, relaxation time 189.3, reversible: false
}

package markov_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ergodic/ergodic/markov"
)

func ExampleNew_transposed() {
	_, err := markov.New(mat.NewDense(2, 2, []float64{
		0.9, 0.5,
		0.1, 0.5,
	}))
	fmt.Println(err)
	// Output:
	// markov: invalid input: row 0 sums to 1.4, not 1; the columns do sum to 1, so transpose the matrix: row i must hold the probabilities of leaving state i
}

func ExampleNewSparse() {
	m, err := markov.NewSparse(3, []markov.Entry{
		{From: 0, To: 0, P: 1}, {From: 0, To: 1, P: 1e-100},
		{From: 1, To: 0, P: 1}, {From: 1, To: 2, P: 1e-100},
		{From: 2, To: 0, P: 0.5}, {From: 2, To: 2, P: 0.5},
	})
	if err != nil {
		log.Fatal(err)
	}
	pi, err := m.Stationary()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.12g\n", pi)
	// Output:
	// [1 1e-100 2e-200]
}

func ExampleFromLabelled() {
	days := strings.Fields("sun sun rain rain sun sun sun rain sun sun rain rain rain sun")
	weather, err := markov.FromLabelled([][]string{days}, markov.EstimateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	sun, rain := weather.Index("sun"), weather.Index("rain")
	fmt.Printf("rain after sun: %.2f ± %.2f\n", weather.At(sun, rain), weather.StdErr(sun, rain))
	// Output:
	// rain after sun: 0.43 ± 0.19
}

func ExampleMetropolis() {
	ring, err := markov.RandomWalk(4, 0.6, markov.Wrap)
	if err != nil {
		log.Fatal(err)
	}
	weights := []float64{1, 2, 3, 4}
	m, err := markov.Metropolis(weights, ring)
	if err != nil {
		log.Fatal(err)
	}
	pi, err := m.Stationary()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", pi, m.CheckBalance(weights))
	fmt.Println(ring.CheckBalance([]float64{1, 1, 1, 1}))
	// Output:
	// [0.100 0.200 0.300 0.400] <nil>
	// markov: no detailed balance: the flow from state 0 to 1 is 0.6, and the flow back 0.4
}

func ExampleMatrix_Reversed() {
	ring, err := markov.RandomWalk(3, 0.9, markov.Wrap)
	if err != nil {
		log.Fatal(err)
	}
	back, err := ring.Reversed(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(back))
	// Output:
	// ⎡0.0  0.1  0.9⎤
	// ⎢0.9  0.0  0.1⎥
	// ⎣0.1  0.9  0.0⎦
}

func ExampleMatrix_StationaryLaws() {
	// States 0 and 1 alternate, state 2 is transient, and state 3 absorbs.
	m, err := markov.BirthDeath([]float64{1, 0, 0.5}, []float64{1, 0.5, 0})
	if err != nil {
		log.Fatal(err)
	}
	laws, err := m.StationaryLaws(context.Background(), markov.StationaryOptions{Method: markov.Iterated})
	if err != nil {
		log.Fatal(err)
	}
	for _, law := range laws {
		fmt.Printf("%v %.6f\n", law.States, law.P)
	}
	fmt.Printf("%+v\n", m.Classes())
	_, err = m.Limit(context.Background())
	fmt.Println(err)
	// Output:
	// [0 1] [0.500000 0.500000]
	// [3] [1.000000]
	// [{States:[0 1] Recurrent:true Period:2} {States:[2] Recurrent:false Period:0} {States:[3] Recurrent:true Period:1}]
	// markov: the chain is periodic: states {0, 1} have period 2, so the law at step n has no limit; its average over time tends to a stationary law
}

// A gambler who wins two bets in five stops at 0 or 100.
func ExampleMatrix_AbsorptionProbabilities() {
	ruin, err := markov.RandomWalk(101, 0.4, markov.Absorb)
	if err != nil {
		log.Fatal(err)
	}
	ends, err := ruin.AbsorptionProbabilities(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from 1: %.6g\nfrom 99: %.6g\n", ends.RawRowView(1), ends.RawRowView(99))
	// Output:
	// from 1: [1 1.22983e-18]
	// from 99: [0.333333 0.666667]
}

func ExampleMatrix_MeanPassageTimes() {
	urn, err := markov.Ehrenfest(100)
	if err != nil {
		log.Fatal(err)
	}
	times, err := urn.MeanPassageTimes(context.Background(), 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from even shares to an empty urn: %.6g steps\n", times[50])
	// Output:
	// from even shares to an empty urn: 1.28072e+30 steps
}

func ExampleMatrix_WriteDOT() {
	m, err := markov.BirthDeath([]float64{0.01}, []float64{0})
	if err == nil {
		m, err = m.WithLabels("muon", "decayed")
	}
	if err == nil {
		err = m.WriteDOT(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// digraph chain {
	// 	// Node definitions.
	// 	0 [
	// 		label="muon"
	// 		style=dashed
	// 	];
	// 	1 [label="decayed"];
	//
	// 	// Edge definitions.
	// 	0 -> 0 [label="0.99"];
	// 	0 -> 1 [label="0.01"];
	// 	1 -> 1 [label="1"];
	// }
}

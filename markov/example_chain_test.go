package markov_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/ergodic/ergodic/markov"
)

// deck is a chain of its own kind: each step swaps two cards.
type deck struct {
	cards []string
	rng   *rand.Rand
}

func (d *deck) State() []string { return d.cards }

func (d *deck) Step() error {
	i, j := d.rng.IntN(len(d.cards)), d.rng.IntN(len(d.cards))
	d.cards[i], d.cards[j] = d.cards[j], d.cards[i]
	return nil
}

func ExampleStates() {
	d := &deck{[]string{"J", "Q", "K", "A"}, rand.New(rand.NewPCG(1, 2))}
	var history [][]string
	for cards, err := range markov.States(d) {
		if err != nil {
			log.Fatal(err)
		}
		history = append(history, cards) // a copy, safe to keep
		if cards[0] == "A" {
			break
		}
	}
	fmt.Println(len(history), history[0], history[len(history)-1])
	// Output:
	// 19 [J Q K A] [A Q J K]
}

func ExamplePaths() {
	light, err := markov.BirthDeath([]float64{0.1}, []float64{0.4})
	if err != nil {
		log.Fatal(err)
	}
	start := func(_ int, src rand.Source) (markov.Chain[int], error) { return light.Walk(0, src) }
	paths, err := markov.Paths(context.Background(), start, markov.PathsOptions{Paths: 100, Steps: 10_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("on %.2f of the time\n", markov.Occupation(paths...)[1])
	fmt.Println("first stays on:", markov.DwellTimes(paths...)[1][:5])
	// Output:
	// on 0.20 of the time
	// first stays on: [3 1 2 1 1]
}

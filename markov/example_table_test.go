package markov_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/ergodic/ergodic/markov"
)

func ExampleEstimate_String() {
	days := strings.Fields("sun sun rain rain sun sun sun rain sun")
	weather, err := markov.FromLabelled([][]string{days}, markov.EstimateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(weather)
	fmt.Println(weather.Matrix)
	// Output:
	// from \ to          rain           sun
	// rain       0.333 ± 0.27  0.667 ± 0.27
	// sun          0.4 ± 0.22    0.6 ± 0.22
	// from \ to    rain     sun
	// rain       0.3333  0.6667
	// sun           0.4     0.6
}

package progress_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/progress"
)

// A long run that shows how it is getting on, and keeps its draws on Ctrl-C.
func Example() {
	target := mh.Func(1, func(x []float64) float64 { return -x[0] * x[0] / 2 })

	ctx, stop := progress.Interruptible(context.Background())
	defer stop()
	res, err := mh.Sample(ctx, target, mh.Config{Progress: progress.To(os.Stderr)})
	if errors.Is(err, context.Canceled) && res.Draws != nil {
		fmt.Println("interrupted: these draws may not have converged")
	} else if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sd %.0f\n", res.Draws.SD(0))
	// Output: sd 1
}

package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ergodic/ergodic/markov"
)

func init() {
	commands["markov"] = command{"time one task on a finite chain", benchMarkov}
}

// markovFacts are figures that let a result be checked against a peer's.
type markovFacts map[string]float64

// A markovTask does the timed work and returns a func that describes its result.
type markovTask struct {
	build func(size int) (*markov.Matrix, error)
	size  int
	work  func(m *markov.Matrix) (describe func() markovFacts, err error)
}

var markovTasks = map[string]markovTask{
	"dense_200":            {denseChain, 200, stationaryWork(markov.Automatic, nil)},
	"dense_2000":           {denseChain, 2000, stationaryWork(markov.Automatic, nil)},
	"birth_death":          {birthDeathChain, 1e6, stationaryWork(markov.Automatic, birthDeathError)},
	"birth_death_solved":   {birthDeathChain, 1e6, stationaryWork(markov.Solved, birthDeathError)},
	"batch_queue":          {batchChain, 1e6, stationaryWork(markov.Automatic, nil)},
	"grid":                 {gridChain, 300, stationaryWork(markov.Automatic, gridError)},
	"grid_passage":         {gridChain, 300, passageToCentreWork},
	"random_graph":         {randomChain, 1e5, stationaryWork(markov.Automatic, randomError)},
	"classify_blocks":      {blocksChain, 1e6, classifyWork},
	"classify_birth_death": {birthDeathChain, 1e6, classifyWork},
	"simulate_3":           {readyToWalk(atomChain), 3, simulateWork},
	"simulate_1000":        {readyToWalk(denseChain), 1000, simulateWork},
	"passage_500":          {denseChain, 500, passageWork},
}

func stationaryWork(method markov.Method, relativeError func(*markov.Matrix, []float64) float64) func(*markov.Matrix) (func() markovFacts, error) {
	return func(m *markov.Matrix) (func() markovFacts, error) {
		var pi []float64
		var err error
		if method == markov.Automatic {
			pi, err = m.Stationary()
		} else if laws, e := m.StationaryLaws(context.Background(), markov.StationaryOptions{Method: method}); e != nil {
			err = e
		} else {
			pi = laws[0].P
		}
		return func() markovFacts {
			facts := markovFacts{"first": pi[0], "last": pi[len(pi)-1], "min": floats.Min(pi)}
			if relativeError != nil {
				facts["error"] = relativeError(m, pi)
			}
			return facts
		}, err
	}
}

func classifyWork(m *markov.Matrix) (func() markovFacts, error) {
	classes := m.Classes()
	return func() markovFacts {
		return markovFacts{"classes": float64(len(classes)), "recurrent": float64(len(m.RecurrentClasses()))}
	}, nil
}

// readyToWalk builds a chain's sampling tables before the timing, as the peer does.
func readyToWalk(build func(int) (*markov.Matrix, error)) func(int) (*markov.Matrix, error) {
	return func(size int) (*markov.Matrix, error) {
		m, err := build(size)
		if err == nil {
			_, err = m.Walk(0, rand.NewPCG(0, 0))
		}
		return m, err
	}
}

func simulateWork(m *markov.Matrix) (func() markovFacts, error) {
	walk, err := m.Walk(0, rand.NewPCG(1, 2))
	if err != nil {
		return nil, err
	}
	path, err := markov.Path(context.Background(), walk, 1e7-1)
	return func() markovFacts { return markovFacts{"share_of_state_0": markov.Occupation(path)[0]} }, err
}

func passageWork(m *markov.Matrix) (func() markovFacts, error) {
	times, err := m.MeanPassageMatrix(context.Background())
	return func() markovFacts { return markovFacts{"from_0_to_last": times.At(0, m.Len()-1)} }, err
}

func passageToCentreWork(m *markov.Matrix) (func() markovFacts, error) {
	side := int(math.Sqrt(float64(m.Len())))
	times, err := m.MeanPassageTimes(context.Background(), side/2*(side+1))
	return func() markovFacts { return markovFacts{"from_0": times[0]} }, err
}

// benchMarkov prints the best time of a task as JSON. Each call gets a new
// Matrix, so that no earlier classification is reused.
func benchMarkov(args []string) error {
	flags := flag.NewFlagSet("markov", flag.ExitOnError)
	names := slices.Sorted(maps.Keys(markovTasks))
	name := flags.String("task", "", fmt.Sprint("one of ", names))
	size := flags.Int("size", 0, "states, or the side of the grid (0: as the peers have it)")
	calls := flags.Int("calls", 5, "calls to take the best of")
	if err := flags.Parse(args); err != nil {
		return err
	}
	task, ok := markovTasks[*name]
	if !ok || *calls < 1 {
		return fmt.Errorf("markov needs at least one call and a -task out of %v", names)
	}
	if *size > 0 {
		task.size = *size
	}
	best, facts := math.Inf(1), markovFacts{}
	for call := range *calls {
		m, err := task.build(task.size)
		if err != nil {
			return err
		}
		runtime.GC()
		start := time.Now()
		describe, err := task.work(m)
		if err != nil {
			return err
		}
		best = min(best, time.Since(start).Seconds())
		if call == 0 {
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			facts = describe()
			facts["megabytes"] = float64(memory.Sys) / 1e6 // all that the process has ever held
		}
	}
	facts["seconds"] = best
	return json.NewEncoder(os.Stdout).Encode(facts)
}

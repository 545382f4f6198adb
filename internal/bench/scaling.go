package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"
)

func init() {
	commands["scaling"] = command{"time every package on a small input, a usual one and ten times that", scaling}
}

// A call is the timed part of a job.
type call = func(ctx context.Context) error

// A job is one row of the table. Its largest size is ten times the usual one.
type job struct {
	name, unit   string
	small, usual int
	prepare      func(in input) call // not timed
}

// input is what a job is made from.
type input struct {
	*rand.Rand
	n      int    // the size
	folder string // for files
}

func (in input) fill(n int, value func(i int) float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = value(i)
	}
	return x
}

// must is for preparing a job, which fails only by a mistake here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func scaling(args []string) error {
	flags := flag.NewFlagSet("scaling", flag.ExitOnError)
	only := flags.String("only", "", "a regular expression for the names of the rows")
	seed := flags.Uint64("seed", 1, "the seed of the inputs")
	limit := flags.Duration("limit", 10*time.Second, "cancel a call after this time, and report how late it returns")
	if err := flags.Parse(args); err != nil {
		return err
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	jobs := slices.DeleteFunc(slices.Concat(markovJobs(), drawsJobs(), fitJobs(), samplerJobs()),
		func(j job) bool { return !pattern.MatchString(j.name) })
	if len(jobs) == 0 {
		return fmt.Errorf("no row matches %q", *only)
	}
	folder, err := os.MkdirTemp("", "scaling")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	fmt.Println("| Job | Small, usual size | Small, s | Usual, s | Tenfold, s | Growth | Usual, MB | Tenfold, MB | Growth |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|")
	failed := 0
	for _, j := range jobs {
		if err := j.printRow(*seed, folder, *limit); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", j.name, err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d rows failed", failed, len(jobs))
	}
	return nil
}

func (j job) printRow(seed uint64, folder string, limit time.Duration) error {
	var seconds, megabytes [3]float64
	for k, n := range [3]int{j.small, j.usual, 10 * j.usual} {
		// Quick calls are repeated, each on a new input so that nothing is cached.
		seconds[k] = math.Inf(1)
		for calls, start := 0, time.Now(); calls < 5 && time.Since(start) < 50*time.Millisecond; calls++ {
			s, bytes, err := measureCall(j.prepare(input{rand.New(rand.NewPCG(seed, uint64(n))), n, folder}), limit)
			if err != nil {
				return fmt.Errorf("%d %s: %w", n, j.unit, err)
			}
			seconds[k], megabytes[k] = min(seconds[k], s), float64(bytes)/1e6
		}
	}
	fmt.Printf("| %s | %d, %d %s | %.2g | %.2g | %.2g | %.1f | %.2f | %.1f | %.1f |\n", j.name, j.small, j.usual, j.unit,
		seconds[0], seconds[1], seconds[2], seconds[2]/seconds[1], megabytes[1], megabytes[2], megabytes[2]/megabytes[1])
	return nil
}

// measureCall returns the wall time of a call and the bytes that it allocates.
func measureCall(work call, limit time.Duration) (seconds float64, bytes uint64, err error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools of workspaces
	runtime.ReadMemStats(&before)
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	start := time.Now()
	err = work(ctx)
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	if ctx.Err() != nil {
		err = fmt.Errorf("cancelled after %v, and returned %v later", limit, (took - limit).Round(time.Millisecond))
	}
	return took.Seconds(), after.TotalAlloc - before.TotalAlloc, err
}

// Bench measures the library on the jobs for which its peers are timed. The
// peers' scripts are in the folder peers. Run it with no arguments for a list
// of its commands.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

// A command is one benchmark. Each file registers its own in an init func.
type command struct {
	about string
	run   func(args []string) error
}

var commands = map[string]command{}

func main() {
	if len(os.Args) < 2 || commands[os.Args[1]].run == nil {
		fmt.Fprintln(os.Stderr, "usage: bench COMMAND [flags]")
		for _, name := range slices.Sorted(maps.Keys(commands)) {
			fmt.Fprintf(os.Stderr, "  %-12s %s\n", name, commands[name].about)
		}
		os.Exit(2)
	}
	if err := commands[os.Args[1]].run(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

package chainio_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ergodic/ergodic/diag"
	"github.com/ergodic/ergodic/diag/chainio"
)

func ExampleRead() {
	draws, err := chainio.Read("testdata/run") // run_1.txt, run_2.txt, run.paramnames, run.ranges
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(draws.Names(), draws.NumChains(), draws.Len())
	fmt.Printf("%.2f\n", draws.Mean(0))
	// Output:
	// [tau rate] 2 10
	// 2.19
}

func ExampleLoad() {
	run, err := chainio.Load(chainio.Options{}, "testdata/run_1.txt", "testdata/run_2.txt")
	if err != nil {
		log.Fatal(err)
	}
	for _, note := range run.Notes {
		fmt.Println(note)
	}
	// Output:
	// testdata/run_2.txt: left out the last line, which is half written
}

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "chains")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	draws, err := diag.New(diag.Named("tau"), diag.Chain{Values: [][]float64{{2.1, 2.3, 2.2}}})
	if err != nil {
		log.Fatal(err)
	}

	for _, name := range []string{"run", "run.csv", "run.nc", "run.npy"} {
		if err := chainio.Write(filepath.Join(dir, name), draws); err != nil {
			log.Fatal(err)
		}
	}

	files, _ := os.ReadDir(dir)
	for _, f := range files {
		fmt.Println(f.Name())
	}
	// Output:
	// run.csv
	// run.nc
	// run.npy
	// run.paramnames
	// run.ranges
	// run_1.txt
}

func ExampleStream() {
	dir, err := os.MkdirTemp("", "chains")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	stream := chainio.Stream{Root: filepath.Join(dir, "run"), Params: diag.Named("tau")}
	chain, err := stream.Open(0, chainio.Position{})
	if err != nil {
		log.Fatal(err)
	}
	defer chain.Close()
	if err := chain.Append([]float64{2.2}, -10.5, 3, nil); err != nil {
		log.Fatal(err)
	}
	position, err := chain.Sync() // store it, and pass it to Open to resume
	if err != nil {
		log.Fatal(err)
	}

	draws, err := chainio.Read(stream.Root)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(position.Draws, draws.Param(0))
	// Output: 3 [[2.2 2.2 2.2]]
}

func ExampleReadColumns() {
	columns, err := chainio.ReadColumns("testdata/sources.csv", "flux", "l")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(columns[0], columns[1])
	// Output: [1.5 0.25] [184.5 12]
}

func ExampleReadValues() {
	times, err := chainio.ReadValues("testdata/times.dat")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(times)
	// Output: [0.52 3.1 1.77]
}

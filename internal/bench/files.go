package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/ergodic/ergodic/diag/chainio"
	"github.com/ergodic/ergodic/diag/figure"
)

func init() {
	commands["files"] = command{"time reading chain files, and writing them as others or as a corner plot", benchFiles}
}

// benchFiles does the jobs of the scripts in peers/files.
func benchFiles(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: bench files INPUT [OUTPUT...]")
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	d, err := chainio.Read(args[0])
	if err != nil {
		return err
	}
	results := map[string]float64{"read": time.Since(start).Seconds()}
	runtime.ReadMemStats(&after)
	results["allocated"], results["mean"] = float64(after.TotalAlloc-before.TotalAlloc), d.Mean(0)
	for _, path := range args[1:] {
		start = time.Now()
		if ext := filepath.Ext(path); ext == ".png" || ext == ".pdf" {
			_, err = figure.Corner(path, d, figure.Options{Params: d.Names()[:min(6, d.NumParams())]})
		} else {
			err = chainio.Replace(path, d)
		}
		if err != nil {
			return err
		}
		results["write"] += time.Since(start).Seconds()
	}
	return json.NewEncoder(os.Stdout).Encode(results)
}

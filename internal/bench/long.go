package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/metrics"
	"time"

	"github.com/ergodic/ergodic/mh"
	"github.com/ergodic/ergodic/mh/cluster"
)

func init() {
	commands["checkpoint"] = command{"what saving adds to a run of a given length", inTempDir(benchCheckpoint)}
	commands["stream"] = command{"time and memory of a hundred million streamed draws", inTempDir(benchStream)}
	commands["merge"] = command{"warm-up, file and merge costs of many tasks", inTempDir(benchMerge)}
}

func inTempDir(f func(dir string, args []string) error) func([]string) error {
	return func(args []string) error {
		dir, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		return errors.Join(f(dir, args), os.RemoveAll(dir))
	}
}

// costlyTarget is a correlated, skewed density that wastes so many square roots a call.
func costlyTarget(dim, waste int) mh.Target {
	return mh.Func(dim, func(x []float64) (logp float64) {
		one := 1.0
		for range waste {
			one = math.Sqrt(one)
		}
		before := 0.0
		for _, v := range x {
			z := v - 0.8*before
			logp, before = logp-z*z/2-0.05*math.Exp(z), v
		}
		return logp * one
	})
}

func bytesIn(dir string) (sum int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			sum += info.Size()
		}
	}
	return sum
}

func benchCheckpoint(dir string, args []string) error {
	flags := flag.NewFlagSet("checkpoint", flag.ExitOnError)
	length := flags.Duration("length", time.Minute, "of each run")
	waste := flags.Int("waste", 5000, "square roots per evaluation")
	_ = flags.Parse(args)
	target := costlyTarget(10, *waste)
	timeOf := func(cfg mh.Config) (float64, error) {
		start := time.Now()
		_, err := mh.Sample(context.Background(), target, cfg)
		return time.Since(start).Seconds(), err
	}
	cfg := mh.Config{Draws: 1e8 / (*waste + 200), SkipVerdict: true}
	trial, err := timeOf(cfg)
	if err != nil {
		return err
	}
	cfg.Draws = int(float64(cfg.Draws) * length.Seconds() / trial)
	plain, err := timeOf(cfg)
	if err != nil {
		return err
	}
	cfg.Checkpoint = filepath.Join(dir, "run.ckpt")
	saved, err := timeOf(cfg)
	fmt.Printf("4 x %d draws of 10 parameters: %.2f s plain, %.2f s with a checkpoint of %.0f MB: %+.2f%%\n",
		cfg.Draws, plain, saved, float64(bytesIn(dir))/1e6, 100*(saved/plain-1))
	return err
}

func benchStream(dir string, args []string) error {
	flags := flag.NewFlagSet("stream", flag.ExitOnError)
	draws := flags.Int("draws", 1e8, "in all")
	dim := flags.Int("dim", 2, "parameters")
	files := flags.Bool("files", false, "write chain files and a checkpoint, in place of iterating")
	_ = flags.Parse(args)
	target, cfg := costlyTarget(*dim, 0), mh.Config{Draws: *draws / 4}
	start, seen := time.Now(), 0
	var res *mh.Result
	var err error
	if *files {
		cfg.Output, cfg.Checkpoint = filepath.Join(dir, "run"), filepath.Join(dir, "run.ckpt")
		res, err = mh.Sample(context.Background(), target, cfg)
	} else {
		stream := mh.NewStream(target, cfg)
		for _, err = range stream.Draws(context.Background()) {
			seen++
		}
		res = stream.Result()
	}
	if err != nil {
		return err
	}
	// Go keeps its address space, so this total is a bound on the peak.
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	fmt.Printf("%d draws yielded, %.0f MB written, %d kept: %.1f s, at most %.0f MB of memory\n",
		seen, float64(bytesIn(dir))/1e6, res.Draws.Len(), time.Since(start).Seconds(), float64(mapped[0].Value.Uint64())/1e6)
	return nil
}

func benchMerge(dir string, args []string) error {
	flags := flag.NewFlagSet("merge", flag.ExitOnError)
	tasks := flags.Int("tasks", 250, "of four chains each")
	dim := flags.Int("dim", 10, "parameters")
	_ = flags.Parse(args)
	ctx, target := context.Background(), costlyTarget(*dim, 0)
	warmup, start := 0, time.Now()
	for index := range *tasks {
		calls := 0
		cfg := mh.Config{Checkpoint: dir, Progress: func(p mh.Progress) {
			if p.Phase == mh.Sampling && calls == 0 {
				for _, n := range p.Evaluations {
					calls += n
				}
			}
		}}
		if _, err := (cluster.Task{Index: index, Count: *tasks}).Sample(ctx, target, cfg); err != nil {
			return err
		}
		warmup += calls
	}
	ran, start := time.Since(start), time.Now()
	res, err := cluster.Merge(ctx, target, mh.Config{Checkpoint: dir})
	if res.Draws == nil {
		return err
	}
	fmt.Printf("each task: %d evaluations before its first draw and %d after, %.0f kB, %v\n",
		warmup / *tasks, (res.Evaluations-warmup) / *tasks, float64(bytesIn(dir))/1e3/float64(*tasks), (ran / time.Duration(*tasks)).Round(time.Millisecond/10))
	fmt.Printf("merge of %d chains with %d draws: %.2f s; ESS %.0f, R-hat %.4f\n",
		res.Draws.NumChains(), res.Draws.Len(), time.Since(start).Seconds(), res.Verdict.MinESS, res.Verdict.MaxRHat)
	return err
}

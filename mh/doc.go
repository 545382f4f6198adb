// Package mh draws from probability densities by Markov chain Monte Carlo.
//
// [Sample] takes a [Target], which is a log density, and returns draws that you
// can trust or an error that says why not. It needs no tuning:
//
//	res, err := mh.Sample(ctx, mh.Func(2, logProb), mh.Config{})
//
// It finds the mass, learns the scales and correlations, chooses a method, and
// runs four chains in parallel until R-hat and the effective sample sizes
// suffice. Its one limit: no sampler can report a mode that no chain came near.
//
// [With] gives a Target names, bounds and derived quantities. Package fit builds
// Targets from data and a model.
//
// # Methods
//
// The default chooses between [Metropolis], which then jumps from a fitted
// Student-t density, and [NUTS], which needs a gradient. To use a [Proposal] of
// your own, set it in Metropolis, or step a [Chain] yourself.
//
// [Tempered] wraps any of them to find and weigh separate modes, and gives the
// evidence. [Blocks] gives different parameters to different methods, among them
// [Slice] and [Gibbs]. [FastSlow] spares an expensive part of the density.
// [Ensemble] is emcee's method. Package montecarlo needs no chain.
//
// Package mhtest checks draws and models in your own tests.
//
// # Long runs
//
// Config.Checkpoint saves a run as it goes and resumes it. Config.Output and
// [Stream] hand the draws on in bounded memory. Package progress shows how a run
// is getting on, and package cluster spreads it over Slurm or mpirun tasks.
//
// # Concurrency and randomness
//
// Chains call a Target, and any other func that you hand over, from several
// goroutines at once. One with scratch state must be a [Cloner], or be run with
// Config.Workers set to 1. The draws depend on Config.Seed and not on the number
// of cores, for one version of the library on one kind of processor.
package mh

// Package diag covers what lies between a Markov chain and a result: whether
// the chains have converged, what they say about each parameter, and how
// precisely they say it.
//
// [Draws] holds the chains. Samplers and the package chainio return one, and
// [New] wraps slices of your own. Two calls answer most questions:
// [Draws.Verdict] says in words whether the draws can be trusted and what to
// try if not, and [Draws.Summary] is a table whose digits follow the
// uncertainty.
//
// Every statistic honours repeat counts, importance weights, periodic
// parameters and chains of different lengths. It is NaN where it is undefined,
// and a verdict never takes NaN for a pass. For plain chains, R-hat, ESS and
// MCSE are those of Vehtari et al. (2021), as in R's posterior package.
//
// Parameters and chains are numbered from 0, and a number out of range panics
// as a slice index does. No method changes a Draws, so goroutines may share
// one.
package diag

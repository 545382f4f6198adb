// Package ergodic is a library for Markov chains, Markov chain Monte Carlo,
// convergence diagnostics and likelihood fits. It gives a posterior that you can
// trust, with no tuning, or an error that says why not.
//
// This package holds no code. Start with the one that fits your problem:
//
//   - [github.com/ergodic/ergodic/fit]: you have data and a model, and want
//     the best fit or the posterior. fit/expr adds exact gradients.
//   - [github.com/ergodic/ergodic/mh]: you have a log density, and want draws.
//   - [github.com/ergodic/ergodic/diag]: you have draws, and want a verdict
//     and summaries. diag/chainio reads and writes them, and diag/figure draws them.
//   - [github.com/ergodic/ergodic/markov]: you have a finite chain.
package ergodic

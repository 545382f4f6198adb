// Package montecarlo has the methods that need no Markov chain: [Reject] and
// [Importance] draw from a target, and [Integrate] and [Volume] estimate
// integrals. Their points are independent, so there is no warm-up and no R-hat,
// but they need a proposal that is close to the target, and that gets harder
// with every dimension. Beyond a few, use mh.Sample.
//
// A proposal is any normalised density that can be drawn from, which package mh
// calls a Prior. mh.FlatPrior makes one on a box, and mh.IndependentPrior one from
// gonum's univariate distributions.
//
// The work is shared among all cores, with the same result on any number. Funcs
// are therefore called from several goroutines at once, unless Options.Workers
// is 1, and a Target with scratch state must be an mh.Cloner.
//
// gonum's samplemv has the first two methods too. It is not used because it runs
// on one core, cannot be cancelled, does not end if nothing is accepted, and does
// not say where an envelope failed.
package montecarlo

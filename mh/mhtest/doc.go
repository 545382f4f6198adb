// Package mhtest checks draws and models from your own unit tests.
//
// [Mean], [SD], [Quantile], [Marginal] and [Agree] compare draws with a known
// answer. Their tolerance is [MaxZ] Monte Carlo standard errors, taken from the
// draws themselves, so there is none to choose, and a longer run makes a sharper
// test. Each reports through t.Errorf and tells whether it passed.
//
// Where no answer is known, [Calibrate] tests a model and its sampler together
// on simulated data.
package mhtest

// Package markov simulates Markov chains and solves finite ones.
//
// A [Chain] is anything with a state and a step: a [Walk], a sampler of package
// mh, or a type of your own. [States] iterates over one, [Path] records it and
// [Paths] runs many in parallel.
//
// A [Matrix] holds the transition probabilities of a finite chain, dense or
// sparse. Row i is the law of the state after i, and states count from 0. Build
// one with [New] or [NewSparse], estimate one with [FromSequences], or take
// [Ehrenfest], [BirthDeath], [RandomWalk] or [Metropolis]. Then ask for
//
//   - its structure: [Matrix.Classes], [Matrix.IsErgodic], [Matrix.WriteDOT];
//   - its equilibrium: [Matrix.Stationary], [Matrix.StationaryLaws], [Matrix.Limit];
//   - its course in time: [Matrix.Evolve], [Matrix.Power], [Matrix.MixingTime];
//   - where it ends and when: [Matrix.AbsorptionProbabilities],
//     [Matrix.AbsorptionTime], [Matrix.MeanPassageTimes].
//
// Stationary laws, absorption probabilities and mean times have a small
// relative error in every component, however rare a transition or a state is;
// where that cannot be had, there is an error instead. The entries off the
// diagonal define the chain, so a state that is left with probability 1e-20 is
// not absorbing. A mean time too large for a float64 is +Inf.
package markov

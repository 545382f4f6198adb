// Package cluster spreads a run over the tasks of a Slurm job array, of srun or
// of mpirun. The same program runs unchanged on a laptop, as the only task.
//
// Each task calls [Sample], which runs chains of its own and saves them in a
// folder on shared storage. The tasks do not talk to each other, and need not
// run at the same time. One that is pre-empted or killed goes on from its last
// save when it is run again.
//
// Afterwards [Merge] pools the chains, judges their convergence, and names any
// task that is missing, unfinished or does not belong. If the draws fall short,
// running the tasks again extends them.
//
// The folder examples/cluster has a whole program with its sbatch script.
package cluster

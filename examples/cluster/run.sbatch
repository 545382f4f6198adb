#!/bin/bash
# Eight tasks of four chains each. Submit it from the folder with the binary, on
# storage that all nodes share; arguments go to the program. To finish or extend
# a run, submit it again.
#
#SBATCH --job-name=pendulum
#SBATCH --array=0-7
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --output=pendulum-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
# SIGTERM comes two minutes before the time is up, for a last save:
#SBATCH --signal=B:TERM@120

exec ./cluster "$@"

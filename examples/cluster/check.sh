#!/bin/bash
# Runs this example on a real Slurm of one node and under mpirun. One task of an
# array is requeued and one is killed, and the merged draws must equal, byte for
# byte, those of runs under srun and mpirun that nothing disturbed.
#
# It needs root and Debian's slurmctld, slurmd, slurm-client, openmpi-bin and
# iproute2. All of it runs in new namespaces with loopback as the only network,
# and every process ends with the script. The Slurm settings turn authentication
# off: they are for this closed test alone.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [ "$$" != 1 ]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	go build -C "$here" -o "$work/cluster" .
	cd "$work"
	unshare --net --uts --pid --mount-proc --kill-child bash "$here/check.sh" || {
		tail -n 20 ./*.log
		exit 1
	}
	exit
fi

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# await COMMAND... tries for two minutes.
await() {
	for _ in $(seq 600); do
		if "$@"; then return; fi
		sleep 0.2
	done
	fail "timed out: $*"
}
node_is_up() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }
is_pending() { [ -n "$(squeue --noheader --states=pending --jobs="$1")" ]; }
is_sampling() { grep -qs msg=sampling "pendulum-$1.log"; }

[ "$(ip -brief link | wc -l)" = 1 ] || fail "the network has more than loopback"
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no address

export SLURM_CONF=$PWD/slurm.conf
mkdir state spool
cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=none
MailProg=/bin/true
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=localhost Default=YES
CONF
slurmctld
slurmd
await node_is_up
flags=(-save 200ms -substeps 200 -ess 8000) # some seconds of sampling per task

echo "== $(sbatch --version): an array of two tasks"
job=$(sbatch --parsable --array=0-1 "$here/run.sbatch" -folder array "${flags[@]}")
await is_sampling 0
scontrol requeue "${job}_0" # as pre-emption does: SIGTERM, then back to the queue
await is_sampling 1
scancel --batch --signal=KILL "${job}_1"
await is_pending "${job}_0"
scontrol update JobId="${job}_0" StartTime=now+3 # not in two minutes, nor in the second of its end
await queue_is_empty
grep "stopped while sampling" pendulum-0.log || fail "task 0 was not interrupted"
grep "msg=finished" pendulum-0.log || fail "task 0 did not finish after its requeue"

echo "== the merge must name the killed task"
if ./cluster -folder array "${flags[@]}" -merge >merge.log 2>&1; then fail "the merge passed"; fi
grep "unfinished tasks: 1;" merge.log || fail "the merge did not name task 1"

echo "== submit that task again, and merge"
sbatch --wait --array=1 "$here/run.sbatch" -folder array "${flags[@]}"
./cluster -folder array "${flags[@]}" -merge -out draws/array/run

# undisturbed NAME LAUNCHER... compares a run under the launcher with the array's.
undisturbed() {
	echo "== ${*:2}"
	"${@:2}" ./cluster -folder "$1" "${flags[@]}" >"$1.log" 2>&1
	./cluster -folder "$1" "${flags[@]}" -merge -out "draws/$1/run" >>"$1.log"
	diff --recursive --brief draws/array "draws/$1" || fail "the draws under $1 differ"
	echo "the same draws"
}
undisturbed srun srun -n 2
undisturbed mpirun mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 2
echo PASSED

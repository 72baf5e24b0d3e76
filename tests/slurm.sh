#!/usr/bin/env bash
# Runs the demo through a real one-node Slurm on loopback, in a temporary folder.
# Needs root, Debian's slurm-wlm and munge, and the extra `slurm`:  tests/slurm.sh [TARGET]...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
chmod 755 "$work"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT

host=$(hostname -s)
export SLURM_CONF=$work/slurm.conf PATH=$root/.venv/bin:$PATH
cat >"$SLURM_CONF" <<CONF
ClusterName=twinlight
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MinJobAge=43200
JobCompType=jobcomp/filetxt
JobCompLoc=$work/finished
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=128000
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
echo "CgroupPlugin=cgroup/v1" >"$work/cgroup.conf"
mkdir "$work"/{state,spool,run,bin}
# Snakemake clears SLURM_* inside a job, and an srun with no configuration would go looking for one.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$work/bin/srun"
chmod +x "$work/bin/srun"
PATH=$work/bin:$PATH
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munged.pid" --seed-file "$work/munged.seed" 2>"$work/munged.log" &
sleep 1
slurmctld -D 2>"$work/slurmctld.log" &
slurmd -D 2>"$work/slurmd.log" &
timeout 60 srun true || { tail "$work"/*.log; exit 1; }

cd "$work/run"
snakemake --snakefile "$root/Snakefile" --profile "$root/profiles/slurm" --cores "$(nproc)" \
    --slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 5 \
    --config embedding_jobs=2 -- "${@:-results/table2.csv}" ||
    { tail -n 30 .snakemake/slurm_logs/*/*/*.log; exit 1; }
cat results/table2.csv
completed=$(grep -c JobState=COMPLETED "$work/finished")
echo "Slurm completed $completed jobs."
[ "$completed" -ge 8 ]

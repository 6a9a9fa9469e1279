#!/usr/bin/env bash
# Usage: slurm.sh COMMAND...
# Runs a command with a Slurm cluster of one node, which listens on 127.0.0.1 only.
set -euo pipefail

# Slurm listens on the address of the host's name. If that is another, root gives it a private name.
if [[ $(getent ahostsv4 "$(hostname)") != "127.0.0.1 "* ]]; then
    [[ $(hostname) != localhost ]]
    exec unshare --uts sh -c 'hostname localhost && exec bash "$@"' sh "$0" "$@"
fi

# Prints a port that no socket has. It is below the range that the kernel hands out.
free_port() {
    local port=$1
    while grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; do
        ((port++))
    done
    echo "$port"
}

# Usage: await SECONDS COMMAND...
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

node_is_idle() { [[ $(sinfo -h -o %t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue -h 2>/dev/null) ]]; }
has_ended() { ! grep -qs '^State:\s*[^Z[:space:]]' "/proc/$1/status"; }

stop_slurm() {
    local status=$? file pid
    set +e
    scancel --partition=tests --signal=KILL --full 2>/dev/null
    scancel --partition=tests 2>/dev/null && await 20 queue_is_empty
    for file in "$cluster"/*.pid; do
        pid=$(cat "$file" 2>/dev/null) && kill "$pid" && { await 10 has_ended "$pid" || kill -KILL "$pid"; }
    done
    ((status == 0)) || tail -n 20 "$cluster"/*.log
    rm -rf "$cluster"
    exit "$status"
}

start_slurm() {
    local controller_port node_port
    controller_port=$(free_port $((20000 + RANDOM % 10000)))
    node_port=$(free_port $((controller_port + 1)))
    # The tests may themselves run in a job of a real cluster.
    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
    cluster=$(mktemp -d)
    export SLURM_CONF=$cluster/slurm.conf
    mkdir "$cluster/state" "$cluster/spool"
    cat >"$SLURM_CONF" <<EOF
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
DefMemPerCPU=1000
MessageTimeout=60
MailProg=/bin/true
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/controller.pid
SlurmdPidFile=$cluster/node.pid
SlurmctldLogFile=$cluster/controller.log
SlurmdLogFile=$cluster/node.log
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=$node_port CPUs=4 RealMemory=4000
PartitionName=tests Nodes=ALL Default=YES State=UP
EOF
    trap stop_slurm EXIT
    trap 'exit 1' HUP INT TERM
    /usr/sbin/slurmctld
    /usr/sbin/slurmd -N n1
    await 60 node_is_idle
}

start_slurm
"$@"

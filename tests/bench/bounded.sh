#!/usr/bin/env bash
# The log's size, the slowdown and the import's time, for a job and for one 100 times as long.
. "$(dirname "$0")/common.sh"

have mpicc mpirun || exit 0
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
mpicc -O2 -g -o job "$ROOT/tests/bench/job.c"
REPEATS=1

# compare KIND ROUNDS LAUNCHER [GOAL...]: the goal is for the slowdown.
compare() {
    rm -rf logs
    measure alone $3 ./job "$1" "$2"
    measure light $3 "$CATSCOPE" record --logs logs -- ./job "$1" "$2"
    measure import "$CATSCOPE" import --force -o job.catsdb logs
    ratio "$2 rounds: against the program alone" "${cpu[light]}" "${cpu[alone]}" s "${@:4}"
    figure "  the largest log" "$(calculate "$(stat -c %s logs/* | sort -n | tail -n 1) / 2^20")" \
        MiB at-most 32
    figure "  the import" "${cpu[import]}" s
}

heading "Allocations and frees, and nothing else"
compare churn 5000000 env
compare churn 500000000 env at-most 5

heading "Failed polls, and nothing else"
compare poll 500000 "mpirun -n 1"
compare poll 50000000 "mpirun -n 1" at-most 5

heading "Halo exchanges on two ranks, and nothing else"
compare halo 10000 "mpirun -n 2"
compare halo 1000000 "mpirun -n 2"

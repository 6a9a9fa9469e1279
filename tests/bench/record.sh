#!/usr/bin/env bash
# The cost of `catscope record --mode light`, beside the program alone, perf and heaptrack.
. "$(dirname "$0")/common.sh"

programs=$ROOT/tests/data/programs

# Each run gets a new folder, and the time of making it.
light=(sh -c 'exec "$0" record --logs "$(mktemp -d logs.XXXXXX)" -- "$@"' "$CATSCOPE")

# least NAME COMMAND...: keeps the least times of the runs so far.
least() {
    measure_once latest "${@:2}"
    holds "${cpu[latest]} < ${cpu[$1]:-1e9}" && cpu[$1]=${cpu[latest]}
    holds "${wall[latest]} < ${wall[$1]:-1e9}" && wall[$1]=${wall[latest]}
    rm -rf logs.*
}

# A few percent drown in the drift of a shared machine, unless the two take many turns.
TURNS=12

heading "Light recording of a compute-bound program"
cc -O2 -g -o stencil "$ROOT/examples/demo/stencil.c"
has_perf=false
have perf && perf record -o perf.data true &>/dev/null && has_perf=true
for ((turn = 0; turn < TURNS; turn++)); do
    least stencil ./stencil 1024 300
    least recorded_stencil "${light[@]}" ./stencil 1024 300
    if $has_perf; then
        least perf_stencil perf record -g -o perf.data ./stencil 1024 300
    fi
done
ratio "stencil, against the program alone" "${cpu[recorded_stencil]}" "${cpu[stencil]}" s at-most 1.02
if $has_perf; then
    ratio "stencil, against perf record -g" "${cpu[recorded_stencil]}" "${cpu[perf_stencil]}" s at-most 1
fi

heading "Light recording of an MPI program on two ranks"
if have mpicc mpirun; then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    mpicc -O2 -g -o halo "$programs/halo.c"
    for ((turn = 0; turn < TURNS; turn++)); do
        least halo mpirun -n 2 ./halo 5000
        least recorded_halo mpirun -n 2 "${light[@]}" ./halo 5000
    done
    ratio "halo, 45,000 calls a rank: wall time" "${wall[recorded_halo]}" "${wall[halo]}" s at-most 1.05
fi

heading "Light recording of formatted output, and nothing else"
cat >numbers.c <<'END'
#include <stdio.h>
int main(void) { for (int i = 0; i < 5000000; i++) printf("%d\n", i); }
END
printf "do i = 1, 500000\n  write(*, '(i8, e14.6)') i, 1.1 * i\nend do\nend\n" >numbers.f90
for build in "cc numbers.c" "gfortran numbers.f90"; do
    have "${build% *}" || continue
    $build -O2 -g -o numbers
    unset 'cpu[numbers]' 'cpu[recorded_numbers]'
    for ((turn = 0; turn < TURNS; turn++)); do
        least numbers ./numbers
        least recorded_numbers "${light[@]}" ./numbers
    done
    ratio "${build#* }, against the program alone" "${cpu[recorded_numbers]}" "${cpu[numbers]}" s
done

heading "Light recording of 5 million allocations"
cc -O1 -g -o churn "$programs/churn.c"
measure alone ./churn 5000000
measure light "${light[@]}" ./churn 5000000
ratio "against the program alone" "${cpu[light]}" "${cpu[alone]}" s
if have heaptrack; then
    measure peer heaptrack -o churn.heaptrack ./churn 5000000
    ratio "against heaptrack: processor time" "${cpu[light]}" "${cpu[peer]}" s at-most 1
    ratio "against heaptrack: wall time" "${wall[light]}" "${wall[peer]}" s at-most 1
fi

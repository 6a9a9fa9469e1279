#!/usr/bin/env bash
# The cost of `catscope record --mode light`, beside the program alone and beside heaptrack.
. "$(dirname "$0")/common.sh"

programs=$ROOT/tests/data/programs

# Each run gets a new folder, and the time of making it.
light=(sh -c 'exec "$0" record --logs "$(mktemp -d logs.XXXXXX)" -- "$@"' "$CATSCOPE")

heading "Light recording of a compute-bound program"
cc -O2 -g -o stencil "$ROOT/examples/demo/stencil.c"
measure alone ./stencil 1024 300
measure light "${light[@]}" ./stencil 1024 300
ratio "stencil, against the program alone" "${cpu[light]}" "${cpu[alone]}" s at-most 1.05

heading "Light recording of an MPI program on two ranks"
if have mpicc mpirun; then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    mpicc -O2 -g -o halo "$programs/halo.c"
    measure alone mpirun -n 2 ./halo 20000
    measure light mpirun -n 2 "${light[@]}" ./halo 20000
    ratio "halo, 180,000 calls a rank: wall time" "${wall[light]}" "${wall[alone]}" s at-most 1.05
fi

heading "Light recording of 5 million allocations"
cc -O1 -g -o churn "$programs/churn.c"
measure alone ./churn 5000000
measure light "${light[@]}" ./churn 5000000
ratio "against the program alone" "${cpu[light]}" "${cpu[alone]}" s
figure "log, for each allocation and its free" \
    "$(calculate "$(bytes_in "$(ls -dt logs.* | head -n 1)") / 5000000")" bytes
if have heaptrack; then
    measure peer heaptrack -o churn.heaptrack ./churn 5000000
    ratio "against heaptrack: processor time" "${cpu[light]}" "${cpu[peer]}" s at-most 1
    ratio "against heaptrack: wall time" "${wall[light]}" "${wall[peer]}" s at-most 1
fi

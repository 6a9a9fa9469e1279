# Traces that are wide and not long: their import, and first screens against a small store's.
. "$(dirname "$0")/common.sh"

# limited MIB COMMAND...
limited=(bash -c 'ulimit -v $(($0 * 1024)) && exec "$@"')

status=0

import_under_limit() {
    measure_once import "${limited[@]}" 512 "$CATSCOPE" import -o "$1.catsdb" "$1"
    figure "import under ulimit -v 512 MiB" "${cpu[import]}" s
    figure "  its RSS" "${resident[import]}" MiB
}

# first_screens WIDE SMALL PANE-KEY...
first_screens() {
    local wide=$1.catsdb small=$2.catsdb key words
    "$CATSCOPE" import -o "$small" "$2" 2>/dev/null
    for key in summary "${@:3}"; do
        words=(--screen 200x50 --keys "$key")
        [[ $key == summary ]] && words=(report summary)
        measure small "${limited[@]}" 256 "$CATSCOPE" "${words[@]}" "$small"
        if ! measure wide "${limited[@]}" 256 "$CATSCOPE" "${words[@]}" "$wide"; then
            status=1
            continue
        fi
        ratio "$key, under 256 MiB, against a small store" "${cpu[wide]}" "${cpu[small]}" s at-most 10
    done
}

heading "10^6 contexts, each with a name of its own"
"$BUILD/bench/wide" names 1000000 >names.json
"$BUILD/bench/wide" names 100 >few-names.json
import_under_limit names.json
first_screens names.json few-names.json 1 2 3 4 5 c

heading "4,096 ranks with 1,000 allocation sites each"
mkdir ranks few-ranks
"$BUILD/bench/wide" logs ranks 4096 1000 10
"$BUILD/bench/wide" logs few-ranks 4 10 10
import_under_limit ranks
first_screens ranks few-ranks 1 4 5 6 8 9 c

heading "10^7 live blocks"
mkdir blocks
"$BUILD/bench/wide" blocks blocks 10000000
import_under_limit blocks

if [[ -x $BUILD/catscope-mpi ]] && have mpirun; then
    heading "catscope-mpi on two ranks, against one: the 4,096 ranks"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    for count in 1 2; do
        measure_once "ranks$count" mpirun -n "$count" \
            sh -c 'exec "$0" "rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" "$@"' \
            "$BUILD/bench/measure" "$BUILD/catscope-mpi" import --force -o mpi.catsdb ranks
        read -r "cpu[leader$count]" _ "resident[leader$count]" <rank0
    done
    # Rank 0 has a share like any other, and the serial steps too.
    ratio "speed-up, by the processor time of rank 0" "${cpu[leader1]}" "${cpu[leader2]}" s
    figure "  its RSS" "${resident[leader2]}" MiB
    ratio "speed-up, by the wall" "${wall[ranks1]}" "${wall[ranks2]}" s
fi
exit $status

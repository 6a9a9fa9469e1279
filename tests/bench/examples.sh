#!/usr/bin/env bash
# What following catscope's findings gains on the examples, by Massif, Cachegrind and a trace.
. "$(dirname "$0")/common.sh"

examples=$BUILD/examples

# peak PROGRAM...: the heap's peak in bytes.
peak() {
    valgrind -q --tool=massif --peak-inaccuracy=0 --massif-out-file=massif "$@" >/dev/null
    sed -n 's/^mem_heap_B=//p' massif | sort -n | tail -n 1
}

# simulate NAME PROGRAM...: sets references[NAME] and misses[NAME], of data in a last level of 1 MiB.
declare -A references misses
simulate() {
    local name=$1
    shift
    valgrind -q --tool=cachegrind --cache-sim=yes --I1=32768,8,64 --D1=32768,8,64 --LL=1048576,16,64 \
        --cachegrind-out-file=counts "$@" >/dev/null 2>&1
    read -r "references[$name]" "misses[$name]" \
        < <(awk '/^summary:/ { print $5 + $8, $7 + $10 }' counts)
}

# over_network COMMAND...: runs it where the loopback device is private and as slow as 1 Gbit/s.
over_network() {
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo \
        unshare --map-root-user --net sh -c 'ip link set lo mtu 9000 up &&
            tc qdisc add dev lo root tbf rate 1gbit burst 16k latency 100ms && exec "$@"' sh "$@"
}

# waiting PROGRAM [WRAPPER]: the milliseconds that two ranks together spend in MPI_Waitall.
waiting() {
    rm -rf logs
    ${2:-} mpirun -n 2 "$CATSCOPE" record --mode light --logs logs -- "$1" 64 48 >/dev/null 2>&1
    "$CATSCOPE" report profile --csv logs | awk -F, '
        NR == 1 { for (at = 1; at <= NF; at++) column[$at] = at }
        $column["name"] == "MPI_Waitall" { sum += $column["inclusive"] }
        END { printf "%.1f", sum / 1e6 }'
}

# elapsed PROGRAM: the milliseconds of two ranks over that network, with their start.
elapsed() {
    local start
    start=$(date +%s%N)
    over_network mpirun -n 2 "$1" 64 48 >/dev/null
    echo $((($(date +%s%N) - start) / 1000000))
}

if have valgrind; then
    heading "hydro, as written against tuned"
    after=$(peak "$examples/hydro-tuned")
    ratio "peak by Massif" "$(peak "$examples/hydro")" "$after" B at-least 3
    predicted=$("$CATSCOPE" report findings --json "$ROOT/tests/data/format-1/hydro.catsdb" |
        sed -n '0,/.*"peak_with_all": \([0-9]*\).*/s//\1/p')
    ratio "tuned, against the prediction" "$after" "$predicted" B at-most 1.05

    heading "climate, as written against tuned"
    simulate before "$examples/climate" 4000 6
    simulate after "$examples/climate-tuned" 4000 6
    ratio "data references by Cachegrind" "${references[before]}" "${references[after]}" ""
    ratio "last-level misses" "${misses[before]}" "${misses[after]}" ""
    measure before "$examples/climate"
    measure after "$examples/climate-tuned"
    ratio "processor time" "${cpu[before]}" "${cpu[after]}" s
fi

if have valgrind mpirun "$examples/sparse"; then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    heading "sparse, as written against tuned"
    ratio "peak by Massif" "$(peak "$examples/sparse" 64)" "$(peak "$examples/sparse-tuned" 64)" B
    ratio "waiting for the halo on two ranks" "$(waiting "$examples/sparse")" \
        "$(waiting "$examples/sparse-tuned")" ms
    if have unshare ip tc && over_network true; then
        ratio "the same over TCP at 1 Gbit/s" "$(waiting "$examples/sparse" over_network)" \
            "$(waiting "$examples/sparse-tuned" over_network)" ms
        ratio "the whole run there" "$(elapsed "$examples/sparse")" \
            "$(elapsed "$examples/sparse-tuned")" ms
    fi
fi

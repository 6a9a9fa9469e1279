# Opening a store, the time of a frame, and the bytes that a key sends.
# BILLION=PATH adds a store of 10^9 events, and makes it there from a pipe if it is missing.
if [[ -n ${BILLION:-} ]]; then
    BILLION=$(realpath -m "$BILLION")
fi
. "$(dirname "$0")/common.sh"

GENERATE=$BUILD/bench/generate

# generated STORE KIND CALLS THREADS: measures "import".
generated() {
    measure_once import "$CATSCOPE" import -o "$1" - < <("$GENERATE" "${@:2}")
}

# opening NAME STORE: measures NAME-screen and NAME-summary.
opening() {
    measure "$1-screen" "$CATSCOPE" --screen 200x50 "$2"
    measure "$1-summary" "$CATSCOPE" report summary "$2"
}

# frames LABEL STORE
frames() {
    local times median slow slowest
    times=$(ulimit -v 262144 && "$BUILD/bench/frames" "$2")
    read -r median slow slowest <<<"$times"
    figure "$1 (median $median, most $slowest)" "$slow" ms at-most 16
}

# sent LABEL STORE KEYS GOAL: after zooming in three times.
sent() {
    local sizes median most
    sizes=$("$BUILD/bench/sent" +++ "$3" "$CATSCOPE" "$2")
    read -r median most <<<"$sizes"
    figure "$1 (median $median)" "$most" B at-most "$4"
}

heading "Opening $TENTHS million recorded calls"
if have uftrace script; then
    measure_once recording uftrace record --no-libcall --no-event -d calls.data \
        "$BUILD/bench/workload-pg" calls $((TENTHS * 1000000))
    measure_once import "$CATSCOPE" import -o calls - < <(uftrace dump -d calls.data --chrome)
    REPEATS=1 measure peer env TERM=xterm script -qec "uftrace tui -d calls.data" /dev/null <<<q
    opening calls calls
    ratio "uftrace tui against the first screen" "${cpu[peer]}" "${cpu[calls-screen]}" s $(in_full at-least 50)
    ratio "uftrace tui against the summary" "${cpu[peer]}" "${cpu[calls-summary]}" s $(in_full at-least 50)
    rm -r calls.data
fi

generated threads chrome-sorted $((TENTHS * 500000)) 64
if [[ -n ${BILLION:-} ]]; then
    heading "10^9 events on 64 threads"
    if [[ ! -e $BILLION ]]; then
        generated "$BILLION" chrome-sorted 500000000 64
        figure "import from a pipe" "${cpu[import]}" s
        figure "resident" "${resident[import]}" MiB at-most 128
    fi
    opening small threads
    opening billion "$BILLION"
    ratio "first screen against $TENTHS million events" "${cpu[billion-screen]}" "${cpu[small-screen]}" s
    ratio "summary against $TENTHS million events" "${cpu[billion-summary]}" "${cpu[small-summary]}" s
    if [[ -v cpu[peer] ]]; then
        ratio "uftrace tui above against the first screen" "${cpu[peer]}" "${cpu[billion-screen]}" s \
            $(in_full at-least 50)
    fi
fi

heading "A frame at 200x50 under ulimit -v 256 MiB: the 99th percentile"
generated tracks chrome-sorted $((TENTHS * 500000)) 10000
generated heap heaptrack $((TENTHS * 1000000)) 1
frames "$TENTHS million events" threads
frames "10,000 tracks" tracks
frames "$TENTHS million allocations" heap
if [[ -n ${BILLION:-} ]]; then
    frames "10^9 events" "$BILLION"
fi

heading "The most bytes that a key sends at 80x24"
"$CATSCOPE" import -o demo "$ROOT/examples/demo/stencil.lackey.zst" \
    --exe "$ROOT/examples/demo/stencil.elf" 2>/dev/null
for store in demo threads heap; do
    sent "$store: a move or scroll" "$store" jjjjjjjjjjjjjjjjjjjjjjkkkk 400
    sent "$store: a pan" "$store" LLLLHHH 4096
done

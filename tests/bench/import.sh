# Import against each format's own reader: time, memory, growth and the size of the store.
. "$(dirname "$0")/common.sh"

GENERATE=$BUILD/bench/generate
MEGABYTE=1000000

# import_of TRACE [OPTION...]: measures "ours".
import_of() {
    measure ours "$CATSCOPE" import --force -o store "$@"
}

# judge_store TRACE: its memory, and its store's size against zstd -3 of the source.
judge_store() {
    local packed
    packed=$(find "$1" -type f -exec zstd -dcf {} + | zstd -3 | wc -c)
    figure "resident" "${resident[ours]}" MiB at-most 128
    ratio "store against zstd -3" "$(calculate "$(bytes_in store) / $MEGABYTE")" \
        "$(calculate "$packed / $MEGABYTE")" MB $(in_full at-most 1)
}

# The least processor time and wall time of JSON.parse itself, without reading the file or starting Node.
parse_time() {
    local run
    for ((run = 0; run < REPEATS; run++)); do
        node -e 'const text = require("fs").readFileSync(process.argv[1], "utf8");
                 const before = process.cpuUsage(), start = performance.now();
                 JSON.parse(text);
                 const used = process.cpuUsage(before);
                 console.log((used.user + used.system) / 1e6, (performance.now() - start) / 1e3);' "$1"
    done | sort -n | sed -n 1p
}

# json KIND COMMAND...: it writes 200 MB, in full.
json() {
    "${@:2}" >trace.json
    heading "$1, $(($(bytes_in trace.json) / MEGABYTE)) MB"
    if have node; then
        read -r "cpu[peer]" "wall[peer]" < <(parse_time trace.json)
        import_of trace.json --jobs 1
        ratio "JSON.parse against one job" "${cpu[peer]}" "${cpu[ours]}" s $(in_full at-least 4)
        import_of trace.json --jobs 2
        ratio "JSON.parse against two jobs, by the wall" "${wall[peer]}" "${wall[ours]}" s $(in_full at-least 6)
    fi
    gzip trace.json
    measure peer gzip -dc trace.json.gz
    import_of trace.json.gz --jobs 2
    ratio "from gzip, against gzip -dc, by the wall" "${wall[ours]}" "${wall[peer]}" s $(in_full at-most 0.6)
    judge_store trace.json.gz
    rm trace.json.gz
}

# against PEER TRACE [FILE]: the peer reads FILE, or else the trace.
against() {
    import_of "$2" --jobs 1
    if have "$1"; then
        measure peer "$1" "${3:-$2}"
        ratio "import, one job, against $1" "${cpu[ours]}" "${cpu[peer]}" s at-most 1.5
        import_of "$2" --jobs 2
        ratio "two jobs, by the wall" "${wall[ours]}" "${wall[peer]}" s at-most 1.5
    fi
    judge_store "$2"
}

heap() {
    heading "heaptrack, generated: $TENTHS million allocations from 30,000 stacks"
    "$GENERATE" heaptrack $((TENTHS * 1000000)) 1 | zstd -q >generated.zst
    against heaptrack_print generated.zst

    heading "heaptrack, recorded: $TENTHS million allocations in a search tree"
    have heaptrack || return 0
    measure_once recording heaptrack -o recorded "$BUILD/bench/workload" allocations $((TENTHS * 1000000))
    against heaptrack_print recorded.*
}

log() {
    heading "Our own log, without a limit: $((TENTHS * 500000)) allocations"
    cc -O1 -g -o churn "$ROOT/tests/data/programs/churn.c"
    measure_once recording "$CATSCOPE" record --log-limit none --logs logs -- ./churn $((TENTHS * 500000))
    import_of logs --jobs 1
    ratio "import, one job, against recording" "${cpu[ours]}" "${cpu[recording]}" s at-most 1.5
    import_of logs --jobs 2
    ratio "two jobs, by the wall" "${wall[ours]}" "${wall[recording]}" s at-most 1.5
    rm -r logs
}

files() {
    heading "Eight Chrome traces from gzip"
    local rank
    for rank in {0..7}; do
        "$GENERATE" chrome-unsorted $((TENTHS * 30000)) 4 "$rank" | gzip -1 >"rank$rank.json.gz"
    done
    import_of rank*.json.gz --jobs 1
    local alone=${wall[ours]}
    import_of rank*.json.gz
    ratio "one job against the default, by the wall" "$alone" "${wall[ours]}" s
    rm rank*.json.gz
}

otf2() {
    heading "OTF2: $((TENTHS * 500000)) calls on 32 ranks, with messages"
    have otf2-print || return 0
    "$GENERATE" otf2 $((TENTHS * 500000)) 32
    against otf2-print otf2 otf2/traces.otf2
    local alone=${cpu[ours]}
    import_of otf2 --jobs 4
    ratio "four processes and their merge against one" "${cpu[ours]}" "$alone" s
    rm -r otf2
}

# from_pipe NAME CALLS: shuffled events, which must all be sorted on disk.
from_pipe() {
    measure_once "$1" bash -c 'ulimit -v 524288; exec "$0" import --force -o store -' "$CATSCOPE" \
        < <("$GENERATE" chrome-shuffled "$2" 64)
}

growth() {
    heading "Shuffled events from a pipe, under ulimit -v 512 MiB"
    from_pipe few $((TENTHS * 150000))
    from_pipe many $((TENTHS * 1500000))
    ratio "$((TENTHS * 1500000)) events against a tenth as many" "${cpu[many]}" "${cpu[few]}" s at-most 12
    figure "resident" "${resident[many]}" MiB at-most 128
}

# cost_of LABEL SEPARATOR AWK: the memory for each of the things that AWK prints for `n`.
cost_of() {
    local count
    for count in 200000 400000; do
        measure_once "$count" "$CATSCOPE" import --force -o store - \
            < <(awk "BEGIN { printf \"$2\"; for (n = 1; n <= $count; n++) { $3 } }")
    done
    figure "$1" "$(calculate "(${resident[400000]} - ${resident[200000]}) * 1048576 / 200000")" B
}

costs() {
    local event='printf "{\"ph\":\"%s\",\"name\":\"%s\",\"tid\":%d,\"ts\":%d,\"dur\":%d},\n"'
    heading "Memory for each distinct thing"
    cost_of "a name of 20 bytes, with its site and context" "[" \
        "$event, \"X\", sprintf(\"name%016d\", n), 1, n * 4, 1"
    cost_of "a context" "[" \
        "$event, \"X\", \"f\" n % 1000, 1, n * 4, 3; $event, \"X\", \"g\" int(n / 1000), 1, n * 4, 1"
    cost_of "a track of one depth" "[" "$event, \"X\", \"f\", n, n, 1"
    cost_of "a live allocation" 'v 10400 3\nI 1000 1\ns 1 a\ni 1 1\nt 1 0\na 10 1\n' 'print "+ 0"'
}

for part in ${PARTS:-json heap log files otf2 growth costs}; do
    if [[ $part == json ]]; then
        json chrome-sorted "$GENERATE" chrome-sorted $((TENTHS * 115000)) 16
        json chrome-unsorted "$GENERATE" chrome-unsorted $((TENTHS * 145000)) 16
        json cats "$GENERATE" cats $((TENTHS * 35000)) 1
        json pytorch awk -v steps=$((TENTHS * 135)) -v names=200 -v buffers=200 -v depth=20 -v rank=0 \
            -f "$ROOT/tests/bench/growth_torch.awk"
    else
        "$part"
    fi
done

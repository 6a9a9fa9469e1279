#!/usr/bin/env bash
# Narrow queries against one that reads every event. With FULL=1, on 10^8 entries and exits.
. "$(dirname "$0")/common.sh"

limited=(bash -c 'ulimit -v 262144 && exec "$@"' limited)

# answer SQL: its only value.
answer() {
    "$CATSCOPE" query --csv "$1" long.catsdb | tail -n 1 | tr -d '\r"'
}

# narrow LABEL WORD...
narrow() {
    measure narrow "${limited[@]}" "$CATSCOPE" "${@:2}" long.catsdb
    ratio "$1 (${resident[narrow]} MiB)" "${cpu[narrow]}" "${cpu[scan]}" s
    figure "  its time" "${cpu[narrow]}" s at-most 1
}

heading "Queries on $((TENTHS * 10)) million events, under ulimit -v 256 MiB, against a scan"
"$BUILD/bench/generate" chrome-sorted $((TENTHS * 5000000)) 64 | "$CATSCOPE" import -o long.catsdb - 2>/dev/null
middle=$(answer "SELECT end_ts / 2 FROM trace_bounds")
short=$(answer "SELECT end_ts / 10000 FROM trace_bounds")
name=$(answer "SELECT name FROM profile ORDER BY calls LIMIT 1 OFFSET (SELECT count(*) / 2 FROM profile)")
measure_once scan "${limited[@]}" "$CATSCOPE" query "SELECT sum(dur) FROM slice" long.catsdb

narrow "a 10,000th of the time" query "SELECT name, sum(dur) FROM slice WHERE ts BETWEEN $middle AND $middle + $short GROUP BY name"
narrow "every stack at one time" query "SELECT * FROM slice WHERE ts <= $middle AND ts_end > $middle"
narrow "one track" query "SELECT sum(dur) FROM slice WHERE track_id = 7"
narrow "one name" query "SELECT count(*), median(dur) FROM slice WHERE name = '$name'"
narrow "report calls of one name" report calls --top 10 --scope "$name"

# Durations have no index. Only the blocks that are shorter than the limit stay unread.
measure long "${limited[@]}" "$CATSCOPE" query "SELECT count(*) FROM slice WHERE dur > 10 * $short" long.catsdb
ratio "the long calls of all names (${resident[long]} MiB)" "${cpu[long]}" "${cpu[scan]}" s

# What every benchmark sources first:
#
#     . "$(dirname "$0")/common.sh"
#     heading "Import of heaptrack"
#     if have heaptrack_print; then
#         measure peer heaptrack_print trace.zst
#         measure ours "$CATSCOPE" import --force -o trace.catsdb trace.zst
#         ratio "import against heaptrack_print" "${cpu[ours]}" "${cpu[peer]}" s at-most 1
#     fi
#
# The script then runs in an empty folder under $TMPDIR, which is removed when it ends. A missed
# goal is printed as such and is no failure; a command that fails is one.

set -euo pipefail
export LC_ALL=C.UTF-8

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
CATSCOPE=$BUILD/catscope
REPEATS=${REPEATS:-3}
# The goals are stated for traces that take some minutes in all. FULL=1 runs those, and not a tenth.
TENTHS=$([[ -n ${FULL:-} ]] && echo 10 || echo 1)

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/catscope-bench.XXXXXX")
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
export CATSCOPE_CACHE=$SCRATCH/cache XDG_STATE_HOME=$SCRATCH/state XDG_CONFIG_HOME=$SCRATCH/config

# By the name given to `measure`: seconds of processor time, seconds of wall time, and resident MiB.
declare -A cpu wall resident

heading() {
    printf '\n%s\n' "$*"
}

# have PROGRAM...: whether all are installed. It says which is not.
have() {
    local program
    for program; do
        if ! command -v "$program" >/dev/null; then
            printf '  skipped: %s is not installed\n' "$program"
            return 1
        fi
    done
}

# calculate EXPRESSION: prints its value, in awk's arithmetic.
calculate() {
    awk "BEGIN { printf \"%.10g\", ($1) }"
}

# holds CONDITION: whether it is true, likewise.
holds() {
    awk "BEGIN { exit !($1) }"
}

# bytes_in PATH: the size of a file, or of the files in a folder.
bytes_in() {
    find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# measure_once NAME COMMAND...: sets cpu[NAME], wall[NAME] and resident[NAME]. The command's
# output is dropped, and its errors are shown only if it fails.
measure_once() {
    local name=$1
    shift
    if ! "$BUILD/bench/measure" "$SCRATCH/.measured" "$@" >/dev/null 2>"$SCRATCH/.errors"; then
        printf 'failed: %s\n' "$*" >&2
        tail -n 5 "$SCRATCH/.errors" >&2
        return 1
    fi
    read -r "cpu[$name]" "wall[$name]" "resident[$name]" <"$SCRATCH/.measured"
}

# measure NAME COMMAND...: the same, for the one of $REPEATS runs that takes least processor time.
measure() {
    local name=$1 run
    shift
    for ((run = 0; run < REPEATS; run++)); do
        measure_once latest "$@" || return
        if ((run == 0)) || holds "${cpu[latest]} < ${cpu[$name]}"; then
            cpu[$name]=${cpu[latest]} wall[$name]=${wall[latest]} resident[$name]=${resident[latest]}
        fi
    done
}

# in_full GOAL...: a goal that holds only for the full size, and is left out at a tenth.
in_full() {
    if ((TENTHS == 10)); then
        echo "$@"
    fi
}

# verdict VALUE [at-most|at-least LIMIT]: ends a line of results.
verdict() {
    if (($# == 3)); then
        local comparison='<=' outcome=MISSED
        [[ $2 == at-least ]] && comparison='>='
        holds "$1 $comparison $3" && outcome=met
        printf '  goal %s %s: %s' "${2/-/ }" "$3" "$outcome"
    fi
    printf '\n'
}

# figure LABEL VALUE UNIT [at-most|at-least LIMIT]
figure() {
    printf '  %-52s %9.4g %-5s' "$1" "$2" "$3"
    verdict "$2" "${@:4}"
}

# ratio LABEL OURS PEER UNIT [at-most|at-least LIMIT]: the goal is for OURS / PEER.
ratio() {
    local value
    value=$(calculate "$2 / $3")
    printf '  %-52s %9.4g %-5s / %.4g = %.3g' "$1" "$2" "$4" "$3" "$value"
    verdict "$value" "${@:5}"
}

# The cost and accuracy of counting calls: the complete tree and three kinds of sampling, beside
# uftrace and perf. It measures a program of tiny calls, and those in the folder $CALLS_PROGRAMS:
#
#     NAME.arguments    the words to run it with; on a second line, those of a shorter run for
#                       uftrace, which writes 32 bytes a call under $TMPDIR
#     plain/NAME        built as usual
#     patched/NAME      with -fpatchable-function-entry=14
#     hooked/NAME       with -finstrument-functions; optional
#
# Each must make the same calls in every run, as one that hashes addresses does under `setarch -R`.
# PEERS=no leaves it and perf out.

programs=${CALLS_PROGRAMS:+$(realpath "$CALLS_PROGRAMS")}
. "$(dirname "$0")/common.sh"

declare -A variants=(
    [complete]="--mode calls"
    [sampling alone]="--burst interval=1ms,length=1,history=0,warm-up=0"
    [burst at every sample]="--burst history=0"
    [adaptive, on a timer]="--burst interval=100us,warm-up=0"
    [adaptive]="--mode burst"
)
sampled=("sampling alone" "burst at every sample" "adaptive, on a timer" adaptive)

# Runs alternate, so that a busy spell slows all of them alike. Each keeps its least time.
keep_least() {
    local name=$1
    shift
    measure_once latest "$@"
    if [[ -z ${cpu[$name]:-} ]] || holds "${cpu[latest]} < ${cpu[$name]}"; then
        cpu[$name]=${cpu[latest]}
    fi
}

# record_as NAME VARIANT COMMAND...: leaves its logs in the folder NAME.
record_as() {
    local options
    read -ra options <<<"${variants[$2]}"
    rm -rf "$1"
    keep_least "$1" "$CATSCOPE" record "${options[@]}" --logs "$1" -- "${@:3}"
}

# number_in KEY TEXT: the first number of that name in JSON.
number_in() {
    [[ $2 =~ \"$1\":\ ([0-9.]+) ]] && printf '%s' "${BASH_REMATCH[1]}"
}

# accuracy COMPLETE SAMPLED [OVERLAP COVERAGE]: against those goals, if any.
accuracy() {
    local json
    json=$("$CATSCOPE" diff --json --top 0 "$1" "$2" 2>/dev/null)
    figure "  overlap" "$(number_in overlap "$json")" % ${3:+at-least "$3"}
    figure "  hot-edge coverage at 0.1, of $(number_in hot_edges "$json") edges" \
        "$(number_in hot_edge_coverage "$json")" % ${4:+at-least "$4"}
    figure "  nodes that the complete tree lacks" \
        $(($(number_in edges_after "$json") - $(number_in shared_edges "$json"))) "" at-most 0
}

# An outside tool may fail for reasons of the system's, which is no failure of ours.
measure_peer() {
    local label=$1
    shift
    if [[ ${PEERS:-yes} == yes ]] && have "$1" && measure_once peer "$@"; then
        ratio "$label" "${cpu[peer]}" "${cpu[native]}" s
    fi
    rm -rf peer.data
}

# compare FOLDER NAME SLOWDOWN: the last is the goal.
compare() {
    local patched=$1/patched/$2 hooked=$1/hooked/$2 words variant run
    read -ra words <"$1/$2.arguments"
    cpu=()
    for ((run = 0; run < REPEATS; run++)); do
        keep_least native "$1/plain/$2" "${words[@]}"
        keep_least unrecorded "$patched" "${words[@]}"
        for variant in "${sampled[@]}"; do
            record_as "$variant" "$variant" "$patched" "${words[@]}"
        done
    done
    record_as complete complete "$patched" "${words[@]}"

    heading "$2 ${words[*]}: $(number_in samples "$("$CATSCOPE" report summary --json complete 2>/dev/null)") calls"
    ratio "patchable, not recorded" "${cpu[unrecorded]}" "${cpu[native]}" s
    ratio complete "${cpu[complete]}" "${cpu[native]}" s
    for variant in "${sampled[@]}"; do
        if [[ $variant == adaptive ]]; then
            ratio "$variant" "${cpu[$variant]}" "${cpu[native]}" s at-most "$3"
            accuracy complete "$variant" 90 92
        else
            ratio "$variant" "${cpu[$variant]}" "${cpu[native]}" s
            accuracy complete "$variant"
        fi
    done
    if [[ -x $hooked ]]; then
        record_as hooked-complete complete "$hooked" "${words[@]}"
        record_as hooked adaptive "$hooked" "${words[@]}"
        ratio "complete, -finstrument-functions" "${cpu[hooked-complete]}" "${cpu[native]}" s
        ratio "adaptive, -finstrument-functions" "${cpu[hooked]}" "${cpu[native]}" s at-most "$3"
        accuracy hooked-complete hooked 90 92
    fi
    measure_peer "perf record -g" perf record -q -N -g -o peer.data "$1/plain/$2" "${words[@]}"
    read -ra words < <(tail -n 1 "$1/$2.arguments")
    measure native "$1/plain/$2" "${words[@]}"
    measure_peer "uftrace record, of ${words[*]}" \
        uftrace record -P . -d peer.data "$patched" "${words[@]}"
}

if [[ $(uname -m) != x86_64 ]]; then
    heading "Counting calls: skipped, since functions are patched only on x86-64"
    exit
fi

mkdir -p tiny/{plain,patched,hooked}
printf '37\n30\n' >tiny/tiny_calls.arguments
for build in plain: patched:-fpatchable-function-entry=14 hooked:-finstrument-functions; do
    flag=${build#*:}
    cc -O2 ${flag:+"$flag"} -o "tiny/${build%%:*}/tiny_calls" "$ROOT/tests/bench/tiny_calls.c"
done
compare "$SCRATCH/tiny" tiny_calls 1.3

if [[ -z $programs ]]; then
    heading "Real programs: skipped, since CALLS_PROGRAMS is not set"
    exit
fi
for arguments in "$programs"/*.arguments; do
    compare "$programs" "$(basename "$arguments" .arguments)" 1.1
done

#!/usr/bin/env bash
# Usage: run.sh BUILD SECONDS [TARGET...]
# Runs one fuzzer at a time, at low priority. What they learn stays in BUILD/fuzz/corpus/ for the
# next run, and an input that breaks something goes to BUILD/fuzz/found/TARGET/.
set -euo pipefail
shopt -s nullglob

build=$(realpath "$1")
seconds=$2
shift 2
fuzzer=$build/fuzz/fuzzer
export FUZZ_PROJECT=$PWD FUZZ_SEEDS=$build/fuzz/corpus
unset DEBUGINFOD_URLS

# Every import ends with fsync, which costs nothing in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch
# A small quarantine lets an import reuse the last one's pages, instead of faulting in new ones.
export ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=8

gather_seeds() {
    local target
    for target in $(FUZZ_TARGET=list "$fuzzer"); do
        mkdir -p "$FUZZ_SEEDS/$target" "$build/fuzz/found/$target"
    done
    { find tests/data examples "${CATSCOPE_CORPUS:-}" -type f -print0 2>/dev/null || true; } |
        FUZZ_TARGET=seeds xargs -0 "$fuzzer"
    cp keymaps/*.keymap "$FUZZ_SEEDS/keymap"
    cp "$FUZZ_SEEDS"/{cats,chrome}/seed-* "$FUZZ_SEEDS/json"
    cp tests/data/format-1/halo.catsdb/manifest "$FUZZ_SEEDS/manifest"
    for target in "$FUZZ_SEEDS"/*/seed-*; do
        [[ $target == */any/* ]] || cp "$target" "$FUZZ_SEEDS/any"
    done
    printf 'catscope marks 1\na timeline 5 0 9 0 9 1 2 3 0\n' >"$FUZZ_SEEDS/marks/seed"
    echo '{"in": ["grid"], "out": ["next"], "inout": []}' >"$FUZZ_SEEDS/io-map/seed"
    for word in rank:0-1,3 peak=+5% 1.5ms 4,14,40 32K:8:64 '<C-n>j' _ZN1a1bIiEEvT_ __m_MOD_f; do
        printf %s "$word" >"$FUZZ_SEEDS/words/$word"
    done
}

fuzz() {
    local log=$build/fuzz/$1.log longest=8192
    [[ $1 != store && $1 != words ]] || longest=128
    mkdir "$scratch/$1"
    if (cd "$scratch/$1" && FUZZ_TARGET=$1 nice "$fuzzer" -max_total_time="$seconds" \
        -max_len=$longest -timeout=30 -rss_limit_mb=2048 \
        -artifact_prefix="$build/fuzz/found/$1/" "$FUZZ_SEEDS/$1" >"$log" 2>&1); then
        printf '%-14s %s\n' "$1" "$(grep '^Done' "$log")"
    else
        printf '%-14s FAILED: %s\n' "$1" "see $log"
        grep -E '^(SUMMARY|broken promise|catscope:)|Test unit written' "$log"
        return 1
    fi
}

gather_seeds
status=0
# perf reads perf.data, and libotf2 and SQLite their own files: those parsers are not ours.
for target in ${*:-$(FUZZ_TARGET=list "$fuzzer" | grep -vxE 'perf-data|otf2|nsys')}; do
    fuzz "$target" || status=1
done
exit $status

#!/usr/bin/env bash
# Usage: run.sh BUILD SECONDS [TARGET...]
# Runs one fuzzer at a time. What they learn stays in BUILD/fuzz/corpus/ for the next run, and an
# input that breaks something goes to BUILD/fuzz/found/TARGET/.
set -euo pipefail
shopt -s nullglob

build=$(realpath "$1")
seconds=$2
shift 2
fuzzer=$build/fuzz/fuzzer
corpus=${CATSCOPE_CORPUS:-/nonexistent}
export FUZZ_PROJECT=$PWD FUZZ_SEEDS=$build/fuzz/corpus
unset DEBUGINFOD_URLS

# Every import ends with fsync, which costs nothing in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch
# A small quarantine lets an import reuse the last one's pages, instead of faulting in new ones.
export ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=8:allocator_release_to_os_interval_ms=-1
# A library that is asked for gigabytes gets none, as on a login node. Our own code then exits.
ASAN_OPTIONS+=:allocator_may_return_null=1:max_allocation_size_mb=1024
export UBSAN_OPTIONS=print_stacktrace=1
# libotf2 keeps memory and a descriptor for each damaged file.
printf 'leak:%s\n' libotf2 libopen-trace-format2 >"$scratch/suppressions"
export LSAN_OPTIONS=suppressions=$scratch/suppressions
ulimit -Sn "$(ulimit -Hn)"

# Prints an OTF2 anchor with the smallest size for both sorts of chunk, each of which libotf2 clears.
with_small_chunks() {
    head -c 12 "$1"
    printf '\0\0\4\0\0\0\0\0%.0s' events definitions
    tail -c +29 "$1"
}

# Prints the files below a folder as one input. parts.h describes it.
bundle() {
    local file separator=
    for file in $(cd "$1" && find . -type f -not -name '*.md' -not -name scorep.cfg | sort); do
        printf '%s=== %s\n' "$separator" "${file#./}"
        if [[ $file == *.otf2 ]]; then with_small_chunks "$1/$file"; else cat "$1/$file"; fi
        separator=$'\n'
    done
}

gather_seeds() {
    local target seed
    for target in $(FUZZ_TARGET=list "$fuzzer"); do
        mkdir -p "$FUZZ_SEEDS/$target" "$build/fuzz/found/$target"
    done
    { find tests/data examples "$corpus" -type f -not -name '*.sqlite*' -print0 2>/dev/null || true; } |
        FUZZ_TARGET=seeds xargs -0 "$fuzzer"
    cp -r tests/data/fuzz/* "$FUZZ_SEEDS"
    cp tests/data/*.elf examples/demo/*.elf "$FUZZ_SEEDS/program"
    cp tests/data/programs/named.* "$FUZZ_SEEDS/source"
    cp keymaps/*.keymap "$FUZZ_SEEDS/keymap"
    cp "$FUZZ_SEEDS"/{cats,chrome}/seed-* "$FUZZ_SEEDS/json"
    for seed in "$FUZZ_SEEDS"/*/seed-*; do
        [[ $seed == */any/* ]] || head -c 1024 "$seed" >"$FUZZ_SEEDS/any/${seed##*/}"
    done
    cp tests/data/format-1/halo.catsdb/manifest "$FUZZ_SEEDS/manifest"
    bundle tests/data/sniper | sed 's/^=== stats.sql/=== sim.stats.sqlite3.sql/' >"$FUZZ_SEEDS/sniper/run"
    for seed in "$corpus"/otf2/{eztrace-*,scorep-ping-pong-papi}/; do
        [[ ! -d $seed ]] || bundle "$seed" >"$FUZZ_SEEDS/otf2/$(basename "$seed")"
    done
    for seed in rank:0-1,3 peak=+5% 1.5ms 4,14,40 32K:8:64 interval=1ms,length=32 '<C-n>j' \
        _ZN1a1bIiEEvT_ __m_MOD_f 0::/job/step 4:memory:/job; do
        printf %s "$seed" >"$FUZZ_SEEDS/words/${seed//\//-}"
    done
}

# Prints a dictionary: numbers at the ends of their types, and the strings in a format's source.
dictionary() {
    local source
    printf '"%s"\n' -1 2147483648 4294967295 4611686018427387903 9223372036854775807 \
        18446744073709551615 ffffffffffffffff 1e308 nan '\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01'
    for source in $(grep -rlE "^    \.name = \"$1\"," import/formats); do
        [[ $source != import/formats/*/* ]] || source=$(dirname "$source")
        grep -rhv '^#include' "$source" | grep -oE '"([^"\\]|\\.)*"' | grep -xE '"[^\\]{1,24}"' | sort -u
    done
}

longest_input() {
    case $1 in
    store | words | command-line | manifest) echo 256 ;;
    otf2 | skeleton | catscope-log | program) echo 49152 ;;
    *) echo 6144 ;;
    esac
}

fuzz() {
    local log=$build/fuzz/$1.log
    mkdir "$scratch/$1"
    dictionary "$1" >"$scratch/$1.dictionary"
    if (cd "$scratch/$1" && FUZZ_TARGET=$1 "$fuzzer" -max_total_time="$seconds" \
        -max_len="$(longest_input "$1")" -dict="$scratch/$1.dictionary" -timeout=20 \
        -rss_limit_mb=2048 -entropic_scale_per_exec_time=1 -purge_allocator_interval=-1 \
        -artifact_prefix="$build/fuzz/found/$1/" "$FUZZ_SEEDS/$1" >"$log" 2>&1); then
        awk -v target="$1" '$2 == "DONE" {
            printf "%-18s %9d runs, %6d edges covered\n", target, substr($1, 2), $4 }' "$log"
    else
        printf '%-18s FAILED: see %s\n' "$1" "$log"
        grep -aE '^(SUMMARY|broken promise|catscope:)|Test unit written' "$log"
        return 1
    fi
}

gather_seeds
status=0
for target in ${*:-$(FUZZ_TARGET=list "$fuzzer")}; do
    fuzz "$target" || status=1
done
exit $status

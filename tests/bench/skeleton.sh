# Skeletons against the program alone, and against Lackey and DHAT.
. "$(dirname "$0")/common.sh"

RECORDER=$BUILD/lib/catscope/catscope-x86
SOURCES=$ROOT/tests/data/skeleton

heading "Skeletons"
have "$RECORDER" gcc valgrind || exit 0

# count KEY: one of the figures that `catscope replay` has printed.
count() {
    grep -o "\"$1\": [0-9]*" figures.json | cut -d ' ' -f 2
}

# With neither --keep nor --pipe, the recorder takes the log and drops it.
cat >probed <<END
#!/bin/sh
rm -rf copies && mkdir copies &&
    exec "$RECORDER" --runtime "$BUILD/lib/catscope/libcatscope.so" --folder copies --program "\$1" -- "\$@"
END
cat >kept <<END
#!/bin/sh
rm -rf logs && exec "$CATSCOPE" record --mode skeleton --detail all --logs logs -- "\$@"
END
chmod +x probed kept

# scaled LABEL "ARGUMENTS" TOOL...: a slow tool gets a small input. Its time for the least input is
# taken off, and the rest is scaled by the accesses to the full one.
scaled() {
    local label=$1 small
    read -ra small <<<"$2"
    shift 2
    ./kept "$program" "${small[@]}" >/dev/null 2>&1
    "$CATSCOPE" replay logs --json >figures.json
    measure_once idle "$@" "$program" "${least[@]}"
    measure_once busy "$@" "$program" "${small[@]}"
    ratio "$label, scaled, against native" \
        "$(calculate "(${cpu[busy]} - ${cpu[idle]}) * $accesses / $(count accesses)")" "${cpu[native]}" s
}

# bench TITLE regular|irregular PROGRAM, and its arguments: "FULL" "FOR DHAT" "FOR LACKEY" "LEAST"
bench() {
    local kind=$2 program=$3 full least goal=5 burst_goal=5
    read -ra full <<<"$4"
    read -ra least <<<"$7"
    [[ $kind == regular ]] && goal=1.5 burst_goal=2
    heading "Skeleton of $1"

    measure native "$program" "${full[@]}"
    measure_once probed ./probed "$program" "${full[@]}"
    measure_once kept ./kept "$program" "${full[@]}"
    ratio "rewritten and run, against native" "${cpu[probed]}" "${cpu[native]}" s at-most "$goal"
    ratio "the same, with the log packed and kept" "${cpu[kept]}" "${cpu[native]}" s
    "$CATSCOPE" replay logs --json >figures.json
    local accesses
    accesses=$(count accesses)
    ratio "probes placed, against places that access memory" "$(count probe_sites)" "$(count access_sites)" ""
    ratio "probes run, against accesses" "$(count probes)" "$accesses" ""
    ratio "witnesses run, against blocks" "$(count witnesses)" "$(count blocks)" ""
    figure "log for each access" "$(calculate "$(count log_bytes) / $accesses")" bytes
    figure "kept for each access" "$(calculate "$(bytes_in logs/run.skeleton.zst) / $accesses")" bytes
    local import=("$CATSCOPE" record --mode skeleton --force -o run.catsdb)
    measure_once bursts "${import[@]}" -- "$program" "${full[@]}"
    ratio "in bursts with the import, against $burst_goal x native + 5 s" \
        "${cpu[bursts]}" "$(calculate "$burst_goal * ${cpu[native]} + 5")" s at-most 1
    import+=(--detail all --)
    if [[ $kind == regular ]]; then
        measure_once imported "${import[@]}" "$program" "${full[@]}"
        ratio "every access, with the import, against native" "${cpu[imported]}" "${cpu[native]}" s at-most 3
    else
        scaled "every access, with the import" "$6" "${import[@]}"
    fi
    scaled DHAT "$5" valgrind --tool=dhat --dhat-out-file=dhat.json
    scaled Lackey "$6" valgrind --tool=lackey --trace-mem=yes --log-file=lackey.log
    figure "Lackey's log for each access" "$(calculate "$(bytes_in lackey.log) / $(count accesses)")" bytes
    rm lackey.log
}

gcc -O2 -gdwarf-4 "$SOURCES/kernels.c" -o kernels
bench "gemm" regular ./kernels "gemm 600 2" "gemm 220 1" "gemm 50 1" "gemm 4 1"
bench "Jacobi" regular ./kernels "jacobi 1000 200" "jacobi 300 40" "jacobi 60 12" "jacobi 4 1"
bench "CSR SpMV" irregular ./kernels "spmv 300 500" "spmv 300 80" "spmv 60 40" "spmv 4 1"
if gcc -O2 -gdwarf-4 "$SOURCES/packing.c" -l:libz.a -o packing 2>/dev/null; then
    bench "zlib" irregular ./packing 3000 600 24 1
fi
if gcc -O2 -gdwarf-4 "$SOURCES/queries.c" -l:libsqlite3.a -lm -pthread -o queries 2>/dev/null; then
    bench "SQLite" irregular ./queries 100000 6000 200 1
fi

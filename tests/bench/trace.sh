# `record --mode trace`, with its import, against the same source built by plain clang.
#
# LULESH and HPCCG are measured where the variables of those names hold a program built by clang++,
# and LULESH_TRACED and HPCCG_TRACED one built by catscope-c++. Their goals are a tenth of what the
# reference tracer of C.A.T.S. costs.
. "$(dirname "$0")/common.sh"

heading "Tracing, import included, against a native run"
have "$BUILD/catscope-cc" || exit 0

# compare LABEL GOAL NATIVE TRACED ARGUMENT...
compare() {
    measure native "$3" "${@:5}"
    measure traced "$CATSCOPE" record --force -o run.catsdb -- "$4" "${@:5}"
    ratio "$1" "${cpu[traced]}" "${cpu[native]}" s at-most "$2"
}

"$("$BUILD/catscope-cc" -print-prog-name=clang)" -O2 "$ROOT/tests/bench/kernels.c" -o native
"$BUILD/catscope-cc" -O2 "$ROOT/tests/bench/kernels.c" -o traced
compare "matrix product" 1.5 ./native ./traced gemm
compare "Jacobi sweeps" 1.5 ./native ./traced jacobi
compare "sparse product, 5 entries a row" 6 ./native ./traced spmv
compare "binary searches, in bursts" 2 ./native ./traced search

if [[ ${LULESH:-} && ${LULESH_TRACED:-} ]]; then
    compare "LULESH -s 20 -i 100" 6.1 "$LULESH" "$LULESH_TRACED" -s 20 -i 100
fi
if [[ ${HPCCG:-} && ${HPCCG_TRACED:-} ]]; then
    compare "HPCCG 40 40 40" 11.2 "$HPCCG" "$HPCCG_TRACED" 40 40 40
fi

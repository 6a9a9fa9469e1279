#!/bin/bash
# Spanning-tree counters beside a counter in every block and gcc --coverage, on branchy code.
. "$(dirname "$0")/common.sh"

heading "Edge counters: merge sorts and Collatz sequences"
have "$BUILD/catscope-cc" clang gcc || exit 0

cat >branchy.c <<'END'
#include <stdlib.h>
enum { N = 1 << 19 };
static unsigned values[N], spare[N];
static void sort(unsigned *v, int n)
{
    if (n < 2)
        return;
    int h = n / 2, a = 0, b = h;
    sort(v, h);
    sort(v + h, n - h);
    for (int k = 0; k < n; k++)
        spare[k] = b >= n || (a < h && v[a] <= v[b]) ? v[a++] : v[b++];
    for (int k = 0; k < n; k++)
        v[k] = spare[k];
}
int main(void)
{
    for (unsigned long start = 1; start < N; start++)
        for (unsigned long x = start; x != 1; values[start]++)
            x = x % 2 ? 3 * x + 1 : x / 2;
    sort(values, N);
    return values[0] > values[N - 1];
}
END

declare -A increments
counted() {
    "$BUILD/catscope-cc" --catscope=edges "$2" -O2 branchy.c -o "$1"
    "$CATSCOPE" record -o "$1.catsdb" --keep "$1.logs" -- "./$1" 2>/dev/null
    increments[$1]=$("$CATSCOPE" report summary --json "$1.catsdb" | grep -oP '"events": *\K\d+')
    measure "$1" "$CATSCOPE" record --logs "$1.timed" -- "./$1"
}

clang -O2 branchy.c -o native
gcc -O2 branchy.c -o gcc-native
gcc -O2 --coverage branchy.c -o gcc-coverage
for program in native gcc-native gcc-coverage; do
    measure "$program" "./$program"
done
counted blocks --catscope-counters=blocks
counted estimated --catscope-counters=tree
counted measured --catscope-weights=estimated.logs

for tree in estimated measured; do
    ratio "increments, $tree weights against blocks" "${increments[$tree]}" "${increments[blocks]}" ""
done
for program in blocks estimated measured; do
    ratio "time, $program against clang -O2" "${cpu[$program]}" "${cpu[native]}" s
done
ratio "time, gcc --coverage against gcc -O2" "${cpu[gcc-coverage]}" "${cpu[gcc-native]}" s

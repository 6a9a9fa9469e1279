# The summary, with its findings, against the import: 200 temporaries on each of 64 ranks.
. "$(dirname "$0")/common.sh"

[[ -x $BUILD/catscope-cc ]] || exit 0
heading "A pipeline of 200 temporaries, allocated up front, on 64 ranks"
{
    echo '#include <stdlib.h>'
    echo 'int main(void) {'
    for at in {0..199}; do echo "double *a$at = calloc(2000, 8);"; done
    for at in {1..199}; do echo "for (int i = 0; i < 2000; i++) a$at[i] = a$((at - 1))[i] + 1;"; done
    echo 'int failed = a199[1] != 199;'
    for at in {0..199}; do echo "free(a$at);"; done
    echo 'return failed; }'
} >pipeline.c
"$BUILD/catscope-cc" -O1 -o pipeline pipeline.c
for rank in {0..63}; do
    SLURM_JOB_ID=1 SLURM_NTASKS=64 SLURM_PROCID=$rank "$CATSCOPE" record --logs logs -- ./pipeline 2>/dev/null
done
measure import "$CATSCOPE" import --force --jobs 1 -o pipeline.catsdb logs
measure summary "$CATSCOPE" report summary pipeline.catsdb
ratio "summary, against the import" "${cpu[summary]}" "${cpu[import]}" s at-most 1

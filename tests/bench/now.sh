#!/usr/bin/env bash
# A refresh of `now` on 1,000 ranks, which were ended as they waited.
. "$(dirname "$0")/common.sh"

cat >rank.c <<'END'
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
    for (long round = atol(words[count - 1]); round > 0; round--)
        free(malloc(16 + round % 200));
    ualarm(2000, 0);
    pause();
}
END
cc -g -o rank rank.c

heading "The ends of 1,000 logs"
for ((rank = 0; rank < 1000; rank++)); do
    PMI_RANK=$rank PMI_SIZE=1000 "$CATSCOPE" record --logs logs -- ./rank $((5000 * TENTHS)) || true
done 2>/dev/null
measure now "$CATSCOPE" report now logs
measure_once import "$CATSCOPE" import -o job.catsdb logs
figure "the logs" "$(calculate "$(bytes_in logs) / 2^20")" MiB
figure "a refresh: wall time" "${wall[now]}" s at-most 1
ratio "a refresh against an import" "${cpu[now]}" "${cpu[import]}" s

# The wait analysis against an import without waits, and stacks against the profile.
. "$(dirname "$0")/common.sh"

RANKS=16
ROUNDS=${ROUNDS:-40000}

# rounds CALL: ranks that work for a random time and then make CALL, as Chrome JSON.
rounds() {
    awk -v call="$1" -v ranks=$RANKS -v rounds="$ROUNDS" 'BEGIN {
        srand(1)
        shape = "{\"ph\":\"X\",\"pid\":%d,\"name\":\"%s\",\"ts\":%d,\"dur\":%d},\n"
        print "["
        for (rank = 0; rank < ranks; rank++)
            for (round = 0; round < rounds; round++) {
                work = 1 + int(rand() * 90)
                printf shape, rank, "solve", round * 100, work
                printf shape, rank, call, round * 100 + work, 99 - work
            }
    }'
}

heading "Waits, where every other of $((2 * RANKS * ROUNDS)) scopes is a collective"
rounds MPI_Allreduce >waits.json
rounds add_residuals >plain.json
measure waits "$CATSCOPE" import --force -o waits.catsdb waits.json
measure plain "$CATSCOPE" import --force -o plain.catsdb plain.json
ratio "import against the same scopes without waits" "${cpu[waits]}" "${cpu[plain]}" s at-most 2
ratio "its memory" "${resident[waits]}" "${resident[plain]}" MiB at-most 1.5
ratio "its store" "$(bytes_in waits.catsdb)" "$(bytes_in plain.catsdb)" B

measure stacks "$CATSCOPE" report stacks waits.catsdb --from 13% --to 87%
measure profile "$CATSCOPE" report profile waits.catsdb --from 13% --to 87%
ratio "stacks of a range against its profile" "${cpu[stacks]}" "${cpu[profile]}" s at-most 3

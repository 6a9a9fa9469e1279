# How the time of each command grows, from a usual size to ten times that along one axis.
# AXES="names depth" chooses among the axes, and PARTS=views among recording, imports and views.
. "$(dirname "$0")/common.sh"

# n log n allows about this factor. Below FLOOR seconds, a factor is mostly noise.
FACTOR=15
FLOOR=0.1
read -ra axes <<<"${AXES:-events names ranks buffers depth}"
parts=${PARTS:-recording imports views}
declare -a rows
declare -A seconds row_of

# timed ROW COMMAND...: at the current $size, on the current $input.
timed() {
    [[ -v row_of[$1] ]] || rows+=("$1")
    row_of[$1]+=" $input"
    measure_once latest "${@:2}"
    seconds[$1/$input/$size]=${cpu[latest]}
}

# generated NAME [AWK-OPTION...]
generated() {
    awk -v steps="$steps" -v names="$names" -v buffers="$buffers" -v depth="$depth" "${@:2}" \
        -f "$ROOT/tests/bench/growth_$1.awk"
}

# recorded MODE PROGRAM: leaves the store MODE.
recorded() {
    timed "record --mode $1" bash -c 'for ((rank = 0; rank < $1; rank++)); do
            PMI_RANK=$rank PMI_SIZE=$1 "$0" record --mode "$2" --logs "$2.logs" -- "$3" || exit
        done' "$CATSCOPE" "$ranks" "$1" "$2"
    timed "  import of $1" "$CATSCOPE" import -j 1 -o "$1" "$1.logs"
}

record_all() {
    cc -O1 -gdwarf-4 -fpatchable-function-entry=14 program.c -o plain
    for input in light calls burst; do
        recorded "$input" ./plain
    done
    if [[ -e trace ]]; then
        "$BUILD/catscope-cc" --catscope=edges -O1 -w program.c -o counted
        input=edges
        recorded edges ./counted
    fi
    if [[ -x $BUILD/lib/catscope/catscope-x86 ]] && ((ranks == 1)); then
        input=skeleton
        timed "record --mode skeleton, and import" "$CATSCOPE" record --mode skeleton -o skeleton -- ./plain
    fi
}

# imported FORMAT TRACE [OPTION...]: as the trace of each rank.
imported() {
    local rank copies=()
    for ((rank = 0; rank < ranks; rank++)); do
        ln "$2" "$1.rank$rank"
        copies+=("$1.rank$rank")
    done
    input=$1
    timed "import $1" "$CATSCOPE" import -j 1 --align start -o "$1.catsdb" "${@:3}" "${copies[@]}"
}

import_all() {
    [[ -x plain ]] || cc -O1 -gdwarf-4 program.c -o plain
    if have heaptrack; then
        heaptrack -o heap ./plain &>/dev/null
        imported heaptrack heap.*
    fi
    if have valgrind; then
        for tool in massif dhat callgrind; do
            valgrind -q --tool=$tool --$tool-out-file=$tool.out ./plain
            imported $tool $tool.out
        done
    fi
    if ((ranks == 1)) && have valgrind; then
        valgrind -q --tool=lackey --trace-mem=yes --log-file=lackey.out ./plain short
        imported lackey lackey.out --exe plain
    fi
    if have python3; then
        python3 "$ROOT/tests/bench/growth_formats.py" "$steps" "$names" "$buffers" "$depth"
        for file in *.trace; do
            imported "${file%.trace}" "$file"
        done
    fi
    if "$BUILD/bench/generate" otf2 $((steps * 2000)) $((ranks * 16)); then
        input=otf2
        timed "import otf2" "$CATSCOPE" import -j 1 -o otf2.catsdb otf2
    fi
    "$CATSCOPE" export --to folded -o stacks --track rank:0 torch
    imported folded stacks
    if [[ -e trace ]]; then
        "$CATSCOPE" export --to cats -o events.json --track rank:0 trace 2>/dev/null
        imported cats events.json
    fi
}

view_all() {
    local name key
    for name in $("$CATSCOPE" report --help | sed -n '/^views:/,$s/^  \([a-z]*\) .*/\1/p'); do
        [[ $name == calls ]] && name="calls --longer 1"
        [[ $name == now ]] || timed "report $name" "$CATSCOPE" report $name "$input"
    done
    for name in chrome folded svg $([[ $input == trace ]] && echo dot); do
        timed "export --to $name" "$CATSCOPE" export --to "$name" --force -o exported "$input"
    done
    timed "export --to store" "$CATSCOPE" export --to store --from 10% --force -o part "$input"
    timed "query, by name" "$CATSCOPE" query "select name, sum(dur) from slice group by name" "$input"
    timed "query, with parents" "$CATSCOPE" query \
        "select count(*) from slice join slice as parent on parent.id = slice.parent_id" "$input"
    timed diff "$CATSCOPE" diff "$input" part
    for name in timeline:1 dataflow:2 access:3 findings:4 profile:5 messages:6 buffers:8 memory:9 \
        stacks:c io:I steps:T gpu:U path:R calls:u cluster:D; do
        key=${name#*:}
        timed "pane ${name%:*}" "$CATSCOPE" --screen 200x50 --keys "$key" "$input"
        timed "  ${name%:*}, and 9 keys" "$CATSCOPE" --screen 200x50 --keys "${key}jj+lG<Enter><Esc>kg" "$input"
    done
}

# at_size SIZE [VARIABLE=VALUE]
at_size() {
    local size=$1 steps=20 names=200 ranks=1 buffers=200 depth=50 input rank
    (($# == 1)) || local "$2"
    mkdir "$size"
    cd "$size"
    generated program >program.c
    if have "$BUILD/catscope-cc"; then
        "$BUILD/catscope-cc" -O1 -w program.c -o traced
        input=trace
        recorded trace ./traced
    fi
    for ((rank = 0; rank < ranks; rank++)); do
        generated torch -v rank=$rank >"torch$rank.json"
    done
    input=torch
    timed "import chrome" "$CATSCOPE" import -j 1 -o torch torch*.json
    mkdir job.logs
    "$BUILD/bench/wide" logs job.logs $((ranks * 16)) "$buffers" "$steps"
    input=job
    timed "import catscope-log, of MPI" "$CATSCOPE" import -j 1 -o job job.logs

    [[ $parts != *recording* ]] || record_all
    [[ $parts != *imports* ]] || import_all
    for input in trace torch job; do
        [[ $parts != *views* || ! -e $input ]] || view_all
    done
    cd ..
    rm -r "$size"
}

# cell ROW AXIS: the time at ten times the size, and its factor, for the input that fares worst.
cell() {
    local input usual=usual
    [[ $2 == ranks ]] && usual=few-ranks
    for input in ${row_of[$1]}; do
        [[ ! -v seconds[$1/$input/$2] ]] || echo "$input ${seconds[$1/$input/$usual]} ${seconds[$1/$input/$2]}"
    done | awk -v limit=$FACTOR -v floor=$FLOOR '
        { missed = $3 > floor && $3 > limit * $2 }
        missed * 1e6 + $3 >= worst {
            worst = missed * 1e6 + $3
            text = sprintf("%.2f x%-4.0f%s", $3, $3 / $2, missed ? "MISSED " $1 : "")
        }
        END { printf " %-22s", NR ? text : "-" }'
}

at_size usual
for axis in "${axes[@]}"; do
    case $axis in
    events) at_size events steps=200 ;;
    names) at_size names names=2000 ;;
    buffers) at_size buffers buffers=2000 ;;
    depth) at_size depth depth=500 ;;
    ranks) at_size few-ranks ranks=4 && at_size ranks ranks=40 ;;
    esac
done

heading "Seconds at ten times the usual size, and the factor, whose goal is at most $FACTOR"
printf '  %-36s' ""
printf ' %-22s' "${axes[@]}"
for row in "${rows[@]}"; do
    printf '\n  %-36s' "$row"
    for axis in "${axes[@]}"; do
        cell "$row" "$axis"
    done
done
printf '\n'

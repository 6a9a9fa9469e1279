#!/usr/bin/env bash
# Usage: run.sh TARBALL CC DEPS_PREFIX
# Installs from the tarball with CC, and from a clone with clang and no optional library. It builds
# at -O0 to be quick, and as root it first becomes an ordinary user.
set -euo pipefail

if ((EUID == 0)); then
    stage=$(mktemp -d)
    trap 'rm -rf "$stage"' EXIT
    cp "$0" "$1" "$stage"
    chown -R 65534:65534 "$stage"
    cd "$stage"
    TMPDIR=$stage setpriv --reuid=65534 --regid=65534 --clear-groups \
        bash "${0##*/}" "${1##*/}" "${@:2}"
    exit
fi

tarball=$(realpath "$1")
compiler=$2
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
unset MAKEFLAGS MAKELEVEL CATSCOPE_CACHE XDG_CACHE_HOME XDG_CONFIG_HOME XDG_STATE_HOME
export HOME DEPS_PREFIX=$3
cd

fail() {
    echo "check-install: $*" >&2
    exit 1
}

# says TEXT COMMAND...: the command succeeds, and prints the text.
says() {
    local output
    output=$("${@:2}" 2>&1) || fail "\`${*:2}\` fails: $output"
    [[ $output == *"$1"* ]] || fail "\`${*:2}\` does not say \"$1\": $output"
}

# build FOLDER GOAL...: Check and yajl get names that no library has, to show that none is needed.
build() {
    make -C "$1" -j"$(nproc)" CFLAGS="-O0 -Werror" FOR_TESTS="no-check no-yajl" "${@:2}" \
        >make.log 2>&1 || fail "\`make ${*:2}\` fails: $(grep -v '^CC ' make.log)"
}

# gemm.cats has three matrices of 64 KiB, live together.
does_the_main_job() {
    says "peak 192.0 KiB" "$1" gemm.cats
    says "imported 25 events" "$1" import --force -o gemm.catsdb gemm.cats
    gzip -c gemm.cats | says "imported 25 events" "$1" import --force -o gemm.catsdb -
    says "sound" "$1" verify gemm.catsdb
    says "Timeline" "$1" --screen 80x24 gemm.catsdb
}

records() {
    says "recorded" "$1" record --force -o sort.catsdb -- sort -o sorted gemm.cats
    says '"format": "catscope-log"' "$1" report summary --json sort.catsdb
}

# refuses TEXT AWK: the trace, which may be endless, gets that message within 1.5 GB and a minute of
# processor time. The sanitizers of `make check` cannot run under such a cap.
refuses() {
    local output
    output=$(
        ulimit -v 1500000 -t 60
        awk "BEGIN { $2 }" | ./alone import -o refused.catsdb - 2>&1
    ) || true
    [[ $output == *"$1"* && ! -e refused.catsdb ]] || fail "no refusal with \"$1\": $output"
}

refuses_what_is_past_a_limit() {
    refuses "longer than 16 MiB" 'printf "[{\"name\": \""; for (;;) printf "%1000s", ""'
    refuses "1,000,000 tracks" 'printf "["; for (;;)
        printf "{\"ph\":\"X\",\"ts\":1,\"dur\":1,\"tid\":%d},\n", ++n'
    echo "traces past a limit are refused under a cap on memory and time"
}

from_the_tarball() {
    build source CC="$compiler" install static PREFIX=/opt/catscope DESTDIR="$HOME/staged"
    local prefix="$HOME/moved à part" file
    mv staged/opt/catscope "$prefix"
    mv source/build/static/catscope alone
    rm -r source/build
    rmdir staged/opt staged || fail "something was installed outside PREFIX"
    for file in man/man1/catscope.1 catscope/keymaps/emacs.keymap zsh/site-functions/_catscope \
        bash-completion/completions/catscope modulefiles/catscope; do
        [[ -e $prefix/share/$file ]] || fail "share/$file is not installed"
    done
    does_the_main_job "$prefix/bin/catscope"
    records "$prefix/bin/catscope"
    says libcatscope.so "$prefix/bin/catscope" --version
    echo "the tarball builds, and its installed tree can be moved"

    [[ $(readelf -d alone) != *NEEDED* ]] || fail "the static catscope needs a library"
    does_the_main_job ./alone
    says "cannot record" ./alone --version
    echo "the static catscope works alone"
}

from_a_clone() {
    git -C source init -q
    git -C source add .
    git -C source -c user.name=test -c user.email=test@localhost commit -q -m source
    git clone -q "file://$HOME/source" clone
    build clone CC=clang WITHOUT=all install
    says "Built without libdw otf2" cat make.log
    rm -rf clone
    does_the_main_job .local/bin/catscope
    records .local/bin/catscope
    says $'left out:\n  libdw' .local/bin/catscope --version
    local needed
    needed=$(readelf -d .local/bin/catscope | grep NEEDED |
        grep -vE '\[(lib(ncursesw|tinfow?|lmdb|zstd|z|m|c|pthread|dl)\.so|ld-)' || true)
    [[ -z $needed ]] || fail "the minimal catscope needs more: $needed"
    echo "a clone builds with clang and only the four libraries"
}

mkdir source
tar -xzf "$tarball" -C source --strip-components=1
cp source/tests/data/gemm.cats .
from_the_tarball
refuses_what_is_past_a_limit
from_a_clone

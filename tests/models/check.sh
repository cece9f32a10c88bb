#!/bin/sh
# usage: check.sh C_COMPILER MODEL [MACRO ERROR]...
# Has spin search every state of MODEL and find no error, and then find each ERROR in the model with its MACRO defined.
set -eu
compiler=$1 model=$2
shift 2
command -v spin >/dev/null || { echo "skipped: spin is not installed" && exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

search() {
    spin "-P$compiler -E -x c" "$@" -a "$model"
    "$compiler" -w -DSAFETY -DNOREDUCE -DNOFAIR -o pan pan.c
    ./pan -n -m100000 -w20 >report
}

expect() {
    grep -e "$1" report || { cat report && echo "expected: $1" && exit 1; }
}

search
expect "errors: 0"
expect "states, stored"
if grep -e "Search not completed" -e "depth too small" report; then exit 1; fi

while [ $# -gt 0 ]; do
    echo "$1:"
    search "-D$1"
    expect "^pan:1: $2"
    shift 2
done

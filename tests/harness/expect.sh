# shellcheck shell=bash
# The checks of tests that are shell scripts.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# need PROGRAM: skips the test without it.
need() {
    command -v "$1" >/dev/null && return
    echo "skipped: $1 is not installed"
    exit 77
}

# expect_output TEXT COMMAND...: the command succeeds, and prints TEXT and nothing else on either stream.
expect_output() {
    local expected=$1 actual
    shift
    actual=$("$@" 2>&1) || fail "$* exited with $?: $actual"
    [[ $actual == "$expected" ]] || fail "$* printed: $actual"$'\n'"expected: $expected"
}

# expect_failure STATUS PART COMMAND...: the command exits with STATUS, and PART is in its output.
expect_failure() {
    local expected=$1 part=$2 status=0 actual
    shift 2
    actual=$("$@" 2>&1) || status=$?
    [[ $status == "$expected" && $actual == *"$part"* ]] || fail "$* exited with $status: $actual"
}

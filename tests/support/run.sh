#!/bin/sh
# Runs the tests against the programs of a build, and counts the results.
# usage: run.sh BUILD [test.bats ...]
set -eu

command -v bats >/dev/null || { echo "bats is missing; run: make deps" >&2; exit 1; }
BYTECOST_BUILD=$(cd "$1" && pwd)
shift
[ $# -gt 0 ] || set -- tests
if [ -n "${BYTECOST_CORPUS-}" ]; then
    BYTECOST_CORPUS=$(cd "$BYTECOST_CORPUS" && pwd)
fi
export BYTECOST_BUILD

# A sanitizer's report must not pass for an error that a test expects.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 TSAN_OPTIONS=exitcode=99
unset MAKEFLAGS MFLAGS MAKELEVEL

# The tests start Python thousands of times, and a version manager's shim is slower than Python itself.
PATH=$(python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'):$PATH

# Test files run side by side, and the tests of one file in order.
if parallel --version 2>/dev/null | grep -q GNU; then
    : "${BATS_NUMBER_OF_PARALLEL_JOBS:=$(getconf _NPROCESSORS_ONLN)}"
    export BATS_NUMBER_OF_PARALLEL_JOBS
    [ "$BATS_NUMBER_OF_PARALLEL_JOBS" = 1 ] || set -- --no-parallelize-within-files "$@"
fi

bats --tap --print-output-on-failure "$@" </dev/null | tee "$BYTECOST_BUILD/tests.tap"
awk -f tests/support/count.awk "$BYTECOST_BUILD/tests.tap"

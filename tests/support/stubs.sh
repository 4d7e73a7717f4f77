#!/bin/sh
# Runs the tests with every program replaced by one that does nothing, and names those that still
# pass. Such a test cannot fail, unless it is tagged no-tools: those test a script or the build.
# usage: stubs.sh BUILD [test.bats ...]
set -eu

stubs=$1/stubs
rm -rf "$stubs"
mkdir -p "$stubs/bin" "$stubs/unit"
echo 'int main(void) { return 0; }' | "${CC:-cc}" -x c -o "$stubs/nothing" -
for program in "$1"/bin/*; do ln "$stubs/nothing" "$stubs/bin/${program##*/}"; done
shift
[ $# -gt 0 ] || set -- tests

BATS_TEST_TIMEOUT=20 sh tests/support/run.sh "$stubs" --filter-tags '!no-tools' "$@" >"$stubs/log" 2>&1 || :
grep -q '^not ok' "$stubs/tests.tap" || { cat "$stubs/log" && exit 1; }
if grep '^ok' "$stubs/tests.tap" | grep -v ' # skip'; then
    echo 'These tests pass with tools that do nothing.' >&2
    exit 1
fi
echo "$(grep -c '^not ok' "$stubs/tests.tap") tests fail with tools that do nothing, and none passes."

# shellcheck shell=bash
# What every test file loads. Each test runs in an empty folder of its own.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
BUILD=${BYTECOST_BUILD:-$ROOT/build}
PATH=$BUILD/bin:$PATH
export ROOT BUILD

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

need_corpus() {
    [ -n "${BYTECOST_CORPUS-}" ] || skip 'BYTECOST_CORPUS does not name the corpus'
    export CORPUS=$BYTECOST_CORPUS
}

need() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

is_sanitized() {
    grep -qE '__(a|t)san_init' "$BUILD/bin/winent"
}

# `make cross` puts scripts that call an emulator in place of the tools.
is_emulated() {
    [ "$(head -c 2 "$BUILD/bin/winent")" = '#!' ]
}

is_slow() {
    is_sanitized || is_emulated
}

need_native_build() {
    if is_emulated; then skip 'this does not work through an emulator'; fi
}

# The sanitizers reserve terabytes of address space, so no limit can be put on them.
need_plain_build() {
    need_native_build
    if is_sanitized; then skip 'a memory limit does not suit a sanitized build'; fi
}

# within MEBIBYTES COMMAND...
within() (
    ulimit -v $(($1 * 1024))
    shift
    "$@"
)

# An independent implementation, in Python.
oracle() {
    python3 -S "$ROOT/tests/support/oracle.py" "$@"
}

# A container, built by the functions of containers.py.
containers() {
    python3 -BS "$ROOT/tests/support/containers.py" "$@"
}

checkpoint() {
    python3 -BS "$ROOT/tests/support/checkpoints.py" "$@"
}

weights() {
    python3 -BS "$ROOT/tests/support/weights.py" "$@"
}

report_inputs() {
    python3 -BS "$ROOT/tests/support/report_inputs.py" "$@"
}

# total COLUMN: its sum.
total() {
    pick "$1" | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

artifact() {
    bytecost-sample artifact --size "$@"
}

same() {
    [ "$1" = "$2" ] || { printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" >&2; return 1; }
}

# has_result FILE: it holds more than a header, so that comparing another with it means something.
has_result() {
    LC_ALL=C grep -aqv '^name' "$1" || { echo "$1 holds no result" >&2; return 1; }
}

# silent COMMAND...: it succeeds, and prints nothing.
silent() {
    local output
    output=$("$@") && same "$output" ''
}

# pick COLUMN,...: those cells of each row of a table, with spaces between.
pick() {
    awk -F '\t' -v names="$1" '
        NR == 1 { n = split(names, name, ","); for (i = 1; i <= NF; i++) at[$i] = i; next }
        { for (i = 1; i <= n; i++) printf "%s%s", name[i] in at ? $at[name[i]] : "?", i < n ? " " : "\n" }'
}

# gives COLUMN,... ROW...: the table on standard input has exactly these rows.
gives() {
    local columns=$1
    shift
    same "$(pick "$columns")" "$(printf '%s\n' "$@")"
}

has_header() {
    same "$(sed -n 1p | tr '\t' ' ')" "$1"
}

# tsv ROW...: a table from rows written with spaces.
tsv() {
    printf '%s\n' "$@" | tr ' ' '\t'
}

# fails STATUS MESSAGE COMMAND...: the message is a pattern; standard output is left in `out`.
fails() {
    local expected=$1 pattern=$2 status=0
    shift 2
    "$@" >out 2>err || status=$?
    # shellcheck disable=SC2053 # a pattern
    [[ $status = "$expected" && $(<err) == *$pattern* ]] || {
        printf '%s\nexpected status %s and "%s", got %s and:\n%s\n' \
            "$*" "$expected" "$pattern" "$status" "$(<err)" >&2
        return 1
    }
}

# Runs a shell command with a terminal for its standard output and error.
on_terminal() {
    python3 -c 'import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(["bash", "-c", sys.argv[1]])))' "$1" </dev/null
}

# The tools count classic zlib's sizes at levels 4 to 9, and Python and becost use the system's.
need_classic_zlib() {
    python3 -c 'import sys, zlib; sys.exit("zlib-ng" in zlib.ZLIB_RUNTIME_VERSION)' || skip 'the system has zlib-ng'
}

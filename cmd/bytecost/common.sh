# shellcheck shell=sh disable=SC2016,SC2154 # main.sh has the variables; quoted dollars are for awk
# What the other files share.

no_room() {
    printf 'bytecost: cannot write a temporary file in %s; set TMPDIR to another place\n' "${TMPDIR:-/tmp}" >&2
    exit 1
}

# run TOOL ARGUMENT...: sh cannot see a failure in the midst of a pipeline, so that leaves a file.
run() {
    tool=$1
    shift
    "$tool" ${jobs:+-j "$jobs"} "$@" || { : >"$t/failed" && return 1; }
}

# ours COMMAND...: drops its output, and reports a failure under our own name.
ours() {
    cause=$("$@" 2>&1 >/dev/null) && return
    printf 'bytecost: %s\n' "${cause#*: }" >&2
    return 1
}

has() {
    command -v "$1" >/dev/null
}

remote() {
    case $1 in [Hh][Tt][Tt][Pp]://* | [Hh][Tt][Tt][Pp][Ss]://*) ;; *) return 1 ;; esac
}

progress() {
    [ ! -t 2 ] || [ "${TERM-}" = dumb ] || printf '\r\033[K%s\r' "${1:+bytecost: $1}" >&2
}

# note TEXT: a sentence for the end of the report, in the escapes of a table.
note() {
    printf '%s\n' "$1" >>"$t/notes"
}

# only ARGUMENT...: rows by --where, and columns by -c.
only() {
    run tabfmt --tsv "$@"
}

# cells COLUMN TABLE [ARGUMENT ...]
cells() {
    only -N -c "$@"
}

columns_of() {
    sed 's/	/,/g; q' "$1"
}

has_rows() {
    [ -s "$1" ] && [ -n "$(sed -n '2 { p; q; }' "$1")" ]
}

# compute PROGRAM [TABLE ...]: awk, in which cell(COLUMN) is the row's and $at[COLUMN] its place.
compute() {
    program=$1
    shift
    LC_ALL=C awk -F '\t' -v OFS='\t' '
        function cell(column) { return column in at ? $at[column] : "NA" }
        function whole(number) { return sprintf("%.0f", number) }
        FNR == 1 { split("", at); for (i = 1; i <= NF; i++) at[$i] = i }'"
        $program" "$@" || { : >"$t/failed" && return 1; }
}

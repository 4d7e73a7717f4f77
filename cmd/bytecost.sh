#!/bin/sh
# bytecost: what a file is made of, for people. Every figure comes from a pipeline of the filters.
set -u
case $0 in */*) PATH=${0%/*}:$PATH ;; esac
export LC_ALL=C

window=64K low=6.5 dtype=f16 jobs='' header=''

help() {
    cat <<'END'
usage: bytecost [options] [file-or-URL ...]
Report each file's deflate ratio, its entropy, typical windows, and its largest parts.

  -w, --window SIZE         size of a window (64K)
      --low BITS            a window below this entropy is low (6.5)
  -t, --dtype f16|bf16|f32|f64
                            read the lanes as this type (f16)
  -H, --http-header HEADER  send 'Key: value', or the lines of @file
  -j, --jobs N              use at most N threads (one a CPU)
  -h, --help                print this help
  -V, --version             print the version

example: bytecost model.bin
END
}

usage_error() {
    printf 'bytecost: %s (see bytecost --help)\n' "$1" >&2
    exit 2
}

set_option() {
    case $1 in
    -w | --window) window=$2 ;;
    --low) low=$2 ;;
    -t | --dtype) dtype=$2 ;;
    -H | --http-header) header=$2 ;;
    -j | --jobs) jobs=$2 ;;
    *) usage_error "unknown option $1" ;;
    esac
}

# run TOOL ARGUMENT...
run() {
    tool=$1
    shift
    "$tool" ${jobs:+-j "$jobs"} "$@"
}

# ours COMMAND...: leaves its output in $work/output, and reports a failure under our own name.
ours() {
    cause=$("$@" 2>&1 >"$work/output") && return
    printf 'bytecost: %s\n' "${cause#*: }" >&2
    return 1
}

section() {
    printf '\n%s\n' "$1"
}

# lanes KIND PICKMIN_OPTION...: the byte lanes of the window that those options pick.
lanes() {
    kind=$1
    shift
    section lanes
    pickmin -k entropy -L kind="$kind" "$@" "$work/windows" | run fp16split -t "$dtype" -r - -- "$file"
}

# A stored part gets its ratio by being deflated; a compressed one has its own.
largest_parts() {
    if ours partls -- "$file" 2>/dev/null; then
        pickmin --largest --top 5 -k unpacked "$work/output" >"$work/largest" &&
            section 'deflated parts' &&
            awk -F '\t' 'NR == 1 || $8 == "store"' "$work/largest" | run deflratio -r - -- "$file" &&
            section parts && cat "$work/largest"
    elif [ "$cause" = "${cause#*: is not a container}" ]; then
        section problem && printf 'cause\n%s\n' "${cause#"partls: $file: "}"
    fi
}

measure_file() {
    section ratio && run deflratio -n "$name" -- "$file" &&
        section summary && run winent -s -w "$window" --low "$low" -- "$file" &&
        section lanes && run fp16split -t "$dtype" -L kind='whole file' -- "$file" &&
        run winent --full -w "$window" -- "$file" >"$work/windows" &&
        lanes lowest &&
        lanes 'typical low' --median --where "entropy<$low" &&
        lanes 'typical high' --median --where "entropy>=$low" &&
        lanes highest --largest &&
        largest_parts
}

# Nothing is downloaded, so there is only the directory to show.
measure_url() {
    ours partls ${header:+-H "$header"} -- "$name" &&
        section directory &&
        url=$name awk -F '\t' 'NR > 1 { unpacked += $5; packed += $6 } END {
            printf "name\tunpacked\tpacked\tparts\n%s\t%.0f\t%.0f\t%d\n", ENVIRON["url"], unpacked, packed, NR - 1 }' "$work/output" &&
        section parts && pickmin --largest --top 20 -k unpacked "$work/output"
}

measure() {
    file=$name
    case $name in [Hh][Tt][Tt][Pp]://* | [Hh][Tt][Tt][Pp][Ss]://*)
        measure_url
        return
        ;;
    esac
    # The bytes are read several times, which a pipe does not allow.
    if [ "$name" = - ] || [ -p "$name" ] || [ -c "$name" ]; then
        file=$work/input
        cat -- "$name" >"$file" && ours winent --length 0 <"$file"
    else
        ours winent --length 0 -- "$file"
    fi && measure_file
}

# Options may follow operands, which go round to the end of the list.
left=$# options=yes
while [ "$left" -gt 0 ]; do
    argument=$1 left=$((left - 1))
    shift
    case $options:$argument in
    yes:--) options=no ;;
    yes:-h | yes:--help) help || exit 1; exit ;;
    yes:-V | yes:--version) echo 'bytecost (bytecost) @VERSION@' || exit 1; exit ;;
    yes:--*=*) set_option "${argument%%=*}" "${argument#*=}" ;;
    yes:-[!-]?*) set_option "${argument%"${argument#??}"}" "${argument#??}" ;;
    yes:-?*)
        set_option "$argument" "${1-}"
        [ "$left" -gt 0 ] || usage_error "$argument needs a value"
        left=$((left - 1))
        shift
        ;;
    *) set -- "$@" "$argument" ;;
    esac
done
[ $# -gt 0 ] || set -- -

# The filters judge the values.
if ! cause=$({ run winent -N -w "$window" --low "$low" && fp16split -N -w 1 -t "$dtype"; } </dev/null 2>&1); then
    cause=${cause#*: }
    usage_error "${cause% (see *}"
fi

work=$(mktemp -d "${TMPDIR:-/tmp}/bytecost.XXXXXX") || exit 1
trap 'rm -rf "$work"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

status=0
: >"$work/tables"
for name; do
    measure >"$work/one" && cat "$work/one" >>"$work/tables" || status=1
done
awk -F '\t' -v low="$low" -v window="$window" '
@LAYOUT@
' <"$work/tables" || status=1
exit "$status"

#!/bin/sh
# bytecost: what a file is made of, for people. Pipelines of the filters write tables about each
# operand into the folder $t, and a renderer then formats them.
set -u
case $0 in */*) PATH=${0%/*}:$PATH ;; esac

window=64K low=6.5 dtype='' jobs='' header='' base='' tables='' form=text

. cmd/bytecost/common.sh
. cmd/bytecost/parts.sh
. cmd/bytecost/windows.sh
. cmd/bytecost/levers.sh
. cmd/bytecost/renderers.sh
. cmd/bytecost/report.sh

help() {
    cat <<'END'
usage: bytecost [options] [file-folder-or-URL ...]
Report where the bytes go, and what would make them fewer.

      --base OLD            add what has changed since this version
      --markdown            write Markdown, for a pull request
      --html                write one page, with a treemap and every part
      --tables DIR          keep the tables in this folder
  -w, --window SIZE         size of a window (64K)
      --low BITS            a window below this entropy is low (6.5)
  -t, --dtype f16|bf16|f32|f64
                            read the lanes as this type (the one found)
  -H, --http-header HEADER  send 'Key: value', or the lines of @file
  -j, --jobs N              use at most N threads (one a CPU)
  -h, --help                print this help
  -V, --version             print the version

example: bytecost model.safetensors
END
}

usage_error() {
    printf 'bytecost: %s (see bytecost --help)\n' "$1" >&2
    exit 2
}

set_option() {
    case $1 in
    --base) base=$2 ;;
    --tables) tables=$2 ;;
    -w | --window) window=$2 ;;
    --low) low=$2 ;;
    -t | --dtype) dtype=$2 ;;
    -H | --http-header) header=$2 ;;
    -j | --jobs) jobs=$2 ;;
    --markdown | --html) usage_error "$1 takes no value" ;;
    *) usage_error "unknown option $1" ;;
    esac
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
    yes:--markdown | yes:--html)
        [ "$form" = text ] || [ "--$form" = "$argument" ] || usage_error '--markdown does not go with --html'
        form=${argument#--}
        ;;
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
if ! cause=$({ winent -N ${jobs:+-j "$jobs"} -w "$window" --low "$low" && winclass -N -s -w "$window" &&
    fp16split -N -w 1 -t "${dtype:-f16}"; } </dev/null 2>&1); then
    cause=${cause#*: }
    usage_error "${cause% (see *}"
fi

# Dying of the signal itself tells a calling shell to stop as well.
# shellcheck disable=SC2317 # the traps call it
die_of() {
    rm -rf "$work"
    trap - "$1"
    kill -s "$1" $$
}

work=$(mktemp -d "${TMPDIR:-/tmp}/bytecost.XXXXXX" 2>/dev/null) || no_room
trap 'rm -rf "$work"' EXIT
for signal in HUP INT PIPE TERM; do
    # shellcheck disable=SC2064 # each trap has its own signal
    trap "die_of $signal" $signal
done
trap '' XFSZ

measure() {
    list_parts || return
    remote "$name" || { progress 'measuring the levers' && measure_levers; } || return
    [ -z "$base" ] || { progress 'comparing with the base' && measure_changes; } || return
    sum_up && [ ! -e "$t/failed" ]
}

# gather TABLE: that table of every operand that was measured.
gather() {
    for number in $measured; do cat "$work/$number/$1.tsv"; done | tabfmt --tsv
}

[ -z "$tables" ] || ours mkdir -p -- "$tables" || exit 1
if [ -n "$base" ]; then
    t=$work/base name=$base
    mkdir "$t" && list_parts || exit 1
fi

status=0 count=0 measured=''
for name; do
    count=$((count + 1))
    t=$work/$count
    mkdir "$t" || no_room
    if measure; then measured="$measured $count"; else status=1; fi
    rm -f "$t/input" "$t/unpacked"
    progress ''
done
[ -n "$measured" ] || exit 1

for table in ${tables:+parts kinds types levers ${base:+changes}}; do
    gather "$table" >"$tables/$table.tsv" || status=1
done
color=never
if [ -t 1 ] && [ -z "${NO_COLOR-}" ] && [ "${TERM-}" != dumb ]; then color=always; fi
report >"$work/report" || no_room
for number in $measured; do [ ! -e "$work/$number/failed" ] || status=1; done
cat "$work/report" || status=1
exit "$status"

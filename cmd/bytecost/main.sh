#!/bin/sh
# bytecost: what a file is made of, for people. Every figure comes from a pipeline of the filters.
# shellcheck disable=SC2016 # the dollars in single quotes are for awk
set -u
case $0 in */*) PATH=${0%/*}:$PATH ;; esac

window=64K low=6.5 dtype='' jobs='' header=''

help() {
    cat <<'END'
usage: bytecost [options] [file-or-URL ...]
Report what each file is made of, and what would make it smaller.

  -w, --window SIZE         size of a window (64K)
      --low BITS            a window below this entropy is low (6.5)
  -t, --dtype f16|bf16|f32|f64
                            read the lanes as this type (the one found)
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

tsv() {
    LC_ALL=C awk -F '\t' -v OFS='\t' "$@"
}

section() {
    printf '\n%s\n' "$1"
}

# A file of up to 32M is deflated whole, and a larger one in a sample of 8M. Each of the two tools
# that do it has a stage on one thread, so they run side by side.
sizes() {
    run winent -s -w "$window" --low "$low" -- "$file" >"$work/summary" || return
    sample=$(tsv 'NR == 2 { print ($3 > 2 ^ 25 ? "8M" : "32M") }' "$work/summary")
    run winclass -s -e --sample "$sample" -w "$window" -- "$file" >"$work/classes" &
    section ratio && run deflratio -e --sample "$sample" -n "$name" -- "$file"
    deflated=$?
    wait $! && [ "$deflated" -eq 0 ] &&
        section summary && cat "$work/summary" && section classes && cat "$work/classes"
}

# What follows is about the full windows, and needs a few of them.
has_windows() {
    run winclass -w "$window" -- "$file" | tsv 'NR == 2 { full = $4 } NR < 3 || $4 == full' >"$work/windows" &&
        [ "$(wc -l <"$work/windows")" -gt 2 ]
}

plot() {
    section plot && echo line && entplot -g class --height 8 --color "$color" "$work/windows"
}

# lanes KIND PICKMIN_OPTION...: the byte lanes of the window that those options pick.
lanes() {
    kind=$1
    shift
    section lanes && pickmin -k entropy -L kind="$kind" "$@" "$work/windows" |
        run fp16split ${dtype:+-t "$dtype" --phase auto} -r - -- "$file"
}

typical_windows() {
    lanes lowest &&
        lanes 'typical low' --median --where "entropy<$low" &&
        lanes 'typical high' --median --where "entropy>=$low" &&
        lanes highest --largest
}

# The lanes of the whole file mean something if most of it is floats of one type.
whole_lanes() {
    type=${dtype:-$(tsv '$7 == "int8" && $4 > 50 { print $2 }' "$work/classes")}
    [ -z "$type" ] || { section lanes && run fp16split -t "$type" -L kind='whole file' -- "$file"; }
}

# Zeros are all alike, so they are left out. The low windows are the suspects, if there are two.
duplicates() {
    tsv -v low="$low" 'NR == 1 || ($7 != "zero" && $5 < low + 0)' "$work/windows" >"$work/suspects"
    among=low
    if [ "$(wc -l <"$work/suspects")" -lt 3 ]; then
        tsv '$7 != "zero"' "$work/windows" >"$work/suspects"
        among=all
    fi
    section pairs && run paircost -L among="$among" --pairs 20 -r "$work/suspects" -- "$file"
}

# A stored part gets its ratio by being deflated; a compressed one has its own. A build may lack partls.
largest_parts() {
    command -v partls >/dev/null || return 0
    if ours partls -- "$file" 2>/dev/null; then
        pickmin --largest --top 5 -k unpacked "$work/output" >"$work/largest" &&
            section 'deflated parts' &&
            tsv 'NR == 1 || $8 == "store"' "$work/largest" | run deflratio -e --sample 1M -r - -- "$file" &&
            section parts && cat "$work/largest"
    elif [ "$cause" = "${cause#*: is not a container}" ]; then
        section problem && printf 'cause\n%s\n' "${cause#"partls: $file: "}"
    fi
}

# Deflates the floats as they are and with their lanes split, each class by its own type. Of more
# than 4M, it takes about that much, in pieces of 256K at even steps.
split_gain() {
    floats=$(tsv '$7 == "int8" { bytes += $3 } END { printf "%.0f", bytes }' "$work/classes")
    [ "$floats" -gt 0 ] || return 0
    run winclass --merge -w "$window" -- "$file" | tsv -v step=$(((floats - 1) / 4194304 + 1)) '
        NR == 1 { print "offset", "bytes", "dtype", "phase" }
        NR > 1 && $7 ~ /^(f16|bf16|f32)$/ {
            for (done = 0; done < $4; done += piece) {
                piece = step > 1 && $4 - done > 262144 ? 262144 : $4 - done
                if (taken[$7] * step <= seen[$7]) {
                    printf "%.0f\t%.0f\t%s\t%s\n", $3 + done, piece, $8, $9
                    taken[$7] += piece
                }
                seen[$7] += piece
            }
        }' >"$work/floats" &&
        section plain && run deflratio -r "$work/floats" -- "$file" || return
    for type in f16 bf16 f32; do
        section split && tsv -v type="$type" 'NR == 1 || $3 == type' "$work/floats" |
            fp16split --emit planes -r - -- "$file" | deflratio -n "$type" || return
    done
}

measure_file() {
    sizes || return
    if has_windows; then
        plot && whole_lanes && typical_windows && duplicates
    else
        whole_lanes
    fi && largest_parts && split_gain && section end && printf 'end\nend\n'
}

# Nothing is downloaded, so there is only the directory to show.
measure_url() {
    ours partls ${header:+-H "$header"} -- "$name" &&
        section directory &&
        tsv 'NR > 1 { unpacked += $5; packed += $6 } END {
            printf "name\tunpacked\tpacked\tparts\n%s\t%.0f\t%.0f\t%d\n", ENVIRON["BYTECOST_NAME"], unpacked, packed, NR - 1 }' "$work/output" &&
        section parts && pickmin --largest --top 20 -k unpacked "$work/output"
}

measure() {
    file=$name
    export BYTECOST_NAME="$name"
    case $name in [Hh][Tt][Tt][Pp]://* | [Hh][Tt][Tt][Pp][Ss]://*)
        measure_url
        return
        ;;
    esac
    # The bytes are read several times, which a pipe does not allow, and within pipelines, where
    # standard input is something else.
    if [ "$name" = - ] || [ "$name" = /dev/stdin ] || [ "$name" = /dev/fd/0 ] || [ -p "$name" ] || [ -c "$name" ]; then
        file=$work/input
        if ! cause=$({ LC_ALL=C cat -- "$name" >"$file"; } 2>&1); then
            case $cause in *write*) no_room ;; esac
            printf 'bytecost: %s\n' "${cause#*: }" >&2
            return 1
        fi
        ours winent --length 0 <"$file"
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
if ! cause=$({ run winent -N -w "$window" --low "$low" && winclass -N -s -w "$window" &&
    fp16split -N -w 1 -t "${dtype:-f16}"; } </dev/null 2>&1); then
    cause=${cause#*: }
    usage_error "${cause% (see *}"
fi

no_room() {
    printf 'bytecost: cannot write a temporary file in %s; set TMPDIR to another place\n' "${TMPDIR:-/tmp}" >&2
    exit 1
}

# Dying of the signal itself tells a calling shell to stop as well.
# shellcheck disable=SC2317 # the traps call it
die_of() {
    rm -rf "$work"
    trap - "$1"
    kill -s "$1" $$
}

work=$(mktemp -d "${TMPDIR:-/tmp}/bytecost.XXXXXX" 2>/dev/null) || no_room
trap 'rm -rf "$work"' EXIT
trap 'die_of HUP' HUP
trap 'die_of INT' INT
trap 'die_of TERM' TERM
trap '' XFSZ

color=never
if [ -t 1 ] && [ -z "${NO_COLOR-}" ] && [ "${TERM-}" != dumb ]; then color=always; fi

status=0
: >"$work/tables"
for name; do
    if measure >"$work/one"; then cat "$work/one" >>"$work/tables" || no_room; else status=1; fi
done
tsv -v low="$low" -v window="$window" '
@LAYOUT@
' <"$work/tables" || status=1
exit "$status"

#!/bin/sh
# bytecost: what a file is made of, for people. Every figure comes from a pipeline of the filters.
set -u
case $0 in */*) PATH=${0%/*}:$PATH ;; esac
export LC_ALL=C

window=64K low=6.5 dtype=f16 jobs=

help() {
    cat <<'END'
usage: bytecost [options] [file ...]
Report each file's deflate ratio, its entropy, and the byte lanes of typical windows.

  -w, --window SIZE         size of a window (64K)
      --low BITS            a window below this entropy is low (6.5)
  -t, --dtype f16|bf16|f32|f64
                            read the lanes as this type (f16)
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

# lanes FILE KIND PICKMIN_OPTION...: the byte lanes of the window that those options pick.
lanes() {
    bytes=$1 kind=$2
    shift 2
    pickmin -k entropy -L kind="$kind" "$@" "$work/windows" | run fp16split -t "$dtype" -r - -- "$bytes"
}

# readable FILE: says why not, under our own name.
readable() {
    cause=$(winent --length 0 -- "$1" 2>&1 >/dev/null) && return
    printf 'bytecost: %s\n' "${cause#*: }" >&2
    return 1
}

# measure FILE NAME: its tables, one after another.
measure() {
    run deflratio -n "$2" -- "$1" &&
        run winent -s -w "$window" --low "$low" -- "$1" &&
        run fp16split -t "$dtype" -L kind='whole file' -- "$1" &&
        run winent --full -w "$window" -- "$1" >"$work/windows" &&
        lanes "$1" lowest &&
        lanes "$1" 'typical low' --median --where "entropy<$low" &&
        lanes "$1" 'typical high' --median --where "entropy>=$low" &&
        lanes "$1" highest --largest
}

# Lays the tables out for reading.
present() {
    awk -F '\t' -v low="$low" -v window="$window" '
    function cell(name) { return $column[name] }
    function commas(n) { while (n ~ /^-?[0-9][0-9][0-9][0-9]/) sub(/[0-9][0-9][0-9]($|,)/, ",&", n); return n }
    function size(n, unit) {
        for (unit = 0; n >= 1024 && unit < 4; unit++) n /= 1024
        return sprintf(n == int(n) ? "%d %s" : "%.1f %s", n, unit ? substr("KMGT", unit, 1) "iB" : "B")
    }
    function figure(format, value) { return value == "NA" ? value : sprintf(format, value) }
    function say(line) { report = report line "\n" }

    $1 == "name" && $2 ~ /^(offset|kind)$/ {
        split("", column)
        for (i = 1; i <= NF; i++) column[$i] = i
        next
    }
    "packed" in column {
        name = $1; gsub(/[\001-\037\177]|\302[\200-\237]/, "?", name)
        bytes = cell("bytes"); slack = bytes - cell("packed")
        ratio = sprintf("%15s -> %15s %6s", commas(bytes), commas(cell("packed")), figure("%.1f%%", cell("ratio_pct")))
        say((files++ ? "\n" : "") name)
        if (bytes == 0) say("  empty")
        else say(sprintf("  deflate: %s -> %s bytes, %.1f%%, %s slack", commas(bytes), commas(cell("packed")),
                         cell("ratio_pct"), slack > 0 ? size(slack) " of" : "no"))
    }
    "p50" in column {
        windows = cell("windows")
        comparison = comparison sprintf("%s %5s %5s %5s %6s  %s\n", ratio, figure("%.2f", cell("p10")),
            figure("%.2f", cell("p50")), figure("%.2f", cell("p90")),
            windows ? sprintf("%.1f%%", 100 * cell("low") / windows) : "NA", name)
        if (!windows) next
        say(sprintf("  entropy: p10=%.2f  p50=%.2f  p90=%.2f  mean=%.2f bits/byte", cell("p10"), cell("p50"),
                    cell("p90"), cell("mean")))
        say(sprintf("  low-entropy (<%s): %s of %s %s%s", low, commas(cell("low")), commas(windows),
                    windows == 1 ? "window" : "windows of " window,
                    cell("low") ? ", spread from " size(cell("low_from")) " to " size(cell("low_to")) : ""))
    }
    "kind" in column && windows {
        whole = !("window" in column)
        if (whole) say(sprintf("\n  %-12s %8s %10s %8s %7s %13s %8s", "", "window", "at", "entropy", "zeros",
                               cell("dtype") " hi byte", "lo byte"))
        if (whole || windows > 1)
            say(sprintf("  %-12s %8s %10s %8.2f %6.1f%% %13s %8s", cell("kind"), whole ? "" : cell("window"),
                        whole ? "" : size(cell("offset")), cell("entropy"), cell("zero_pct"),
                        figure("%.2f", cell("hi_entropy")), figure("%.2f", cell("lo_entropy"))))
    }
    END {
        if (files > 1) printf "%15s    %15s %6s %5s %5s %5s %6s  %s\n%s\n", "bytes", "deflated", "ratio", "p10",
                              "p50", "p90", "low", "name", comparison
        printf "%s", report
    }'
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
    file=$name
    # The bytes are read several times, which a pipe does not allow.
    if [ "$name" = - ] || [ -p "$name" ] || [ -c "$name" ]; then
        file=$work/input
        cat -- "$name" >"$file" && readable - <"$file"
    else
        readable "$file"
    fi && measure "$file" "$name" >"$work/one" && cat "$work/one" >>"$work/tables" || status=1
done
present <"$work/tables" || status=1
exit "$status"

#!/bin/sh
# Checks that man renders each page in 80 columns, without a warning, and with no heading that
# starts a macro by mistake.
# usage: pages.sh page ...
set -eu

status=0
for page; do
    faults=$(
        export LC_ALL=C.UTF-8 MANWIDTH=80
        { man --warnings -l "$page" | sed -n '/^.\{81\}/s/^ */too wide: /p'; } 2>&1
        grep -E '^\.S[hs] (.* )?(A[dnrt]|Do|Em|Go|In|Li|No|Op|Pa|So|To)( |$)' "$page" || :
    )
    [ -z "$faults" ] || { printf '%s:\n%s\n' "$page" "$faults" >&2 && status=1; }
done
exit "$status"

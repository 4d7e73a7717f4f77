#!/usr/bin/env bash
# The classes that winclass gives to the 16K windows inside the tensors of some containers, against
# the types that the containers declare. Windows of at least 90% zeros are left out.
# usage: confusion.sh SHIFT container ...    The windows start SHIFT bytes into each tensor.
set -euo pipefail

shift_by=$1
shift
partls "$@" |
    awk -F '\t' -v OFS='\t' -v by="$shift_by" '
        NR == 1 { print "name", "truth", "offset", "bytes" }
        $8 == "store" && $9 ~ /^(f16|bf16|f32|i8|u8)$/ && $4 >= 16384 + by { print $1, $9, sprintf("%.0f", $3 + by), sprintf("%.0f", $4 - by) }' |
    winclass -w 16K -r - |
    awk -F '\t' -v by="$shift_by" '
        NR > 1 && $5 == 16384 && $7 < 90 {
            width = $2 == "f32" ? 4 : $2 ~ /16/ ? 2 : 1
            count[$2, $8]++
            total[$2]++
            right[$2] += $8 == ($2 == "u8" ? "i8" : $2) && ($10 + by) % width == 0
        }
        END {
            classes = split("f16 bf16 f32 f8 i8 i16 padded descriptor text random other", class, " ")
            printf "truth\twindows"
            for (j = 1; j <= classes; j++) printf "\t%s", class[j]
            print "\tright_pct"
            for (i = split("u8 i8 f32 bf16 f16", type, " "); i > 0; i--) {
                if (!total[type[i]]) continue
                printf "%s\t%d", type[i], total[type[i]]
                for (j = 1; j <= classes; j++) printf "\t%d", count[type[i], class[j]]
                printf "\t%.2f\n", 100 * right[type[i]] / total[type[i]]
            }
        }'

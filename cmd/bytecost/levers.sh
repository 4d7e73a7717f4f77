# shellcheck shell=sh disable=SC2016,SC2154 # the files share variables; quoted dollars are for awk
# What would make it smaller.

# quoted TEXT: as one word of a command.
quoted() {
    printf '%s\n' "$1" | sed "s|^-.|./&|; /[^A-Za-z0-9_.,:/+=@%-]/ { s/'/'\"'\"'/g; s/.*/'&'/; }"
}

# lever LEVER DETAIL LOSSLESS COMMAND: adds up a table of ranges that would take `packed` bytes. One
# that is compressed on disk saves only what it takes there beyond that. One that is a sample stands
# for `whole_bytes`. The error is the root mean square by bytes, by Newton's method since BusyBox
# may have no sqrt.
lever() {
    lever=$1 detail=$2 lossless=$3 command=$4 compute '
        NR > 1 && cell("packed") != "NA" && cell("packed") < (now = cell("bytes") * cell("on_disk")) {
            size = cell("whole_bytes") == "NA" ? cell("bytes") : cell("whole_bytes")
            saving += (now - cell("packed")) * size / cell("bytes")
            bytes += size; squares += size * cell("rms_pct") * cell("rms_pct")
            if (cell("error_pct") + 0 || size > cell("bytes") + 0) sampled = 1
        }
        END {
            for (rms = 1; squares && steps++ < 60;) rms = (rms + squares / bytes / rms) / 2
            print ENVIRON["lever"], ENVIRON["detail"], ENVIRON["lossless"], whole(saving),
                sprintf("%.4f", squares ? rms : 0), ENVIRON["command"], (sampled ? "yes" : "no")
        }'
}

dedupe() {
    has dupcost || { note 'Left out, since this build has no dupcost: what is stored twice.' && return; }
    only --where 'role!=structure' "$t/ranges" | run dupcost -r - >"$t/copies"
    detail=$(run sumby -g copy_of -c duplicate "$t/copies" | compute '
        NR == 2 { copies = cell("copy_of") == "NA" ? "copies of chunks" : cell("rows") (cell("rows") > 1 ? " copies of " : " copy of ") cell("copy_of") }
        NR == 2 { print copies (cell("share_pct") < 95 ? ", and more" : "") }')
    compute '{ print $0, NR == 1 ? "packed" : whole(cell("bytes") - cell("duplicate")) }' "$t/copies" |
        lever dedupe "$detail" yes "partls -R $operand | dupcost -r - | sumby -g copy_of -k duplicate"
}

# In a large file, a large tensor is tried on an eighth of its rows, in whole blocks of 32.
sample_tensors() {
    only --where role=typed "$t/ranges" | large=$large compute '
        NR == 1 { print $0, "whole_bytes", "sampled"; next }
        { bytes = cell("bytes"); rows = values = cell("shape") + 0; for (i = split(cell("shape"), sides, "x"); i > 1; i--) values *= sides[i] }
        ENVIRON["large"] + 0 && bytes > 1048576 && rows >= 256 && values % 32 == 0 {
            $at["bytes"] = whole(bytes / rows * int(rows / 256) * 32)
            sub(/^[0-9]+/, whole(int(rows / 256) * 32), $at["shape"])
        }
        { print $0, bytes, (bytes == cell("bytes") ? "no" : "yes") }'
}

smallest_exact() {
    only --where exact=yes --where "format!=$eight" --where 'format!=q4_0' | run pickmin -g name,offset,bytes | only --where 'format!=keep'
}

# GGUF has blocks where the other formats have a scale for each row. Only a tensor whose sample is
# exact can be exact as a whole.
narrow_and_quantize() {
    eight=q8_0
    if cells shape "$t/ranges" | grep x >/dev/null && ! partls --format gguf -- "$main" >/dev/null 2>&1; then eight=i8-row; fi
    sample_tensors | run quantcost -r - -f "keep,f32,f16,bf16,$eight,q4_0" >"$t/formats"
    smallest_exact <"$t/formats" >"$t/candidates"
    {
        only --where sampled=no -c format,bytes,packed,on_disk "$t/candidates"
        only --where sampled=yes -c name,offset,whole_bytes=bytes,dtype,on_disk "$t/candidates" |
            run quantcost -r - -f keep,f32,f16,bf16 | smallest_exact | only -N -c format,bytes,packed,on_disk
    } >"$t/exact"
    detail=$(run sumby -g format "$t/exact" | cells format --where 'share_pct>=1' | paste -s -d + -)
    lever narrow "$detail" yes \
        "partls -R $operand | quantcost -r - -f keep,f32,f16,bf16 | pickmin -g name,offset,bytes --where exact=yes | sumby -g format" <"$t/exact"
    for format in f16 "$eight" q4_0; do
        only --where "format=$format" "$t/formats" | lever quantize "$format" no \
            "partls -R $operand | quantcost -r - -f keep,$format | pickmin -g name,offset,bytes | sumby -g format"
    done
}

# A window has one scale. Of a large file, every eighth is tried.
quantize_windows() {
    only --where role=opaque --where 'dtype!=NA' "$t/windows" | step=$((large ? 8 : 1)) compute '
        NR == 1 { print $0, "whole_bytes" } NR > 1 && NR % ENVIRON["step"] == 0 { print $0, cell("bytes") * ENVIRON["step"] }' |
        run quantcost -r - -f i8 | lever quantize 'i8, by window' no \
        "winclass $main_operand | quantcost -r - -f keep,i8 | pickmin -g offset | sumby -g format"
}

# ELF fixes the layout of its own sections.
densify() {
    [ -e "$t/classes" ] || return 0
    only --where lever=densify "$t/classes" | compute 'cell("part") !~ /^\./' >"$t/sparse"
    detail=$(run sumby -g class "$t/sparse" | cells class | paste -s -d + -)
    lever densify "$detail" yes "winclass -s $main_operand" <"$t/sparse"
}

# Turns a backend's rows about whole sources into ranges: their bytes that are in other sources,
# as a zip's compressed members are, stay as they are.
as_ranges() {
    compute 'NR == FNR { own[cell("name")] = cell("bytes"); stored[cell("name")] = cell("stored"); next }
        FNR == 1 { print "name", "bytes", "packed", "on_disk", "error_pct"; next }
        (bytes = own[cell("name")]) > 0 {
            packed = cell("packed") - (cell("bytes") - bytes)
            print cell("name"), bytes, whole(packed > 0 ? packed : 0), sprintf("%.17g", stored[cell("name")] / bytes), cell("error_pct")
        }' "$t/sources" -
}

# xz is worth its time only where most windows are not weights.
compress() {
    as_ranges <"$t/deflate.tsv" | lever compress deflate yes "deflratio $main_operand"
    if run sumby -g class "$t/own" | cells class --where 'share_pct>30' | grep -xE >/dev/null 'text|other|descriptor|i16|u8'; then
        run becost -e --sample 4M -b xz-6 -- "$main" | as_ranges | lever compress xz-6 yes "becost -b xz-6 $main_operand"
    fi
}

pack() {
    has weightpack || { note 'Left out, since this build has no weightpack: the best compression of weights.' && return; }
    command="weightpack -e $main_operand"
    [ "$(wc -l <"$t/sources")" -le 2 ] ||
        command="partls -R $operand | sumby -g name | tabfmt --tsv -N -c name | xargs -d '\\\\n' weightpack -e | sumby"
    each_source run weightpack -e -- | as_ranges >"$t/packed"
    lever compress weightpack yes "$command" <"$t/packed"
    [ -z "$(run sumby -c share "$t/sources" | cells share --where 'share<90')" ] ||
        note 'Only the larger files were compressed, so that lever may save more.'
}

# weightpack has the effect of all the lossless levers, but for what a source repeats of another. That
# is its whole copies of parts, or all its repeats if weightpack has clearly not seen them.
together() {
    [ -e "$t/copies" ] && [ -e "$t/packed" ] && [ "$(wc -l <"$t/sources")" -gt 2 ] || return 0
    compute 'NR == FNR {
            if (FNR == 1 || seen[source = cell("name"), cell("hash")]++) next
            distinct[source] += cell("bytes"); repeated[source] += cell("duplicate")
            if (cell("copy_of") != "NA") copied[source] += cell("bytes")
            next
        }
        FNR > 1 && repeated[source = cell("name")] {
            packed = cell("packed") < cell("bytes") * cell("on_disk") ? cell("packed") : cell("bytes") * cell("on_disk")
            elsewhere = packed > 1.01 * (cell("bytes") - repeated[source]) ? repeated[source] : copied[source]
            $at["packed"] = whole(packed * (1 - elsewhere / distinct[source]))
            if (elsewhere) $at["error_pct"] = 1
        } 1' "$t/copies" "$t/packed" | lever together all yes NA
}

# The two sides of the pipe exchange nothing. They run at once, since each tool has a stage on one thread.
measure_levers() {
    has_rows "$t/sources" || return 0
    operand=$(quoted "$label") main_operand=$(quoted "$main_label")
    large=$(($(run sumby "$t/ranges" | cells bytes) > 256 << 20))
    by_parts() { dedupe && narrow_and_quantize && pack && together; } >"$t/by_parts"
    by_windows() { measure_windows && compress && densify && quantize_windows; } >"$t/by_windows"
    if [ -n "$jobs" ]; then by_parts && by_windows; else by_parts | by_windows; fi
    cat "$t/by_parts" "$t/by_windows" >"$t/savings"
}

# Keeps the best backend. Loss must buy a tenth of the bytes, which the scales and biases of a
# quantized model do not, and f16 that much more than narrowing without loss.
finish_levers() {
    { printf 'lever\tdetail\tlossless\tsaving\trms_pct\tcommand\tsampled\n' && cat "$t/savings" 2>/dev/null; } |
        label=$label total=$(cells stored "$t/total.tsv") compute '
        NR == 1 { print "name", $0, "size", "saving_pct"; total = ENVIRON["total"]; next }
        cell("lever") == "narrow" { narrowed = cell("saving") }
        total > 0 && cell("saving") - (cell("detail") == "f16" && cell("lever") == "quantize") * narrowed >= total / (cell("lossless") == "yes" ? 200 : 10) {
            print ENVIRON["label"], $0, whole(total - cell("saving")), sprintf("%.2f", 100 * cell("saving") / total)
        }' | only -c name,lever,detail,lossless,size,saving,saving_pct,rms_pct,command,sampled >"$t/all"
    columns=$(columns_of "$t/all")
    run pickmin -k size --where lossless=yes "$t/all" | only -c "$columns" >"$t/together.tsv"
    {
        run pickmin -g lever -k size --where lossless=yes --where 'lever!=together' "$t/all" | only -c "$columns"
        only -N --where lossless=no "$t/all"
    } >"$t/levers.tsv"
}

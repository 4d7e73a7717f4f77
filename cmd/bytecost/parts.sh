# shellcheck shell=sh disable=SC2016,SC2034,SC2154 # the files share variables; quoted dollars are for awk
# Where the bytes go: the parts, their kinds and types, and what has changed.

# Sets $file. The bytes are read several times, which a pipe does not allow, and within pipelines,
# where standard input is something else.
open_operand() {
    file=$name
    if [ "$name" = - ] || [ "$name" = /dev/stdin ] || [ "$name" = /dev/fd/0 ] || [ -p "$name" ] || [ -c "$name" ]; then
        file=$t/input
        if ! cause=$({ LC_ALL=C cat -- "$name" >"$file"; } 2>&1); then
            case $cause in *write*) no_room ;; esac
            printf 'bytecost: %s\n' "${cause#*: }" >&2
            return 1
        fi
        ours winent --length 0 <"$file"
    elif remote "$name" || [ -d "$name" ]; then
        has partls || { printf 'bytecost: %s: a folder or a URL needs partls, which this build lacks\n' "$name" >&2 && return 1; }
    else
        ours winent --length 0 -- "$file"
    fi
}

# A file that is damaged is still measured, as far as it is listed or else as one part.
list_leaves() {
    if ! has partls; then
        note 'Left out, since this build has no partls: the parts and their types.'
    elif cause=$(partls -R ${header:+-H "$header"} -- "$file" 2>&1 >"$t/leaves"); then
        return
    elif remote "$name" || [ -d "$name" ]; then
        printf '%s\n' "$cause" | sed 's/^partls/bytecost/' >&2
        ! remote "$name" && has_rows "$t/leaves" && status=1
        return
    else
        cause=$(printf '%s\n' "${cause#"partls: $file"}" | sed 's/^[: ]*//; s/[\\	]/ /g; q')
        note "Not all of it could be listed: $cause."
        [ -f "$file" ] && has_rows "$t/leaves" && [ "$(run sumby "$t/leaves" | cells stored)" -ge "$(wc -c <"$file")" ] && return
    fi
    run winent -s -- "$file" | compute '
        NR == 1 { print "name\tpart\toffset\tbytes\tunpacked\tpacked\tratio_pct\tmethod\tdtype\tshape\twithin\tstored\tvalues" }
        NR > 1 { n = cell("bytes"); print cell("name"), "(whole)", 0, n, n, n, "100.00\tstore\tNA\tNA\tNA", n, "NA" }' >"$t/leaves"
}

# Of the ranges to measure, a role is "typed", "opaque", or "structure" for what is no payload.
# on_disk is the share of its bytes that a range takes there.
list_ranges() {
    only --where method=store -c name,part,offset,bytes,dtype,shape,stored "$t/leaves" | compute '
        NR == 1 { print $0, "role", "on_disk"; next }
        { role = cell("dtype") != "NA" ? "typed" : cell("part") ~ /^\((header|padding|metadata .*)\)$/ ? "structure" : "opaque" }
        { print $0, role, sprintf("%.17g", cell("bytes") + 0 ? cell("stored") / cell("bytes") : 1) }' >"$t/ranges"
}

# The sources are the larger files and unpacked members that the ranges lie in. The largest is $main,
# and is unpacked once for all the tools: a plane of one-byte values is the bytes as they are.
list_sources() {
    run sumby -g name -c bytes,stored "$t/ranges" | only -c name,bytes,stored,share_pct=share | sed 1001q |
        compute 'NR <= 2 || cell("share") >= 0.05' >"$t/sources"
    main_label=$(cells name "$t/sources" | sed 1q)
    main=$(printf '%b.' "$main_label") && main=${main%.}
    has_rows "$t/sources" || main=$file
    if ! remote "$name" && [ ! -e "$main" ]; then
        run fp16split -t f8_e4m3 --emit planes -- "$main" >"$t/unpacked" || return
        main=$t/unpacked
        for table in ranges sources; do
            from=$main_label to=$(escaped "$main") compute 'cell("name") == ENVIRON["from"] { $at["name"] = ENVIRON["to"] } 1' \
                "$t/$table" >"$t/renamed" && mv "$t/renamed" "$t/$table"
        done
    fi
    [ "$file" = "$name" ] || main_label=$label${main_label#"$(escaped "$file")"}
    printf %s "$main" >"$t/main"
}

# escaped TEXT: as a table has it.
escaped() {
    winent -s -n "$1" </dev/null | cells name
}

list_parts() {
    label=$(escaped "$name")
    progress 'listing the parts'
    open_operand && list_leaves && list_ranges && list_sources
}

# each_source COMMAND...: runs it with the sources as its operands.
each_source() {
    while IFS= read -r source; do
        source=$(printf '%b.' "$source")
        [ "$source" = . ] || set -- "$@" "${source%.}"
    done <<END
$(cells name "$t/sources")
END
    "$@"
}

with_bits() {
    compute 'NR == 1 { print $0, "bits"; next }
        { print $0, (cell("values") + 0 && cell("part") != "(other)" ? sprintf("%.2f", 8 * cell("bytes") / cell("values")) : "NA") }'
}

# The finest grouping that leaves little over, and has more than one thing to say; or else the finest.
choose_kinds() {
    for grouping in --fold '--match=[^./]+[.][^./]+$' --depth=4 --depth=3 --depth=2 --depth=1 ''; do
        case $grouping in --match*) [ "$(run sumby -c values "$t/leaves" | cells values)" != NA ] || continue ;; esac
        run sumby --fold ${grouping:+"$grouping"} --top 11 "$t/leaves" >"$t/grouped"
        [ -z "$(cells part "$t/grouped" --where 'part=(other)' --where 'share_pct>15')" ] || continue
        [ "$grouping" = --fold ] || [ -z "$(cells part "$t/grouped" --where 'share_pct>85')" ] && break
    done
    top=$(cells part "$t/grouped" --where 'part!=(other)' --where 'share_pct>=0.1' | wc -l)
    run sumby --fold ${grouping:+"$grouping"} --top $((top ? top : 11)) "$t/leaves" | with_bits >"$t/overview.tsv"
}

sum_up() {
    if [ "$file" = "$name" ]; then cat "$t/leaves"; else label=$label compute 'NR > 1 { $at["name"] = ENVIRON["label"] } 1' "$t/leaves"; fi >"$t/parts.tsv"
    run sumby -n "$name" --fold "$t/leaves" | with_bits >"$t/kinds.tsv"
    run sumby -n "$name" -g dtype "$t/leaves" | with_bits >"$t/types.tsv"
    choose_kinds
    only --where 'within!=NA' "$t/leaves" | run sumby -g within | only --where 'rows>3' --where 'share_pct>=1' >"$t/containers.tsv"
    run sumby --match '^optimizer|exp_avg|momentum_buffer' "$t/leaves" | only --where 'part!=(other)' | run sumby -c stored >"$t/optimizer.tsv"
    run sumby -n "$name" -c bytes,stored,values "$t/leaves" |
        compute '{ print $0, (NR == 1 ? "compressed" : cell("bytes") > 1.01 * cell("stored") ? "yes" : "no") }' >"$t/total.tsv"
    finish_levers
    [ -e "$t/changes.tsv" ] || return 0
    compute '{ print $0, (NR == 1 ? "distance" : whole(cell("change") < 0 ? -cell("change") : cell("change"))) }' "$t/changes.tsv" >"$t/moves"
    { sed 2q "$t/moves" && sed 2d "$t/moves" | run pickmin --largest -k distance --top 10 | only -N -c "$(columns_of "$t/moves")"; } >"$t/largest.tsv"
    sed 2d "$t/changes.tsv" | run sumby -g status -k rows -c change >"$t/statuses.tsv"
}

# One run of dupcost sees the old parts and then the new: it hashes both, and finds the new in the old.
measure_changes() {
    if remote "$name" || remote "$base" || ! has dupcost; then
        note 'The versions are compared by the sizes of their parts alone.'
        run sizediff "$work/base/leaves" "$t/leaves" >"$t/changes.tsv"
        return
    fi
    { run pickmin -k bytes -g name,offset,part -L version=old "$work/base/ranges" &&
        run pickmin -k bytes -g name,offset,part -L version=new "$t/ranges"; } | run dupcost -r - >"$t/hashed"
    only --where version=old "$t/hashed" >"$t/old"
    only --where version=new "$t/hashed" >"$t/new"
    run sizediff "$t/old" "$t/new" >"$t/changes.tsv"
    run sumby -c bytes,duplicate "$t/new" | compute 'NR == 1 { print "bytes", "novel_bytes", "novel_pct"; next }
        { novel = cell("bytes") - cell("duplicate"); print cell("bytes"), whole(novel), sprintf("%.2f", novel ? 100 * novel / cell("bytes") : 0) }' >"$t/novel.tsv"
    if has weightpack; then
        run weightpack -e -n "$(printf %b "$main_label")" --base "$(cat "$work/base/main")" -- "$main" >"$t/update.tsv"
    fi
}

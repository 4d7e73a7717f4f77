# shellcheck shell=sh disable=SC2016,SC2154 # the files share variables; quoted dollars are for awk
# What a report says, and in which order. Every figure is a cell of a finished table.

# figure TABLE COLUMN [TABFMT_OPTION ...]: with its unit.
figure() {
    from=$t/$1.tsv
    shift
    run tabfmt -N -c "$@" "$from"
}

# holds TABLE CONDITION...: some row of it does, for each.
holds() {
    from=$t/$1.tsv
    shift
    for condition; do has_rows "$from" && only -N --where "$condition" "$from" | grep . >/dev/null || return; done
}

say_total() {
    title "$(cells name "$t/total.tsv")"
    sentence="$(figure total stored)"
    ! holds total compressed=yes || sentence="$sentence, $(figure total bytes) unpacked"
    ! holds total 'rows>1' || sentence="$sentence, in $(figure total rows) parts"
    ! holds total 'values>0' || sentence="$sentence, with $(figure total values) values"
    if holds total 'stored>0'; then line "$sentence"; else line empty; fi
}

say_parts() {
    holds total 'rows>1' || return 0
    figures=rows=count,stored,share_pct=share
    ! holds total compressed=yes || figures=$figures,bytes=unpacked
    ! holds total 'values>0' || figures=$figures,values,bits
    heading 'Where the bytes go'
    if [ "$form" = html ]; then
        run sumby -g within,part --fold "$t/parts.tsv" | plot --treemap -g within,part
    fi
    table "part,$figures" <"$t/overview.tsv"
    if holds types 'dtype!=NA'; then gap && table "dtype=type,$figures" --where 'dtype!=' --where 'share_pct>=0.05' <"$t/types.tsv"; fi
    if [ "$(wc -l <"$t/containers.tsv")" -gt 2 ]; then gap && sed 7q "$t/containers.tsv" | table within,rows=parts,stored; fi
    if holds optimizer 'stored>0'; then gap && line "Optimizer state takes $(figure optimizer stored). Only resuming the training needs it."; fi
}

say_changes() {
    [ -e "$t/changes.tsv" ] || return 0
    heading 'What changed'
    table part,old,new,change,change_pct=by,status,note <"$t/largest.tsv"
    [ "$(wc -l <"$t/changes.tsv")" -le 12 ] || { gap && table status,rows=parts,change <"$t/statuses.tsv" && gap; }
    ! has_rows "$t/novel.tsv" || line "Not in the old version: $(figure novel novel_bytes), $(figure novel novel_pct) of the new."
    has_rows "$t/update.tsv" || return 0
    about=''
    ! holds update 'error_pct>0' || about=' (estimated from a sample)'
    line "An update of $(cells name "$t/update.tsv") by weightpack --base weighs $(figure update packed), $(figure update ratio_pct)$about."
}

say_levers() {
    heading 'What would make it smaller'
    if [ ! -e "$t/savings" ]; then
        line 'Only its metadata was read. Download it to measure the levers.'
    elif ! has_rows "$t/levers.tsv" && ! holds total 'stored>=1K'; then
        line 'no lever: it is too small to gain from one'
    elif ! has_rows "$t/levers.tsv"; then
        line 'no lever: it is already compressed, or encrypted'
    else
        html '<section class="levers">'
        compute 'NR > 1 { $at["rms_pct"] = cell("lossless") == "yes" ? "lossless" : cell("rms_pct") "% rms" }
            NR > 1 { $at["sampled"] = cell("rms_pct") + 0 > 20 ? "too lossy" : cell("sampled") == "yes" ? "sampled" : "" } 1' "$t/levers.tsv" |
            table lever,detail,size=leaves,saving=saves,saving_pct=share,rms_pct=error,sampled=note
        if has_rows "$t/together.tsv" && [ "$(cells lever "$t/levers.tsv" --where lossless=yes | wc -l)" -gt 1 ]; then
            about=''
            ! holds together sampled=yes || about='about '
            line "Levers overlap. Together the lossless ones leave $about$(figure together size), and save $(figure together saving_pct)."
        fi
        gap && html '</section><section class="commands">' && table lever,command <"$t/levers.tsv" && html '</section>'
    fi
}

say_study() {
    holds entropy 'windows>0' || return 0
    if [ "$(cells name "$t/studied.tsv")" = "$(cells name "$t/total.tsv")" ]; then
        heading Entropy
    else
        heading "Entropy of $(cells name "$t/studied.tsv")"
    fi
    if holds deflate 'error_pct>0'; then
        line "deflate: $(figure deflate bytes) -> about $(figure deflate packed), $(figure deflate ratio_pct) +/- $(cells error_pct "$t/deflate.tsv") (estimated from a sample)"
    else
        line "deflate: $(cells bytes "$t/deflate.tsv") -> $(cells packed "$t/deflate.tsv") bytes, $(figure deflate ratio_pct)"
    fi
    line "$(compute 'NR > 1 { printf "entropy: p10=%.2f p50=%.2f p90=%.2f mean=%.2f bits/byte", cell("p10"), cell("p50"), cell("p90"), cell("mean") }' "$t/entropy.tsv")"
    holds entropy 'windows>1' && holds entropy 'mean>0' || return 0
    spread=''
    ! holds entropy 'low>0' || spread=", spread from $(figure entropy low_from) to $(figure entropy low_to)"
    line "low-entropy (<$low): $(figure entropy low) of $(figure entropy windows) windows of $window$spread"
    ! has_rows "$t/pairs.tsv" ||
        line "duplicate test: $(figure pairs shared) of $(figure pairs pairs) distant pairs of $(figure pairs among) share content; the best saves $(figure pairs best_pct)"
    plot -g class "$t/full"
}

say_windows() {
    if has_rows "$t/lanes.tsv" && holds entropy 'mean>0'; then
        gap && only "$t/lanes.tsv" | table kind,window,at_bytes=at,class=holds,entropy,zero_pct=zeros,hi_entropy=hi_byte,lo_entropy=lo_byte
    fi
    has_rows "$t/classes.tsv" || return 0
    deflated=''
    [ ! -e "$t/classes" ] || deflated=,packed=deflated,ratio_pct=ratio
    [ ! -e "$t/classes" ] || ! holds classes 'error_pct_max>0' || deflated=,packed=estimated,ratio_pct=ratio
    gap && table "class,bytes,share_pct=share$deflated" <"$t/classes.tsv"
}

# The page has as many of the largest parts as fit in its share of 1.2 MB.
say_every_part() {
    [ "$form" = html ] && holds total 'rows>1' || return 0
    heading 'Every part'
    figures=part,stored
    ! holds parts 'within!=NA' || figures=$figures,within
    ! holds types 'dtype!=NA' || figures=$figures,dtype=type,shape
    html '<details><summary>The largest first</summary>'
    run pickmin --largest --top 6000 -k stored "$t/parts.tsv" | table "$figures" |
        LC_ALL=C awk -v room="$((1200000 / count))" '!/^<tr>/ || (room -= length($0)) > 0 { print; next } { cut++ }
            END { if (cut || NR > 6004) print "<p>The smaller parts are left out here. --tables keeps them all.</p>" }'
    html '</details>'
}

# Where one part without a type is most of the file, its windows are the answer.
say_operand() {
    say_total
    holds total 'stored>0' || return 0
    say_changes
    say_parts
    if [ -e "$t/savings" ] && [ -n "$(run sumby -g part,role "$t/ranges" | cells part --where role=opaque --where rows=1 --where 'share_pct>80')" ]; then
        say_study && say_windows && say_levers
    else
        say_levers && say_study && say_windows
    fi
    say_every_part
    [ ! -e "$t/notes" ] || { gap && while IFS= read -r sentence; do line "$sentence"; done <"$t/notes"; }
}

say_comparison() {
    for number in $measured; do
        t=$work/$number
        { cells name,stored "$t/total.tsv" && cells size,saving_pct "$t/together.tsv" | grep . || printf 'NA\tNA\n'; } | paste - -
    done | { printf 'name\tstored\tsize\tsaving_pct\n' && cat; } | table name,stored,size=without_loss,saving_pct=saves
}

report() {
    [ "$form" != html ] || page_start "$(gather total | cells name | sed 1q)"
    [ "$count" -eq 1 ] || say_comparison
    for number in $measured; do
        t=$work/$number
        [ "$count" -eq 1 ] || gap
        say_operand
    done
    html '</body></html>'
}

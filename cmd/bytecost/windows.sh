# shellcheck shell=sh disable=SC2016,SC2154 # the files share variables; quoted dollars are for awk
# The entropy study: the windows of every source, and the figures of the largest.

# A window takes the role of the range that its middle is in, and any type that is declared for that.
classify_windows() {
    each_source run winclass -w "$window" -- | compute '
        NR == FNR {
            n = ++count[source = cell("name")]
            start[source, n] = cell("offset"); end[source, n] = cell("offset") + cell("bytes")
            type[source, n] = cell("dtype"); role[source, n] = cell("role"); on_disk[source, n] = cell("on_disk")
            next
        }
        FNR == 1 { print $0, "role", "on_disk"; next }
        {
            if (cell("window") == 0) n = 1
            middle = cell("offset") + cell("bytes") / 2
            for (source = cell("name"); n < count[source] && end[source, n] <= middle;) n++
            if (start[source, n] > middle || end[source, n] <= middle) { print $0, "structure", 0; next }
            if (role[source, n] == "typed") {
                $at["class"] = $at["dtype"] = type[source, n]
                width = type[source, n] ~ /^b?f(16|32|64)$/ ? substr(type[source, n], length(type[source, n]) - 1) / 8 : 1
                $at["phase"] = ((start[source, n] - cell("offset")) % width + width) % width
            }
            print $0, role[source, n], on_disk[source, n]
        }' "$t/ranges" - >"$t/windows"
}

# lanes KIND PICKMIN_OPTION...: the byte lanes of the window that those options pick.
lanes() {
    kind=$1
    shift
    run pickmin -k entropy -L kind="$kind" "$@" "$t/full" | run fp16split ${dtype:+-t "$dtype" --phase auto} -r - |
        only -c kind,window,offset=at_bytes,class,entropy,zero_pct,hi_entropy,lo_entropy
}

# The lanes of the whole file mean something if most of it is floats of one type.
whole_lanes() {
    type=${dtype:-$(run sumby -g class "$t/own" | cells class --where 'share_pct>50')}
    case $type in f16 | bf16 | f32 | f64)
        run fp16split -t "$type" -L kind='whole file' -L window=NA -L at_bytes=NA -- "$main" |
            only -c kind,window,at_bytes,dtype=class,entropy,zero_pct,hi_entropy,lo_entropy
        ;;
    esac
}

# Zeros are all alike, so they are left out. The low windows are the suspects, if there are two.
pair_windows() {
    among='low windows'
    only --where 'zero_pct<97' --where "entropy<$low" "$t/full" >"$t/suspects"
    if [ "$(wc -l <"$t/suspects")" -lt 3 ]; then
        among=windows
        only --where 'zero_pct<97' "$t/full" >"$t/suspects"
    fi
    [ "$(wc -l <"$t/suspects")" -ge 3 ] || return 0
    run paircost --pairs 20 -r "$t/suspects" | compute '
        NR > 1 { pairs += cell("verdict") != "blind"; shared += cell("verdict") == "shared"; if (cell("saved_pct") > best) best = cell("saved_pct") }
        END { print "among", "pairs", "shared", "best_pct"; if (pairs) print "'"$among"'", pairs, shared, sprintf("%.2f", best) }' >"$t/pairs.tsv"
}

# The classes are those of the opaque parts that are over 5% of the bytes. In a large file they are
# deflated only if there is something to densify, and if they are all of it, that is its ratio too.
deflate() {
    sample=32M
    [ "$(cells bytes "$t/entropy.tsv")" -le $((32 << 20)) ] || sample=2M
    only --where role=opaque "$t/windows" | run sumby -g class >"$t/classes.tsv"
    least=$(($(run sumby "$t/ranges" | cells bytes) / 20))
    only --where role=opaque --where "bytes>$least" -c name,part,offset,bytes,on_disk "$t/ranges" >"$t/opaque"
    has_rows "$t/opaque" || : >"$t/classes.tsv"
    if [ "$large" -eq 0 ] || { has_rows "$t/opaque" && cells class "$t/classes.tsv" --where 'share_pct>=0.5' | grep -xE 'descriptor|zero' >/dev/null; }; then
        run winclass -s -e --sample "$sample" -w "$window" -r "$t/opaque" >"$t/classes"
        run sumby -g class -c bytes,packed --max error_pct "$t/classes" >"$t/classes.tsv"
    fi
    if [ "$large" -eq 1 ] && [ -e "$t/classes" ] && [ "$(wc -l <"$t/leaves")" -eq 2 ]; then
        run sumby -g name -c bytes,packed --max error_pct "$t/classes" | only -c name,bytes,packed,ratio_pct,error_pct_max=error_pct
    else
        run deflratio -e --sample "$sample" -- "$main"
    fi >"$t/deflate.tsv"
}

measure_windows() {
    classify_windows
    run winent -s -w "$window" --low "$low" -- "$main" >"$t/entropy.tsv"
    printf 'name\n%s\n' "$main_label" >"$t/studied.tsv"
    deflate

    only --where "name=$(cells name "$t/sources" | sed 1q)" "$t/windows" >"$t/own"
    only --where "bytes=$(cells bytes "$t/own" | sed '1!d' | grep . || echo 0)" "$t/own" >"$t/full"
    {
        whole_lanes
        [ "$(wc -l <"$t/full")" -lt 3 ] || {
            lanes lowest
            lanes 'typical low' --median --where "entropy<$low"
            lanes 'typical high' --median --where "entropy>=$low"
            lanes highest --largest
        }
    } >"$t/lanes.tsv"
    pair_windows
}

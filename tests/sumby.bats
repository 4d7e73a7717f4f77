#!/usr/bin/env bats
load support/common

parts() {
    tsv 'part dtype bytes packed values' 'layers.0.fc1.weight f16 100 50 50' 'layers.12.fc1.weight f16 300 30 150' \
        'layers.3.norm f32 40 40 10' 'embed/v2_7-1 f16 500 100 250' '(header) NA 60 6 NA'
}

@test "without a group there is one total, and with one the largest comes first" {
    parts | sumby | has_header 'rows bytes packed values ratio_pct share_pct'
    parts | sumby | gives rows,bytes,packed,values,ratio_pct,share_pct '5 1000 226 460 22.60 100.00'
    parts | sumby -g dtype | gives dtype,rows,bytes,values,share_pct 'f16 3 900 450 90.00' 'NA 1 60 NA 6.00' 'f32 1 40 10 4.00'
    parts | sumby -g dtype -c bytes -k packed | gives dtype,bytes,packed 'f16 900 180' 'f32 40 40' 'NA 60 6'
    parts | head -n 1 | sumby | gives rows,bytes,share_pct '0 0 NA'
}

@test "--fold, --depth and --match rewrite the part" {
    parts | sumby --fold | gives part,bytes 'embed/v2_*-* 500' 'layers.*.fc1.weight 400' '(header) 60' 'layers.*.norm 40'
    parts | sumby --depth 1 | gives part,bytes 'embed 500' 'layers 440' '(header) 60'
    parts | sumby --match 'fc[0-9]|norm' | gives part,bytes '(other) 560' 'fc1 400' 'norm 40'
    parts | sumby --fold --depth 2 -g part,dtype | gives part,dtype 'embed/v2_*-* f16' 'layers.* f16' '(header) NA' 'layers.* f32'
}

@test "--top adds the rest up, in one last row" {
    parts | sumby -g part --top 2 | gives part,rows,bytes,share_pct 'embed/v2_7-1 1 500 50.00' 'layers.12.fc1.weight 1 300 30.00' '(other) 3 200 20.00'
    parts | sumby --match 'fc1|norm' --top 1 | gives part,bytes 'fc1 400' '(other) 600'
}

@test "a sum over NA is NA, and the ratio falls back on bytes" {
    tsv 'g bytes unpacked packed stored' 'a 10 20 5 1' 'a 10 NA 5 1' 'b 10 40 10 3' 'c 1 1 NA 0' | sumby -g g |
        gives g,unpacked,ratio_pct,share_pct 'b 40 25.00 60.00' 'a NA 50.00 40.00' 'c 1 NA 0.00'
    parts | sumby -c packed | gives ratio_pct 22.60
}

@test "geometric means, maxima and sums of fractions" {
    tsv 'enc_ms size' '0.10 2' '0.20 8' | sumby --geomean size --max size,enc_ms |
        gives enc_ms,size_geomean,size_max,enc_ms_max '0.30 4.00 8 0.20'
    tsv 'a b c' '0 -1 NA' '5 1 1' | sumby --geomean a,b --max c | gives a_geomean,b_geomean,c_max '0.00 NA NA'
}

@test "sums are exact to 2^63, and then an error" {
    tsv 'g bytes' 'a 4611686018427387904' 'a 4611686018427387903' | sumby | gives bytes 9223372036854775807
    fails 1 'line 3: the sum of bytes overflows' sumby < <(tsv 'g bytes' 'a 9223372036854775807' 'a 1')
    [ ! -s out ]
}

@test "a missing column, a cell that is no number and a bad expression name themselves" {
    fails 1 "no column 'size'" sumby -c size < <(parts)
    fails 1 "line 2, column dtype: 'f16'" sumby -c dtype < <(parts)
    fails 2 "'a(' is not a regular expression" sumby --match 'a(' < <(parts)
    fails 2 "two columns 'bytes'" sumby -g bytes -c bytes < <(parts)
}

@test "a count with a point before three digits is refused, and a time is not" {
    fails 1 "line 2, column bytes: '22.000' could be thousands" sumby < <(tsv 'part bytes' 'a 22.000')
    tsv 'part enc_ms' 'a 22.000' 'b 1.500' | sumby | gives enc_ms 23.500
}

@test "memory is for the groups only" {
    need_plain_build
    awk 'BEGIN { print "part\tbytes"; for (i = 0; i < 1000000; i++) print "layers." i ".a-long-name-of-a-tensor\t3" }' |
        within 24 sumby --fold | gives rows,bytes '1000000 3000000'
}

#!/usr/bin/env bats
load support/common

FIT=points,steps,floor,page,slope,slope_lo,slope_hi,spread,trend

tensor_table() {
    cat <<'END'
Count  Elems    fp16Payload   contextBytes   overhead
1      32768    65,536        688,128        622,592
2      16384    65,536        675,840        610,304
4      8192     65,536        667,648        602,112
8      4096     65,536        397,312        331,776
16     2048     65,536        258,048        192,512
32     1024     65,536        188,416        122,880
END
}

# sweep X:SIZE...
sweep() {
    tsv 'x size' "${@/:/ }"
}

@test "the study's ops cost 65 bytes each, or anything from 0 to 128" {
    sweep 1:45,056 16:45,056 2:45,056 32:49,152 4:45,056 64:49,152 8:45,056 | sizefit >fit
    has_header "${FIT//,/ }" <fit
    gives $FIT '7 1 45056 4096 65.02 0.00 128.00 1.09 linear' <fit
}

@test "the study's tensor table, pasted as it stands, falls by 3.65" {
    tensor_table | sizefit -x Count -y contextBytes --minus fp16Payload | gives floor,page,spread,trend '188416 4096 3.65 falling'
    tensor_table | sizefit -x count -y contextbytes --minus fp16payload --steps >steps
    has_header 'Count Elems fp16Payload contextBytes overhead step marginal' <steps
    pick overhead <steps | cmp - <(tensor_table | awk 'NR > 1 { gsub(/,/, ""); print $5 }')
}

@test "the study's growing tensors saturate, from 25.33 to 3.42 bytes per element" {
    sweep 4096:331,776 16384:643,072 65536:811,008 >table
    sizefit table | gives slope_lo,trend 'NA saturating'
    sizefit --steps table | gives step,marginal 'NA NA' '311296 25.33' '167936 3.42'
}

@test "each trend is the first that fits" {
    for pair in '1:5 2:5 3:5=flat' '1:9 2:9 3:5=falling' '1:10 2:20 4:40=linear' '1:0 2:101 3:150=saturating' \
        '1:0 2:7 3:100=accelerating' '1:0 2:100 3:101 4:250=irregular' '1:5 2:9=NA' '1:5 1:7 2:9=NA'; do
        # shellcheck disable=SC2086
        sweep ${pair%=*} | sizefit | gives trend "${pair#*=}"
    done
}

@test "nothing is said where nothing can be" {
    sweep 1:10 | sizefit | gives $FIT '1 0 10 NA NA NA NA 1.00 NA'
    sweep 1:10 2:10 3:10 | sizefit | gives $FIT '3 0 10 NA 0.00 NA NA 1.00 flat'
    sweep 1:10 1:14 | sizefit | gives $FIT '2 1 10 4 NA NA NA 1.40 NA'
    sweep 1:NA NA:3 | sizefit | gives $FIT '0 0 NA NA NA NA NA NA NA'
    sweep 1:0 2:0.5 | sizefit | gives $FIT '2 1 0 NA 0.50 NA NA NA NA'
    sweep 2:NA 3:30 NA:NA 1:10 | sizefit --steps | gives x,overhead,step,marginal '1 10 NA NA' '3 30 20 10.00' '2 NA NA NA' 'NA NA NA NA'
}

@test "a repeated x counts by its mean, and must agree within a page for a line" {
    sweep 3:300 1:100 1:100 2:200 | sizefit | gives points,steps,slope,slope_lo,slope_hi '4 2 100.00 50.00 150.00'
    sweep 3:300 1:200 1:100 2:200 | sizefit | gives slope,slope_lo '75.00 NA'
}

@test "--minus leaves the floor and the page alone" {
    tsv 'n size payload' '1 4096 1000' '2 8192 5096' '3 12288 9192' '4 16384 NA' | sizefit --minus payload |
        gives points,floor,page,slope,trend '4 4096 4096 0.00 flat'
}

@test "groups come first, in order of appearance, and are not taken for x" {
    tsv 'kind n size' 'b 1 10' 'a 1 5' 'b 2 30' 'a 3 6' | sizefit -g kind -L run=1 | cut -f 1-7 >fits
    same "$(<fits)" "$(tsv 'run kind points steps floor page slope' '1 b 2 1 10 20 20.00' '1 a 2 1 5 1 0.50')"
}

@test "the header is found without being named" {
    for separator in '\t' ',' ';' '  '; do
        { printf 'A sweep of ops\n\n'; sweep 1:10 2:20; sweep 3:30; } | sed "s/\t/$separator/" | sizefit | gives points,slope '3 10.00'
    done
    sweep 1:10 2:20 | sed 's/[^\t]*/"&"/g' | sizefit | gives slope 10.00
    fails 1 'no header that names two columns' sizefit < <(tsv '1 10' '2 20')
    fails 1 "line 2, column size: 'big'" sizefit < <(sweep 1:big)
}

@test "sizes near 2^63 stay exact" {
    sweep 1:9223372036854775800 2:9223372036854775803 3:9223372036854775806 | sizefit |
        gives floor,page,slope,trend '9223372036854775800 3 3.00 linear'
}

@test "the interval is that of all pairs, and holds the true slope" {
    "$BUILD/unit/fit"
}

@test "container.mk finds tar's page and its cost of 1,024 a member" {
    make -j 3 -f "$ROOT/man/examples/container.mk" >report
    read -r page lo hi < <(pick page,slope_lo,slope_hi <container.out/fits.tsv)
    ((page == 10240 && ${lo%.*} < 1024 && ${hi%.*} >= 1024))
    grep -q 'One payload over more tensors' report
    grep -q '</svg>' container.out/growth.svg
    same "$(pick payload <container.out/split.tsv | sort -u)" 65536
}

@test "container.mk has emitters for zip, ELF and ONNX" {
    study() { make -j 3 -f "$ROOT/man/examples/container.mk" OPS='1 2 9' SPLIT_COUNTS='1 4' EMITTER="$1" >report; }
    need zip
    # Two headers, of 30 and 46 bytes, each with the name of 6, and the member's one byte.
    study zip && pick slope <container.out/fits.tsv | sed -n 1p | grep -x 89.00
    study elf
    "$ROOT/man/examples/emit-elf.sh" tensors 3 4096 | partls | pickmin --largest -k bytes | gives part,bytes '.rodata 24576'
    python3 -c 'import onnx' 2>/dev/null || skip 'the onnx package is not installed'
    study onnx
    "$ROOT/man/examples/emit-onnx.py" tensors 2 50 | partls | gives dtype,shape 'f16 1x50' 'f16 1x50'
}

# shellcheck disable=SC2016 # dollars for the emitter's own shell
@test "container.mk takes any command, redoes only what has changed, and keeps no failure" {
    study() { make -j 3 -f "$ROOT/man/examples/container.mk" EMITTER='sh mine' "$@"; }
    echo 'echo "$*" >>calls; head -c $((1000 + 7 * $2 + 2 * $2 * ${3-0})) /dev/zero' >mine
    study >report
    gives sweep,slope 'ops 7.00' 'split 7.00' 'growth 0.00' <container.out/fits.tsv
    rm calls
    study OPS='1 2 3' >report
    same "$(<calls)" 'ops 3'
    gives count 1 2 3 <container.out/ops.tsv
    rm -r container.out
    echo 'echo half; exit 3' >mine
    fails 2 Error study -k
    same "$(find container.out -name '*.tsv' -o -name '*.row' -o -name '*.part')" ''
}

# shellcheck disable=SC2016 # dollars for the emitter's own shell
@test "container.mk sweeps shapes of one size, if it is given some" {
    study() { make -j 3 -f "$ROOT/man/examples/container.mk" OPS='1 2' SPLIT_COUNTS='1 2' "$@"; }
    echo 'last=${3-1}; head -c $((100 + $2 * ${last##*x})) /dev/zero' >mine
    study EMITTER='sh mine' >report
    [ ! -e container.out/shapes.tsv ]
    study EMITTER='sh mine' SHAPES='1x64 8x8 4x4x4' >report
    gives count,shape,payload,size '8 1x64 1024 612' '8 8x8 1024 164' '8 4x4x4 1024 132' <container.out/shapes.tsv
    grep -q 'other shapes' report
    grep -q '</svg>' container.out/shapes.svg
    fails 2 'same number of values' study SHAPES='1x64 8x9'
    python3 -c 'import onnx' 2>/dev/null || skip 'the onnx package is not installed'
    "$ROOT/man/examples/emit-onnx.py" shape 2 1x5x10 | partls | gives dtype,shape 'f16 1x5x10' 'f16 1x5x10'
    study EMITTER=onnx SHAPES='1x64 8x8' >report
    gives payload 1024 1024 <container.out/shapes.tsv
}

#!/usr/bin/env bats
# Every tool that has threads, on several. `make threads` runs these under TSan.
load support/common

# Whatever the threads, the output is the same, less the times that becost has.
agree() {
    for command; do
        echo "${command%% *}" >>"$BATS_FILE_TMPDIR/covered"
        filter='cat'
        [[ $command != becost* ]] || filter='cut -f 1-6'
        $command -j 1 <input | $filter >one
        has_result one
        $command -j 4 <input | $filter | cmp - one
        $command -j 3 < <(cat input) | $filter | cmp - one
    done
}

@test "the measures share a file's windows among threads" {
    artifact 1500K >input
    agree winent 'winent -s -x' 'fp16split -w 64K --fields' 'winclass --merge' 'winclass -s' \
        deflratio 'deflratio -l 1 -w 100K' 'deflratio -l 1 -e --sample 1M'
}

@test "ranges, pairs and backends run side by side" {
    artifact 600K >input
    winent -w 100K input | cut -f 3,4 >ranges
    agree 'deflratio -l 1 -r ranges' 'paircost -b zlib-1 -r ranges' 'becost -b zlib-1,zstd-1,brotli-2,xz-0,rice -w 200K'
}

@test "tiles are searched and costed side by side" {
    bytecost-sample screenshot --width 96 --height 64 >input
    agree 'tilestream -m literal,med,geom -b zlib-1' 'tilestream -m med,ref --select tile -b zstd-1 --planar'
}

@test "tilepack's trials run side by side, and mix runs on two threads at once" {
    bytecost-sample plaid --width 80 --height 48 >picture
    tilestream picture >input
    agree 'becost -b mix,order1 -w 6K'
    cp picture input
    agree tilepack 'tilepack -p maximum'
}

@test "failures on several threads, and the progress line, are reported whole" {
    artifact 300K >data
    tsv 'offset bytes' '0 1000' '400000 1' '1000 1000' '500000 1' >ranges
    fails 1 'past the end*past the end' deflratio -j 4 -r ranges data
    on_terminal '{ cat data; sleep 1.3; cat data; } | winent -j 3' >screen
    [[ $(<screen) = *MiB* ]]
    "$BUILD/unit/workers"
}

@test "a model is converted and packed side by side" {
    weights transformer >model
    partls -R model >input
    agree 'quantcost -r -' 'dupcost --transposed -r -'
    quantcost -f bf16 -r input >plan
    mv plan input
    agree partcat
    { cat model && artifact 9M; } >input
    agree weightpack 'weightpack -e' 'weightpack --base model'
    weightpack --base model input >packed
    mv packed input
    agree 'weightpack -d --base model'
}

@test "a model's tensors are looked for side by side" {
    bytecost-sample model >source
    bytecost-sample compiled >input
    agree 'partfind --source source' 'partfind -s --source source'
}

@test "the tests above leave out no tool that has threads" {
    need_native_build
    # partls links the decoder of .wpk, and gives it one thread.
    (cd "$BUILD/bin" && grep -l workers_run -- *) | grep -vx partls | sort >expected
    sort -u "$BATS_FILE_TMPDIR/covered" | comm -13 - expected >missing
    has_result expected
    same "$(<missing)" ''
}

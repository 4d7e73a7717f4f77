#!/usr/bin/env bats
load support/common

compile() {
    python3 -BS "$ROOT/tests/support/compiler.py" "$@" >expected
}

# finds PERCENT ARGUMENT...: each tensor of a made-up file gets its bytes, to within so much.
finds() {
    compile "${@:2}"
    partfind -s --source source compiled >summary
    pick part,bytes <summary | paste -d ' ' - expected |
        awk -v slack="$1" -v case="${*:2}" '$1 != $3 || ($2 - $4) ^ 2 > (slack / 100 * $4) ^ 2 { print case ": " $0; bad = 1 }
            END { exit bad || !NR }'
}

samples() {
    bytecost-sample model >source
    bytecost-sample compiled >./compiled
}

# named_pct: the share of the rows' bytes that have a tensor's name.
named_pct() {
    pick bytes,dtype | awk '{ all += $1 } $2 != "NA" { named += $1 } END { print 100 * named / all }'
}

# holds CONDITION: for each line, in awk.
holds() {
    awk "!($1) { print; bad = 1 } END { exit bad || !NR }"
}

@test "the rows cover the input in order, and a tensor has the zeros that pad its tiles" {
    samples
    partfind --source source compiled >rows 2>err
    has_header 'name part offset bytes dtype zero_pct' <rows
    # Tiles of 32 by 32 take 2,048 bytes.
    gives part,bytes,dtype '(descriptor) 98304 NA' "embed.weight $((32 * 8 * 2048)) f16" "embed.scale $((128 * 2048)) f16" \
        "layers.0.attn.weight 393216 f16" "layers.0.mlp.weight 524288 f16" "layers.1.attn.weight 393216 f16" \
        "layers.1.mlp.weight 524288 f16" "head.weight $((8 * 2048)) f16" <rows
    pick offset,bytes <rows | awk '$1 != end + 0 { exit 1 } { end += $2 }'
    same "$(pick zero_pct <rows)" "$(cut -f 1,3,4 rows | winent -w 1G -r - | pick zero_pct)"
    [ ! -s err ]
    { cat compiled; head -c 5000 /dev/zero; } | partfind --source source | sed -n '1p; $p' | gives part,bytes '(zero) 5000'
}

@test "floats are found in each of the three types, rounded or not" {
    for types in f32:f32 f32:f16 f32:bf16 f16:f32 f16:bf16 bf16:f32 bf16:f16; do
        finds 0 "${types%:*}" "${types#*:}" tiles 64x48 512
        same "$(pick dtype,factor <summary | uniq)" "${types#*:} 1.00"
    done
}

@test "integers are found with a constant added, and get the type that suits them" {
    for way in 'i8 0 i8' 'i8 128 u8' 'u8 0 u8' 'u8 -121 i8'; do
        read -r from constant to <<<"$way"
        finds 0.1 "$from" "$constant" fours 64x96 32x32
        gives dtype "$to" "$to" <summary
    done
}

@test "any tiling, transposition or padding is found, whole or in pieces" {
    for way in reversed:touching tiles:split fours:split slots:split; do finds 0.1 f32 f16 $way 96x64 32x16x3x3; done
    for way in reversed:split pairs:touching fours:split slots:touching; do finds 0.1 u8 -121 $way 96x64 32x16x3x3; done
    finds 0.1 f32 f16 channels:split 64x3x7x7
    finds 0.5 i8 0 channels:split 64x3x7x7 spread=4
    finds 0.5 f16 f16 pairs 129x65 1x4096
    finds 0 bf16 f32 tiles 101x67
}

@test "tensors that are interleaved tile by tile are told apart, even if they are nearly equal" {
    finds 0 f16 f16 pairs:woven 128x128 128x128 128x128 128x128
    finds 0 f16 f16 pairs:woven 1x2048 1x2048 1x2048
    finds 0.1 i8 0 fours:woven 128x128 128x128
    finds 0 f32 f16 pairs 128x128 128x128 changed=2
    finds 0.5 f32 f16 pairs:split 128x128 128x128 changed=2
}

@test "pruned and coarsely quantized tensors are found" {
    finds 0.1 f32 f16 tiles:touching 128x128 96x96 pruned=50
    finds 0.1 i8 0 plain 128x128 32x32 spread=4
    finds 0.5 i8 0 fours:split 256x128 spread=4
}

@test "each copy counts, and the zeros between copies do not" {
    finds 0 f16 f16 tiles:copied 64x64 48x96
    gives factor 2.00 2.00 <summary
}

@test "another model of the same distribution gets nothing, and a notice says why" {
    for way in 'f32 f16 spread=25' 'bf16 bf16 pruned=90' 'i8 0 spread=2' 'i8 0 spread=1'; do
        read -r from to setting <<<"$way"
        compile "$from" "$to" plain 128x128 "$setting" seed=1 && mv source other
        compile "$from" "$to" plain 128x128 "$setting"
        fails 0 'only 0% of the source*quantized, folded or compressed*another model' partfind --source other compiled
        same "$(named_pct <out)" 0
    done
}

@test "the summary has every tensor: in each of its types, not found, or a copy" {
    compile f32 bf16 plain 40x40 && mv compiled as_bf16
    compile f32 f16 plain 40x40
    cp source twin
    containers sample_model >small
    cat compiled as_bf16 | partfind -s --source source --source small --source twin >rows
    has_header 'name part shape values dtype dense bytes factor zero_pct copy_of' <rows
    gives part,shape,values,dtype,dense,bytes,factor,copy_of 't0 40x40 1600 f16 3200 3200 1.00 NA' \
        't0 40x40 1600 bf16 3200 3200 1.00 NA' 'w 3x4 12 f16 24 0 0.00 NA' 'none 0x2 0 f32 0 0 0.00 NA' \
        'one scalar 1 bf16 2 0 0.00 NA' 't0 40x40 1600 f16 3200 0 0.00 t0' 't0 40x40 1600 bf16 3200 0 0.00 t0' <rows
}

@test "the rows are the same from a pipe, an address or a range, on any threads and CPU" {
    compile f32 f16 pairs:woven 128x256 128x128
    mkdir folder && cp source folder/model.safetensors
    tar -czf all.tgz compiled folder
    partfind -n x -j 1 --source source compiled >rows
    has_result rows
    partfind -n x -j 5 --source folder < <(cat compiled) | cmp - rows
    BYTECOST_CPU=portable partfind -n x --source all.tgz all.tgz::all.tar::compiled | cmp - rows
    { printf abc; cat compiled; } >shifted
    same "$(partfind --source source --skip 3 shifted | pick offset,part | awk '{ $1 -= 3 } 1')" "$(pick offset,part <rows)"
}

@test "its rows feed the other tools, and partcat does not take them for tensors" {
    samples
    partfind --source source compiled >rows
    sumby --fold rows | pickmin --largest -k bytes | gives bytes 1048576
    head -c -16384 compiled | partfind --source source | sizediff - rows | grep -q 'head.weight.*16384'
    entplot --treemap rows | grep -q embed.scale
    deflratio -r rows | tabfmt --tsv --where 'ratio_pct<10' | gives part embed.scale
    partls -R source | partfind --source source -r - >found
    same "$(pick shape <found | sort -u)" NA
    same "$(pick part,offset,bytes <found | tail -n +2)" "$(partls source | pick part,offset,bytes)"
    fails 1 shape partcat found
    tar -cf app.tar compiled
    partls -R app.tar | partfind --source source -r - >inside
    sumby --fold inside | sed -n 1,2p | gives part,bytes 'layers.*.mlp.weight 1048576'
    entplot --treemap inside | grep -q embed.scale
    sizediff inside inside | tail -n 1 | grep -w "$(wc -c <app.tar)"
}

@test "a source that is missing, a pipe or without tensors is refused" {
    samples
    fails 2 '--source must name' partfind compiled
    fails 2 'does not apply' partfind -w 4K --source source compiled
    fails 1 'gone: No such file' partfind --source gone compiled
    fails 1 'compiled: has no tensors' partfind --source compiled source
    fails 1 'not a regular file' partfind --source <(cat source) compiled
    head -c 9000 source >short
    fails 1 'short: its parts cannot be listed' partfind --source short compiled
    fails 1 'gone: No such file' partfind --source source gone compiled
    same "$(total bytes <out)" "$(wc -c <compiled)"
    fails 0 'only 0%' partfind --source source /dev/null
    same "$(wc -l <out)" 1
}

@test "what QNN wrote is named, with the padding of a first convolution and of flat tensors" {
    need_corpus
    for case in stem:84.1 stem.u8:64.3 flat:88.7 square:54.7; do
        model=$CORPUS/compiled/${case%:*}
        partfind --source "$model.onnx" "$model.qnn.bin" | named_pct | holds "\$1 >= ${case#*:}"
        partfind -s --source "$model.onnx" "$model.qnn.bin" >"${case%:*}"
    done
    same "$(pick factor <flat | sort -u)" 32.00
    same "$(pick factor <square | sort -u)" 1.00
    tabfmt --tsv --where shape=64x3x7x7 stem | gives factor 10.67
    tabfmt --tsv --where shape=64x3x7x7 stem.u8 | gives factor 1.33
    same "$(tabfmt --tsv --where 'values>10000' stem stem.u8 | pick factor | sort -u)" 1.00
    # shellcheck disable=SC2016 # for awk
    partfind --source "$CORPUS/models/vww_96_int8.tflite" "$CORPUS/compiled/stem.u8.qnn.bin" | named_pct | holds '$1 < 0.1'
}

@test "the source and the input may be URLs, which get their headers" {
    compile f16 f16 tiles 64x64
    python3 -S "$ROOT/tests/support/server.py" 2>server.log 3>&- &
    until [ -s port ]; do sleep 0.1; done
    url=http://127.0.0.1:$(<port)/good
    partfind -H 'X-Token: secret' --source "$url/source" "$url/compiled" >rows || true
    kill $!
    same "$(cut -f 2- rows)" "$(partfind --source source compiled | cut -f 2-)"
    same "$(cut -d " " -f 4 requests | sort -u)" secret
}

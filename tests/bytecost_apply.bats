#!/usr/bin/env bats
# bytecost --apply: how it chooses, writes and fails. levers.bats has what each lever writes.
load support/common

setup_model() {
    mkdir model
    weights transformer 1 >model/model.safetensors
    echo '{}' >model/config.json
}

# stand_in FILTER SCRIPT: copies bytecost to ./bin, beside a script in which $real is that filter.
stand_in() {
    need_native_build
    rm -rf bin && mkdir bin
    cp "$BUILD/bin/bytecost" bin
    printf '#!/bin/sh\nreal=%s\n%s\n' "'$BUILD/bin/$1'" "$2" >"bin/$1"
    chmod +x "bin/$1"
}

left_behind() {
    find . -name '.bytecost*' -o -name 'new*'
}

@test "it prints the two sizes, and replaces nothing" {
    weights transformer 1 >model
    bytecost --apply narrow model >line
    [[ $(<line) = "model -> model.narrow.safetensors: "*" ($(wc -c <model) -> $(wc -c <model.narrow.safetensors) bytes)" ]]
    fails 1 'model.narrow.safetensors exists' bytecost --apply narrow model
    fails 1 'is the output too' bytecost --apply narrow -o model model
    bytecost --apply narrow -o /dev/stdout < <(cat model) 2>/dev/null | cmp - model.narrow.safetensors
    bytecost --verbose --apply compress -o packed model 2>&1 | grep '^weightpack -t'
    weightpack -d packed | cmp - model
}

@test "a detail tells two levers apart, and a bound is refused with its reason" {
    report_inputs gguf >net.gguf
    fails 2 'fits several levers: quantize=f16, quantize=q8_0, quantize=q4_0' bytecost --apply quantize net.gguf
    bytecost --apply quantize=q4 net.gguf
    [ -s net.q4_0.gguf ]
    fails 1 'has no lever quantize=i8' bytecost --apply quantize=i8 net.gguf
    fails 1 'dedupe would not save enough' bytecost --apply dedupe net.gguf
    weights transformer >model
    fails 1 'is only a bound, with no command: assumes' bytecost --apply quantize=q4 model
    fails 2 "'shrink' is not one of" bytecost --apply shrink model
    fails 2 'takes one operand' bytecost --apply narrow model model
    fails 2 '-o needs --apply' bytecost -o new model
    head -c 100000 model >short
    fails 1 'no lever is taken' bytecost --apply compress short
}

@test "the contents of a compressed file get xz" {
    seq 40000 >text
    gzip -k text
    bytecost --apply compress=xz text.gz
    xz -dc text.xz | cmp - text
    weightpack -o again.wpk text
    bytecost --apply compress=xz again.wpk
    xz -dc again.xz | cmp - text
}

# shellcheck disable=SC2016 # the scripts' own variables
@test "a filter that fails, or loses a tensor in silence, leaves nothing" {
    setup_model
    stand_in quantcost '"$real" "$@" | head -n 3; exit 1'
    fails 1 'quantcost: ended with status 1' bin/bytecost --apply narrow -o new model
    stand_in partcat 'grep -v mlp.up | "$real" "$@"'
    for operand in model model/model.safetensors; do
        fails 1 'failed its check*lacks the tensor layers.0.mlp.up.weight' bin/bytecost --apply narrow -o new $operand
    done
    fails 1 'would lie in this folder' bytecost --apply narrow -o model/new model
    same "$(left_behind)" ''
}

# shellcheck disable=SC2016 # the script's own variables
@test "no signal leaves half a folder" {
    setup_model
    stand_in partcat '"$real" "$@"; [ "$1" = -e ] || { : >written; exec sleep 60; }'
    for signal in TERM KILL; do
        rm -f written
        bin/bytecost --apply narrow -o new model 3>&- | cat &
        until [ -e written ]; do sleep 0.05; done
        kill -$signal "$(jobs -p)"
        wait
        same "$(left_behind)" ''
    done
}

@test "a copy of a folder keeps its links and its privacy, and follows links to files outside" {
    setup_model
    mkdir -m 700 model/private
    echo secret >model/private/key
    echo words >outside
    ln -s ../outside model/vocabulary
    ln -s model.safetensors model/latest.safetensors
    ln -s private model/folder
    chmod 600 model/model.safetensors
    umask 022
    bytecost --apply narrow -o new/ model
    same "$(stat -c %a new new/private new/model.safetensors new/config.json | xargs)" '755 700 600 644'
    [[ new/latest.safetensors -ef new/model.safetensors && ! -L new/vocabulary ]]
    same "$(readlink new/folder) $(<new/vocabulary)" 'private words'
    partls new/model.safetensors | pick dtype | uniq | diff - <(echo f16)
    bytecost model | grep 'weightpack --links=follow -o model.wpk model'
}

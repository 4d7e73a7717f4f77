#!/usr/bin/env bats
# shellcheck disable=SC2094 # these pipelines only read the file that they name twice
load support/common

COSTS=hi_entropy,lo_entropy,floor_pct,slack_bits,sign_entropy,exp_entropy,man_entropy

shifted() {
    head -c "$1" /dev/zero | tr '\0' x
    cat "$2"
}

@test "the columns are those of the manual" {
    columns='offset bytes dtype phase entropy zero_pct hi_entropy lo_entropy floor_pct slack_bits'
    fp16split </dev/null | has_header "name $columns"
    fp16split -w 1K --fields </dev/null | has_header "name window $columns sign_entropy exp_entropy man_entropy"
}

@test "lanes and fields have the entropies of the whole values" {
    for spec in f16:1 bf16:0 f32:3 f64:6; do
        dtype=${spec%:*} phase=${spec#*:}
        oracle floats "$dtype" 70000 >values
        shifted "$phase" values >long
        printf z >>long
        head -c 45 long >short
        for file in long short; do
            fp16split -t "$dtype" --phase "$phase" --fields $file | gives $COSTS "$(oracle lanes $file "$dtype" "$phase")"
        done
    done
}

@test "a window that is merged from blocks of odd lengths loses nothing" {
    oracle floats f32 150000 >values
    shifted 2 values >data
    head -c 524296 data | tail -c +8 >window
    fp16split -t f32 --fields --skip 7 --length 524289 data | gives phase,$COSTS "3 $(oracle lanes window f32 3)"
}

@test "auto finds the phase of each type, also of widened ones" {
    for spec in 'f16 2' 'bf16 2' 'f32 4' 'f64 8' 'f32 4 bf16' 'f32 4 f16' 'f64 8 f32'; do
        read -r dtype width source <<<"$spec"
        # shellcheck disable=SC2086
        oracle floats "$dtype" 8000 $source >values
        for ((phase = 0; phase < width; phase++)); do
            shifted $((phase + 64)) values | fp16split -t "$dtype" | gives phase $phase
        done
    done
}

@test "a constant high byte is the calmest lane, and ties go to the lowest phase" {
    printf '\1\0\2\0\3\0\4\0' | fp16split | gives phase,hi_entropy,lo_entropy '0 0.0000 2.0000'
    printf '\0\1\0\2\0\3\0\4\0' | fp16split | gives phase,hi_entropy,lo_entropy '1 0.0000 2.0000'
    printf 'xabc\100def\100ghi\100jkl\100' | fp16split -t f32 | gives phase 1
    head -c 64 /dev/zero | fp16split -t f32 | gives phase 0
}

@test "a fixed phase follows the values from window to window" {
    artifact 30 | fp16split -t f32 --phase 1 -w 7 | gives phase 1 2 3 0 1
}

@test "too few bytes for a value give NA lanes" {
    printf a | fp16split | gives entropy,hi_entropy,floor_pct '0.0000 NA NA'
    fp16split </dev/null | gives bytes,entropy,hi_entropy '0 NA NA'
}

@test "a range's dtype and phase are used, unless a flag says otherwise" {
    oracle floats f32 3000 >values
    shifted 1 values >data
    tsv 'offset bytes dtype phase' '0 9000 F32 NA' '0 9000 f32 2' '0 9000 NA NA' '0 9000 i8 NA' >table
    fp16split -r table data | gives dtype,phase 'f32 0' 'f32 2' 'f16 1' 'i8 NA'
    fp16split -r table --phase auto data | gives dtype,phase 'f32 1' 'f32 1' 'f16 1' 'i8 NA'
    fp16split -r table -t f64 --phase 5 data | gives dtype,phase 'f64 5'{,,,}
    fp16split -r table data | sed 2,4d | gives entropy,hi_entropy,slack_bits "$(winent --length 9000 data | pick entropy) NA NA"
    fails 1 'phase 2 is not within a value of f16' fp16split -r table -t f16 data
}

@test "--emit writes the lanes, and -d undoes planes" {
    artifact 1100003 >long
    same "$(fp16split --emit hi long | wc -c)" 550001
    head -c 5 long >short
    for spec in f16:0 bf16:1 f32:2 f64:5; do
        set -- -t "${spec%:*}" --phase "${spec#*:}"
        for file in long short; do
            for form in hi lo planes; do
                fp16split "$@" --emit $form $file | cmp - <(oracle emit $file $form "$2" "$4")
            done
            fp16split "$@" --emit planes < <(cat $file) | fp16split "$@" --emit planes -d | cmp - $file
        done
    done
    fp16split --emit planes </dev/null | fp16split -d | cmp - /dev/null
}

@test "planes are laid out as bytecost-formats(5) says" {
    same "$(printf _aAbBcC. | fp16split --emit planes --phase 1)" _abcABC.
    same "$(printf abcABC1 | fp16split -d)" aAbBcC1
}

@test "--emit takes each range by its own type" {
    printf 'aAbB12345678xyz' >data
    tsv 'offset bytes dtype' '0 4 f16' '4 8 f32' '12 3 i8' >table
    same "$(fp16split -r table --emit planes data)" abAB15263748xyz
    same "$(fp16split -r table --emit hi data)" AB48
}

@test "options that make no sense together are refused" {
    fails 2 'not within a value of f16' fp16split --phase 2
    fails 2 'not one of f16|bf16|f32|f64' fp16split -t i8
    fails 2 'needs a fixed --phase' fp16split --emit hi --phase auto
    fails 2 'only --emit planes' fp16split --emit hi -d
    fails 2 'does not go with --window' fp16split --emit hi -w 1K
    fails 2 'does not go with --skip' fp16split -d --skip 1
    fails 2 'one file at a time' fp16split --emit planes a b
}

@test "real fp16 weights have the study's figures" {
    need_corpus
    [[ $(fp16split "$CORPUS/models/taef2_decoder_fp16.pth" | pick entropy,hi_entropy,lo_entropy,slack_bits) = \
        7.4*\ 5.8*\ 7.99*\ 1.[01]* ]]
}

@test "auto finds the phase of every sizeable float tensor in the corpus" {
    need_corpus
    cd "$CORPUS/models"
    awk -F '\t' -v OFS='\t' 'NR == 1 { print } NR > 1 && $5 ~ /f(16|32)/ && $4 >= 4096 { $3--; print }' parts.tsv |
        fp16split -r - --phase auto | pick phase | sort | uniq -c >"$BATS_TEST_TMPDIR/phases"
    [[ $(<"$BATS_TEST_TMPDIR/phases") =~ ^\ *[0-9]{2,}\ 1$ ]]
}

@test "an fp8 value is one lane, with its own fields" {
    python3 -c 'import sys; sys.stdout.buffer.write(bytes(range(256)) * 4)' >data
    fp16split -t f8_e4m3 --fields data | gives hi_entropy,lo_entropy,floor_pct,sign_entropy,exp_entropy,man_entropy '8.0000 NA 100.00 1.0000 4.0000 3.0000'
    fp16split -t f8_e5m2 --fields data | gives exp_entropy,man_entropy '5.0000 2.0000'
}

@test "-d with -r undoes the planes of each range by its own type" {
    artifact 90000 >data
    tsv 'offset bytes dtype' '0 30001 f32' '30001 9999 i8' '40000 50000 bf16' >table
    fp16split --emit planes -r table data >planes
    run ! cmp -s planes data
    fp16split -d -r table planes | cmp - data
}

#!/usr/bin/env bats
load support/common

# values FORMAT EXPRESSION: 16,384 bytes or more of that Python expression, in which g is Gaussian.
values() {
    python3 -c 'import random, struct, sys
random.seed(1)
for i in range(16384):
    g, u = random.gauss(0, 1), random.random()
    sys.stdout.buffer.write(struct.pack("<" + sys.argv[1], eval(sys.argv[2])))' "$@"
}

class_of() {
    winclass -w 1M | pick class
}

@test "the columns are those of the manual" {
    winclass </dev/null | has_header 'name window offset bytes entropy zero_pct class dtype phase period'
    winclass -s </dev/null | has_header 'name class bytes share_pct packed slack lever saving'
    artifact 300K >data
    winclass data | cut -f 1-6 | cmp - <(winent data)
}

@test "floats get their type and their phase, also widened ones" {
    for spec in 'f16 2' 'bf16 2' 'f32 4' 'f32 4 f16' 'f32 4 bf16'; do
        read -r dtype width source <<<"$spec"
        # shellcheck disable=SC2086
        oracle floats "$dtype" 9000 $source >values
        for ((skip = 0; skip < width; skip++)); do
            winclass --skip $skip --length 16K values | gives class,dtype,phase "$dtype $dtype $(((width - skip) % width))"
        done
    done
}

@test "f16 values well above 1 are not taken for bf16" {
    same "$(values e '(8 + 2 * g) * (1 if u < 0.5 else -1)' | class_of)" f16
}

@test "pruned weights are still weights" {
    same "$(values e 'g / 20 * (abs(g) > 1)' | class_of)" f16
    same "$(values f 'g / 20 * (u > 0.8)' | class_of)" f32
    same "$(values b 'round(g * 20) * (u > 0.7)' | class_of)" i8
}

@test "quantized weights are i8, even where all their bytes are printable" {
    same "$(values b 'max(-127, min(127, round(g * 40)))' | class_of)" i8
    same "$(values B 'round(g * 3) + 80' | class_of)" i8
}

@test "small integers in wide slots are descriptors" {
    for spec in 'H:int(u * 99)' 'I:int(u * 60000)' 'Q:int(u * 50)' 'Q:i * 4096'; do
        same "$spec $(values "${spec%:*}" "${spec#*:}" | class_of)" "$spec descriptor"
    done
}

# tiles FORMAT EXPRESSION COUNT SLOT PERIOD: 128K of tiles, each with COUNT values in slots of SLOT bytes.
tiles() {
    python3 -S -c 'import random, struct, sys
random.seed(1)
count, slot, period = map(int, sys.argv[3:])
value = eval("lambda g: " + sys.argv[2])
for _ in range(131072 // period):
    slots = (struct.pack("<" + sys.argv[1], value(random.gauss(0, 1))).ljust(slot, b"\0") for _ in range(count))
    sys.stdout.buffer.write(b"".join(slots).ljust(period, b"\0"))' "$@"
}

@test "numbers in tiles or slots that are mostly zeros are padded, with their type and period" {
    for spec in 'f16 e g 32 4 2048' 'f16 e g/50 1 4 4' 'f16 e g 32 2 4096' 'f32 f g 25 4 300' 'f32 f g 1 4 8' \
        'i8 b round(g*20) 32 1 128' 'i8 b round(g*3) 1 1 4' 'i8 b round(g*20) 32 1 2048' 'i8 B round(g*25)+128 32 1 128' \
        'i16 h round(g*3000) 32 2 256' 'i4 B round(g*2)%16*16+round(random.gauss(0,2))%16 32 1 128'; do
        read -r dtype format expression count slot period <<<"$spec"
        tiles "$format" "$expression" "$count" "$slot" "$period" >data
        same "$spec $(winclass --merge data | pick class,dtype,phase,period)" "$spec padded $dtype 0 $period"
    done
    tiles f g 25 4 300 | tail -c +2 | winclass --merge | gives class,phase 'padded 3'
}

@test "padded windows of any size have the lever reshape, which saves their zeros" {
    tiles e g 32 4 2048 >tile
    cat tile tile tile tile tile >data
    for window in 16K 64K 1M; do
        winclass -w $window --merge data | gives class,period 'padded 2048'
        winclass -w $window -s data | gives class,lever,saving "padded reshape $(tr -cd '\0' <data | wc -c)"
    done
    same "$(winclass -w 4K data | pick class | grep -c text)" 0
}

@test "pruned rows, whole numbers in f64, and records of small integers are not padded" {
    same "$(values 32s 'struct.pack("<16e", *(random.gauss(0, 1) for _ in range(16))) * (u > 0.8)' | class_of)" f16
    for spec in 'd round(g*30) 1 8 8' 'I round(g*20)+100 1 4 4' 'Q round(g*3000)+20000 1 8 8' 'I int(abs(g)*9) 8 4 256'; do
        read -r format expression count slot period <<<"$spec"
        same "$spec $(tiles "$format" "$expression" "$count" "$slot" "$period" | winclass | pick period | sort -u)" "$spec NA"
    done
}

@test "the padded tensors of a QNN context are told from its descriptors" {
    need_corpus
    cd "$CORPUS/compiled"
    winclass --merge flat.qnn.bin | gives class,dtype,period 'descriptor NA NA' 'padded f16 2048'
    same "$(winclass -w 16K square.qnn.bin stem.u8.qnn.bin | pick period | sort -u)" NA
}

@test "zeros, text, noise and the rest" {
    head -c 9999 /dev/zero | winclass | gives class,dtype,phase 'zero NA NA'
    same "$(class_of <"$ROOT/Makefile") $(seq 9999 | class_of) $(echo hi | class_of)" 'text text text'
    same "$(printf 'Привет, 世界\n%.0s' {1..500} | class_of)" text
    same "$(bytecost-sample noise | base64 | class_of)" text
    same "$(artifact 1M | xz -0 | class_of)" random
    same "$(values d g | class_of)" other
}

not_weights() {
    python3 -S "$ROOT/tests/support/not_weights.py" "$@" | winclass -w 16K | pick class | sort -u | xargs
}

@test "text in any script is text in UTF-8 and UTF-16, and never numbers in an older encoding" {
    for script in latin cyrillic arabic thai kana han hangul; do
        for encoding in utf-8 utf-16-le utf-16-be; do
            same "$script $encoding $(not_weights text $script $encoding)" "$script $encoding text"
        done
    done
    for spec in 'cyrillic koi8-r' 'greek cp1253' 'kana shift_jis' 'kana euc_jp' 'han gbk' 'hangul euc_kr'; do
        # shellcheck disable=SC2086
        same "$spec $(not_weights text $spec)" "$spec other"
    done
}

@test "16-bit images and audio are i16, wherever their level lies" {
    for spec in 'image 12 0.5' 'image 16 0.23' 'image 16 0.25 >' 'image 16 0.75' 'audio 20' 'audio 300' 'audio 15000'; do
        # shellcheck disable=SC2086
        same "$spec $(not_weights $spec)" "$spec i16"
    done
    values h 'round(g * 3000)' | winclass --skip 1 | gives class,dtype,phase 'i16 i16 1'
}

@test "databases and block-quantized weights are neither floats nor i8" {
    same "$(not_weights database)" 'descriptor other'
    same "$(not_weights blocks q8_0) $(not_weights blocks q4_0)" 'other other'
}

@test "fp8 weights are f8, of the right type, and have no int8 lever" {
    for spec in 'f8_e4m3 100' 'f8_e4m3 0.03' 'f8_e5m2 1'; do
        read -r dtype scale <<<"$spec"
        python3 -S "$ROOT/tests/support/not_weights.py" fp8 "$dtype" "$scale" >weights
        winclass --merge weights | gives class,dtype,phase "f8 $dtype 0"
        winclass -s weights | gives class,lever 'f8 none'
    done
}

@test "--merge joins like neighbours whose values stay in step" {
    oracle floats f32 12000 >values
    { head -c 30003 /dev/zero; cat values; printf xx; cat values; } >data
    winclass -w 10001 --merge --length 120012 data | gives window,offset,bytes,class,phase \
        '0 0 30003 zero NA' '3 30003 50005 f32 0' '8 80008 40004 f32 1'
    winclass -w 10001 --merge --skip 30003 --length 40004 data | gives entropy "$(winent -w 1M --skip 30003 --length 40004 data | pick entropy)"
}

@test "-s measures each class, and its savings do not overlap" {
    need_classic_zlib
    oracle floats bf16 32768 >weights
    values I 'i % 200' >descriptors
    bytecost-sample noise --width 128 --height 171 | tail -c 65536 >dense
    cat weights descriptors dense weights >data
    floats=$(cat weights weights | oracle deflate - 6)
    loose=$(oracle deflate descriptors 6)
    dense=$(oracle deflate dense 6)
    for estimate in '' -e; do
        winclass -s $estimate data | gives class,bytes,share_pct,packed,slack,lever,saving \
            "descriptor 65536 25.00 $loose $((65536 - loose)) densify $((65536 - loose))" \
            "bf16 131072 50.00 $floats $((131072 - floats)) int8 65536" \
            "random 65536 25.00 $dense $((65536 - dense)) none 0"
    done
}

@test "-s -e comes close to the exact sizes" {
    artifact 12M >data
    paste <(winclass -s data | pick packed) <(winclass -se --sample 2M data | pick packed,bytes,error_pct) |
        awk '{ miss = 100 * ($1 - $2) / $3; bad += miss * miss > 4 * $4 * $4 || $4 == 0 || $4 > 3 } END { exit bad || NR < 2 }'
    fails 2 'needs --summary' winclass -e
}

@test "the tensors of the corpus get their types at every phase" {
    need_corpus
    cd "$CORPUS/models"
    for by in 0 1 2 3; do
        "$ROOT/tests/bench/confusion.sh" $by ./*.{tflite,npz,safetensors,onnx,gguf} | pick right_pct |
            awk '$1 < 95 { bad = 1 } END { exit bad || NR != 3 }'
    done
    same "$(winclass -w 16K --skip 16K --length 560K seedvr_pos_emb_bf16.pt | pick class | sort -u)" bf16
}

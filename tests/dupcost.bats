#!/usr/bin/env bats
load support/common

noise() {
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(sys.argv[2]).randbytes(int(sys.argv[1])))' "$@"
}

# between LEAST MOST: the last row's duplicate.
between() {
    local found
    found=$(pick duplicate | tail -n 1)
    ((found >= $1 && found <= $2)) || { echo "$found is not from $1 to $2" && return 1; }
}

@test "a copy of an earlier input names it, however small, and nothing is a copy of nothing" {
    printf abcdabcdefgh >data
    tsv 'part offset bytes' 'first 0 4' 'none 0 0' 'second 4 4' 'other 8 4' 'none 9 0' 'third 0 4' | dupcost -r - data |
        gives duplicate,duplicate_pct,copy_of '0 0.00 NA' '0 NA NA' '4 100.00 first' '0 0.00 NA' '0 NA NA' '4 100.00 first'
    cp data twin
    dupcost data twin | gives name,copy_of 'data NA' 'twin data'
    dupcost data | has_header 'name offset bytes duplicate duplicate_pct hash copy_of'
    dupcost -w 4 data | gives window,duplicate '0 0' '1 4' '2 0'
}

@test "the hash is that of xxhsum" {
    dupcost </dev/null | gives hash 99aa06d3014798d86001c324468d497f
    need xxhsum
    noise 700001 a >data
    dupcost data | gives hash "$(xxhsum -H2 <data | cut -d ' ' -f 1)"
}

@test "a repeat is found at any alignment, within an input or from the base" {
    noise 1000003 a >block
    noise 300001 b >other
    dupcost block other | between 0 0
    cat block other block | dupcost | between 950000 1000003
    { echo; cat block other; } | dupcost --base block | between 950000 1000003
    cat block other block | dupcost --chunk 256 | between 997000 1000003
    fails 1 'gone: No such file' dupcost --base gone block
}

@test "windows of any size share out the repeats of the whole, from a file or a pipe" {
    noise 1000003 a >old
    { echo; head -c 500000 old; noise 30000 b; tail -c +500001 old; } >new
    for limit in 1G 4K; do
        whole=$(dupcost --base old --chunk 1K --max-memory $limit new | pick duplicate)
        ((whole > 800000))
        for window in 100 4K 64K 300000; do
            dupcost --base old --chunk 1K --max-memory $limit -w $window <(cat new) | sumby -c bytes,duplicate |
                gives bytes,duplicate "1030004 $whole"
        done
    done
    dupcost --base old --chunk 256 -w 10000 --length 1000000 new | tabfmt --tsv --where 'duplicate_pct<50' | gives offset 500000 510000 520000
}

@test "chunks double to stay within the memory, and what came before is still known" {
    noise 8000000 a >block
    cat block block >data
    fails 0 'the mean chunk is now 512 bytes*now 4096 bytes' dupcost --chunk 256 --max-memory 96K data
    between 7800000 8000000 <out
}

# pair ROWS COLUMNS DTYPE WIDTH: a matrix, its transpose, and that with its last bit changed.
pair() {
    python3 -S - "$@" <<'PY'
import random, sys
rows, columns, dtype, width = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4])
size = rows * columns * width
plain, turned = random.Random(rows).randbytes(size), bytearray(size)
for row in range(rows):
    for byte in range(width):
        turned[row * width + byte :: rows * width] = plain[row * columns * width + byte : (row + 1) * columns * width : width]
with open("data", "wb") as file:
    file.write(plain + turned + turned[:-1] + bytes([turned[-1] ^ 1]))
print("part", "offset", "bytes", "dtype", "shape", sep="\t")
for place, (name, shape) in enumerate((("a", (rows, columns)), ("b", (columns, rows)), ("c", (columns, rows)))):
    print(name, place * size, size, dtype, "%dx%d" % shape, sep="\t")
PY
}

@test "--transposed finds a transpose of any shape and width, and no other matrix" {
    for spec in '2 3 f32 4' '130 130 f16 2' '1000 97 i8 1' '70 1500 f32 4' '65 200 f64 8' '40 33 c128 16' '2 600001 i64 8'; do
        # shellcheck disable=SC2086
        pair $spec >rows
        dupcost --transposed -r rows data >found
        gives copy_of,transposed 'NA no' 'a yes' 'NA no' <found
        same "$(pick duplicate <found | sed -n 2p)" "$(pick bytes <rows | sed -n 2p)"
    done
    dupcost --transposed -r rows <(cat data) | gives copy_of NA a NA
    dupcost -r rows data | gives copy_of NA NA NA
    fails 2 'needs shapes' dupcost --transposed data
}

@test "--transposed goes by the stored order, and prefers a plain copy" {
    printf abcdefadbecfacebdf >data
    tsv 'part offset bytes dtype shape strides' 'a 0 6 u8 2x3 NA' 'other 12 6 u8 3x2 NA' 'view 6 6 u8 1x2x3 6x1x2' 'again 6 6 u8 3x2 NA' |
        dupcost --transposed -r - data | gives copy_of,transposed 'NA no' 'NA no' 'a yes' 'view no'
}

@test "--remember counts only what the chosen ranges have" {
    artifact 100K --seed 1 >shared
    artifact 100K --seed 2 >own
    tsv 'name offset bytes version' 'shared 0 102400 old' 'own 0 102400 new' 'own 0 102400 new' 'shared 0 102400 new' >table
    dupcost --remember version=old -r table | gives duplicate,copy_of '0 NA' '0 NA' '0 NA' '102400 shared'
    fails 1 "table: has no column 'age'" dupcost --remember age=old -r table
    fails 2 'is not COLUMN=VALUE' dupcost --remember old -r table
}

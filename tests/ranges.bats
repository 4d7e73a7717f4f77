#!/usr/bin/env bats
# -r: the rows of one table as the inputs of the next tool.
load support/common

slice() {
    dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" status=none
}

@test "each range is measured as an input of its own, in the table's order" {
    artifact 2M >data
    tsv 'offset bytes' '700001 600000' '5 100' '50 0' '0 2097152' >table
    for pair in 'winent -s:bytes,windows,p50,entropy' fp16split:bytes,phase,hi_entropy \
        deflratio:bytes,packed 'becost -b zstd-3:bytes,packed'; do
        sed 1d table | while read -r offset bytes; do
            slice data "$offset" "$bytes" | ${pair%:*} | pick "${pair#*:}"
        done >expected
        same "$(cut -d ' ' -f 1 expected | xargs)" '600000 100 0 2097152'
        ${pair%:*} -r table data | pick "${pair#*:}" | cmp - expected
    done
}

@test "offsets stay absolute, and windows start afresh" {
    artifact 1000 >data
    tsv 'offset bytes' '30 250' | winent -w 100 -r - data |
        gives window,offset,bytes '0 30 100' '1 130 100' '2 230 50'
}

@test "other columns are carried, after the name and the labels" {
    printf abcdefgh >data
    tsv 'part bytes entropy arm offset name note' 'w 4 9 old 2 data a\tb' >table
    winent -L arm=new -r table | has_header 'name arm part note window offset bytes entropy zero_pct'
    winent -L arm=new -r table | gives name,arm,part,note,entropy 'data new w a\tb 2.0000'
}

@test "the bytes come from the operand, else from each row's name, else from standard input" {
    printf aaaa >a
    printf abcd >b
    tsv 'name offset bytes' 'a 0 4' 'b 0 4' 'a 1 2' >table
    winent -r table | gives name,entropy 'a 0.0000' 'b 2.0000' 'a 0.0000'
    winent -r table b | gives name,entropy 'b 2.0000' 'b 2.0000' 'b 1.0000'
    cut -f 2- table >nameless
    winent -r nameless <b | gives name,entropy '- 2.0000' '- 2.0000' '- 1.0000'
    fails 1 'give it as an operand' winent -r - <nameless
    fails 2 'both come from standard input' winent -r - -
    fails 2 'takes one file' winent -r table a b
    fails 2 'does not go with --skip' winent -r table --skip 1
}

@test "a pipe serves ranges that ascend" {
    artifact 2M >data
    tsv 'offset bytes' '3 10' '13 2000' '5000 0' '5000 700000' '2000000 97152' >table
    for command in winent fp16split deflratio 'becost -b zstd-1'; do
        $command -r table data | cut -f 1-5 >expected
        $command -r table -n data < <(cat data) | cut -f 1-5 | cmp - expected
    done
    tsv 'offset bytes' '0 10' '9 10' '20 10' >table
    fails 1 'must ascend without overlap' winent -r table < <(cat data)
    gives offset 0 20 <out
}

@test "a range past the end is an error, from a file and from a pipe" {
    artifact 300000 >data
    for row in '299999 2' '300001 0' '10 400000' '9223372036854775807 9223372036854775807'; do
        tsv 'offset bytes' '0 10' "$row" >table
        for command in 'winent -s' fp16split deflratio 'becost -b zstd-1'; do
            # shellcheck disable=SC2086
            fails 1 'past the end of the input (300000 bytes)' $command -r table data
            gives bytes 10 <out
            # shellcheck disable=SC2086
            fails 1 'past the end of the input (300000 bytes)' $command -r table < <(cat data)
            gives bytes 10 <out
        done
    done
}

@test "a compressed member, and a range without an offset, are skipped" {
    printf abcd >data
    tsv 'name part offset bytes method' 'data a 0 2 deflate' 'data b 2 2 store' \
        'data c NA 2 store' 'data d 0 1 NA' | sed 's/store/ & /' >table
    fails 1 'data: a is compressed (deflate)*partls -x*column offset' winent -r table
    gives part b d <out
}

@test "a bad row is named, and the others are still done" {
    printf abcd >data
    tsv 'name offset bytes' 'data NA 1' 'data 0 -1' 'gone 0 1' 'gone 1 1' 'data 0.5 1' 'data 1 1' >table
    fails 1 "table: line 2, column offset: 'NA'*line 3, column bytes*gone: No such*line 6" winent -r table
    same "$(wc -l <err)" 4
    gives offset 1 <out
    fails 1 "has no column 'offset'" winent -r <(tsv 'start bytes' '0 1') data
}

@test "more ranges and files than can be open at once" {
    for i in $(seq 600); do echo "$i" >"f$i"; done
    ulimit -n 400
    same "$(winent -j 64 f* | deflratio -j 64 -r - | becost -b zlib-1 -r - | grep -c 'ok$')" 600
}

@test "every tensor of the corpus can be measured" {
    need_corpus
    (cd "$CORPUS/models" && fp16split -r parts.tsv) >table
    pick name,part,offset,bytes <table | cmp - <(pick name,part,offset,bytes <"$CORPUS/models/parts.tsv")
}

@test "a carried figure stays true or becomes NA" {
    artifact 9000 >data
    tsv 'name offset bytes unpacked ratio_pct error_pct stored values hash dtype phase' 'data 0 4000 9999 50.00 1.00 70 1000 abc f32 1' >table
    winclass -s -r table | gives unpacked,ratio_pct,error_pct,stored,values,hash 'NA NA NA 70 1000 abc'
    winent -r table | gives unpacked,ratio_pct,stored,values,hash,phase '9999 50.00 70 1000 abc 1'
    winent -w 2002 -r table | gives ratio_pct,stored,values,hash,phase '50.00 NA NA NA 1' '50.00 NA NA NA 3'
    cut -f 1-10 table | winent -w 2002 -r - | gives dtype,phase 'f32 0' 'f32 2'
}

@test "one failure gets one message, however many ranges meet it" {
    { tsv 'name offset bytes'; for i in {1..50}; do tsv "gone $i 1"; done; } >table
    fails 1 gone winent -r table
    same "$(wc -l <err)" 1
}

@test "more files than descriptors can be measured, and compared" {
    for i in {1..60}; do seq "$i" 999 >"file$i"; done
    winent file* >table
    for tool in 'deflratio' 'becost -b zlib-1' 'paircost -b zlib-1 --pairs 1770'; do
        # shellcheck disable=SC2086
        (ulimit -n 20 && $tool -r table) | cut -f 1-8 >few
        same "$(cut -f 1 few | sort -u | grep -c file)" "$([[ $tool = paircost* ]] && echo 59 || echo 60)"
        $tool -r table | cut -f 1-8 | cmp - few
    done
}

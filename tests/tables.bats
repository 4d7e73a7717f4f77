#!/usr/bin/env bats
# Tables as people save them, read through pickmin.
load support/common

plain() {
    tsv 'name backend packed' 'é zlib-9 900' 'é xz-6 450' '𝄞 zlib-9 10' '𝄞 xz-6 20'
}

reads_as_plain() {
    pickmin | gives name,backend,packed,change_pct 'é xz-6 450 -50.00' '𝄞 zlib-9 10 0.00'
}

key_of() {
    printf 'id%bpacked\na%b%s\n' "${2-\t}" "${2-\t}" "$1" | pickmin -B id=a | pick baseline
}

@test "any line end, blank lines, and no last newline" {
    plain | reads_as_plain
    plain | sed 's/$/\r/' | reads_as_plain
    plain | tr '\n' '\r' | reads_as_plain
    plain | sed 's/^/\n \t\n/' | reads_as_plain
    printf %s "$(plain)" | reads_as_plain
}

@test "byte order marks and UTF-16" {
    for encoding in UTF-8 UTF-16LE UTF-16BE; do
        { printf '\xef\xbb\xbf'; plain | sed 's/$/\r/'; } | iconv -f UTF-8 -t $encoding | reads_as_plain
    done
    fails 1 'is damaged UTF-16' pickmin < <(printf '\377\376a\0\0\330\n\0')
    fails 1 'UTF-16 without a byte order mark' pickmin < <(plain | iconv -f UTF-8 -t UTF-16LE)
}

@test "titles and comments above the header, even ones that mention the columns" {
    for title in 'Results of May' '# name backend packed' 'bytes packed by each' 'Sizes, packed' \
        'packed' $'Report\t\t' 'sep=;' '"unclosed'; do
        for separator in '\t' ',' ';' ' '; do
            { printf '%s\n\n' "$title"; plain | tr '\t' "$separator"; } | reads_as_plain
        done
    done
}

@test "concatenated runs, with their own marks, comments and column order" {
    { plain | head -n 3; printf '# second\n\xef\xbb\xbf'; plain | sed 2,3d; } | reads_as_plain
    { plain | head -n 3; plain | sed 2,3d | awk -v OFS='\t' '{ print $3, $1, $2 }'; } | reads_as_plain
    fails 1 'line 6: this header has other columns' pickmin < <(plain; tsv 'name arm backend packed')
}

@test "columns are found whatever their case and padding" {
    plain | sed '1s/.*/ Name \tBACKEND\t Packed/' | pickmin -g name | gives name,Packed 'é 450' '𝄞 10'
}

@test "CSV quoting, with commas or semicolons" {
    for separator in ',' ';'; do
        printf '"name"%s packed\n"a,;""b""\nc" %s"1"%s\nback\\temp%s2\n' "$separator"{,,,} |
            pickmin --all | gives name,packed 'a,;"b"\nc 1' 'back\\temp 2'
    done
    fails 1 'line 3: a quote is never closed' pickmin < <(printf 'name,packed\na,1\n"b,2\nc,3\n')
}

@test "in TSV a quote is an ordinary character" {
    tsv 'name packed' '"a 1' 'b" 2' '"c" 3' | pickmin --all | gives name '"a' 'b"' '"c"'
}

@test "tabs with a quoted header, as R writes them, have CSV quoting" {
    plain | sed 's/[^\t]*/"&"/g' | reads_as_plain
}

@test "a table pasted with its code fence" {
    { echo "\`\`\`tsv"; plain; echo "\`\`\`"; } | reads_as_plain
}

@test "columns aligned with spaces" {
    printf '%s\n' 'Count  Elems    contextBytes' '-----  -----    ------------' \
        '1      32768    688,128' '  32   1024 188,416' | pickmin -k contextbytes | gives Count 32
    printf '%s\n' 'file name   packed' 'my model    7' 'other       9' | pickmin | gives 'file name' 'my model'
}

@test "numbers in their usual spellings" {
    for pair in 010=10 45,056=45056 1,234,567.5=1234567.5 '45 056=45056' ' 7 =7' +7=7 -7=-7 1e3=1000 \
        1.5E+06=1500000 2.50e-2=0.0250 .5=0.5 77.7%=77.7 0x10=16 45.056=45.056; do
        same "$(key_of "${pair%=*}")" "${pair#*=}"
    done
    same "$(key_of '"45,056"' ,)" 45056
    same "$(key_of 7,43 ';')" 7.43
    same "$(key_of 1.234,5 ';')" 1234.5
    same "$(key_of 0,125 ';')" 0.125
}

@test "a spelling that could mean two things is refused, with its place" {
    fails 1 "line 2, column packed: '45,056' could be thousands or a fraction" key_of 45,056 ';'
    fails 1 "'45.056' could be thousands or a fraction" key_of 45.056 ';'
    fails 1 "line 2, column packed: '7,43' seems to have a decimal comma" key_of 7,43
    fails 1 'decimal comma' key_of 0,125
    for bad in abc 12abc 1.2.3 1e inf --1 0x; do
        fails 1 "'$bad' is not a number" key_of $bad
    done
    fails 1 'is too large' key_of 1e999
}

@test "a missing number is never 0" {
    printf 'id\tpacked\na\t\nb\tNaN\nc\tNA\nd\t5\ne\t#N/A\n' | pickmin | gives id d
}

@test "integers stay exact past 2^53" {
    tsv 'id packed extra' 'a 9223372036854775807 0' 'b 9223372036854775806 2' 'c 9223372036854775805 1' >table
    pickmin -B id=a table | gives id,baseline,ties 'c 9223372036854775807 0'
    pickmin --largest --plus extra -B id=b table | gives id,baseline,ties 'b 9223372036854775808 0'
    pickmin --where 'packed>9223372036854775805' table | gives id b
}

@test "what is not a table is refused, with the cause" {
    fails 1 'is empty' pickmin </dev/null
    fails 1 "has no column 'packed'; the header seems to be: name size" pickmin < <(echo Title; tsv 'name size' 'a 1')
    fails 1 'line 3 has 2 cells, but the header has 3' pickmin < <(plain | sed '3s/\t450//')
    same "$(<out)" ''
    fails 1 "two columns are named 'Packed'" pickmin < <(tsv 'packed Packed' '1 2')
    fails 1 'NUL bytes' pickmin /dev/zero
    fails 1 'longer than the limit' pickmin < <(tr '\0' a </dev/zero)
    fails 1 'more columns than the limit' pickmin < <(seq 5000 | tr '\n' '\t'; echo packed)
}

@test "a quote that swallows the header's name is an error" {
    for tool in 'winent -r - /dev/null' 'pickmin -k offset' 'entplot -y offset' 'sizefit -x offset -y bytes'; do
        # shellcheck disable=SC2086
        fails 1 "no column 'offset'; is a quote left open" $tool < <(printf 'bytes,"offset\nx"\n1,2\n')
    done
}

@test "in our own output every line is a row, whatever it starts with" {
    names=('```' '#a' '---' '===' '+' name null '3.10' $'\xef\xbb\xbfmark')
    for name in "${names[@]}"; do echo "$name" >"./$name"; done
    deflratio -- "${names[@]}" >table
    pickmin --all -k offset table | cut -f 1-6 | cmp - table
    winent -r table | pick name | cmp - <(pick name <table)
    deflratio -L 3d=yes null | pickmin | gives 3d yes
}

@test "an exact match of the text wins over an equal number, and a dash or null is text" {
    tsv 'name version packed' 'a 3.1 1' 'b 3.10 2' 'c 3.100 3' '- 4 4' 'null 5 5' >table
    pickmin --all --where version=3.10 table | gives name b
    pickmin --all --where version=3.1000 table | gives name a b c
    pickmin -B version=3.10 table | gives baseline 2
    pickmin --all --where name=- table | gives packed 4
    pickmin --all --where name=null table | gives packed 5
}

@test "a table with the most columns reads as any other" {
    { seq -f 'c%g' 4095 | tr '\n' '\t'; echo packed; for row in 3 1 2; do seq 4095 | tr '\n' '\t'; echo $row; done; } |
        pickmin | gives c4095,packed '4095 1'
}

@test "no tool takes 1.216 bytes for one byte, or 22.000 for 22, in silence" {
    tsv 'part offset bytes' 'a 0 950' 'b 0 22.000' >sheet
    for command in sumby 'sizediff sheet' 'deflratio sheet -r'; do
        # shellcheck disable=SC2086
        fails 1 "line 3, column bytes: '22.000' could be thousands" $command sheet
    done
    fails 0 "'22.000' could be thousands" pickmin -k bytes sheet
    same "$(tsv 'part bytes values' 'a 1.216 22.000' | tabfmt -N)" 'a  1.216  22.000'
    same "$(printf 'part;bytes;ratio_pct\na;1.048.576;1,216\nb;1,216;7,5\n' | tabfmt -N | tr -s ' ')" $'a 1.0 MiB 1,216\nb 1,216 7.5%'
}

@test "a spreadsheet's totals are not counted twice, or not in silence" {
    printf '%s\r\n' part,bytes a,100 b,200 'conv Total,300' c,50 Subtotal,50 'Grand total:,350' >sheet.csv
    fails 0 "line 4: 'conv Total'*line 6*line 7*left out" sumby sheet.csv
    gives rows,bytes '3 350' <out
    pickmin --largest -k bytes sheet.csv | gives part b
    sizediff sheet.csv sheet.csv | gives old 350
    for rows in 'part,bytes a,1 b,2 Total,4' 'part,bytes a,1 b,2 ,3' 'part\tbytes a\t1 b\t2 total\t3'; do
        # shellcheck disable=SC2086
        fails 0 'line 4 looks like a total' sumby < <(printf '%b\n' $rows)
        gives rows 3 <out
    done
    tsv 'part bytes' 'a 1' 'total.bin 1' 'total 5' | sumby 2>err | gives bytes 7
    [ ! -s err ]
}

@test "a first row without a number does not take the place of the header" {
    printf '%s\n' part,bytes a,n/a b,2 | sumby | gives rows,bytes '2 NA'
    fails 1 "line 2, column bytes: '#REF!'" sumby < <(printf '%s\n' part,bytes 'a,#REF!' b,2)
    printf '%s\n' 'Sizes, bytes' part,bytes b,2 | sumby | gives rows,bytes '1 2'
}

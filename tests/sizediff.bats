#!/usr/bin/env bats
load support/common

versions() {
    tsv 'part stored dtype shape hash' 'same 1000 f16 500 a' 'wide 100 q4_k 64x3 b' 'long 50 f16 5x5 c' 'less 300 NA NA d' \
        'gone 7 NA NA e' 'before 40 NA NA f' 'tuned 20 f16 10 g' 'cast 8 f16 4 h' >old
    tsv 'part stored dtype shape hash' 'same 1000 f16 500 a' 'wide 200 q8_0 64x3 i' 'long 100 f16 10x5 j' 'less 250 NA NA k' \
        'come 9 NA NA l' 'after 40 NA NA f' 'tuned 20 f16 10 m' 'cast 8 bf16 4 n' >new
}

@test "the total comes first, then each part that differs, with the reason" {
    versions
    sizediff old new | has_header 'part old new change change_pct status note'
    sizediff old new | gives part,old,new,change,change_pct,status,note '(all) 1525 1627 102 6.69 grew NA' \
        'wide 100 200 100 100.00 grew dtype q4_k -> q8_0' 'long 50 100 50 100.00 grew shape 5x5 -> 10x5' 'come 0 9 9 NA new NA' \
        'after 40 40 0 0.00 renamed was before' 'cast 8 8 0 0.00 changed dtype f16 -> bf16' 'tuned 20 20 0 0.00 changed NA' \
        'gone 7 0 -7 -100.00 gone NA' 'less 300 250 -50 -16.67 shrank NA'
    sizediff old old | gives part,status '(all) same'
}

@test "without hashes a rename is two rows, and a new type of the same size still shows" {
    versions
    sizediff <(cut -f 1-4 old) new | grep -E '^(part|after|before|cast|tuned)' | gives part,status 'after new' 'cast same' 'before gone'
}

@test "rows of one name add up, so a tensor may move between shards" {
    tsv 'within part bytes' 'a w 5' 'a (header) 1' 'b (header) 2' >old
    tsv 'within part bytes' 'b w 5' 'b (header) 3' >new
    sizediff old new | gives part '(all)'
    sizediff -g within,part old new | gives part,change '(all) 0' 'b::w 5' 'b::(header) 1' 'a::(header) -1' 'a::w -5'
}

@test "each limit holds up to its very value, and names itself past it" {
    versions
    sizediff --limit 102 --part-limit 100 --budget 1627 old new
    sizediff --limit 6.69% --part-limit 100% old new
    fails 1 'the whole grew by 102 bytes, over the limit of 101' sizediff --limit 101 old new
    same "$(wc -l <out)" 10
    fails 1 'the whole grew by 6.69%*limit of 6.68%' sizediff --limit 6.68% old new
    fails 1 'wide grew*long grew*limit of 99%' sizediff --part-limit 99% old new
    same "$(wc -l <err)" 2
    fails 1 'come grew by 9 bytes' sizediff --part-limit 8 old new
    fails 1 'over the budget of 1626' sizediff --budget 1626 old new
    sizediff --limit 0.07% <(tsv 'part bytes' 'a 10000') <(tsv 'part bytes' 'a 10007')
}

@test "a gate never passes by accident" {
    versions
    for flag in --limit --part-limit --budget; do
        for value in '' % -1% lots; do fails 2 "$flag" sizediff "$flag" "$value" old new; done
    done
    fails 1 'has no rows' sizediff old <(head -n 1 new)
    fails 1 '' sizediff old /dev/null
    fails 1 "column stored: 'NA'" sizediff old <(tsv 'part stored' 'a NA')
    fails 1 overflows sizediff old <(tsv 'part stored' 'a 9223372036854775807' 'b 1')
    fails 1 'no column stored or bytes' sizediff old <(tsv 'part other' 'a 1')
    fails 2 'two tables' sizediff old
}

@test "--by-file tells apart the parts of one name, and lets a unique one move" {
    tsv 'within part bytes' 'liba.so .text 100' 'libb.so .text 400' 'one w 5' 'NA (header) 9' 'one (header) 1' >old
    tsv 'within part bytes' 'liba.so .text 400' 'libb.so .text 100' 'two w 6' 'NA (header) 8' 'libc.so .text 7' >new
    sizediff --part-limit 64 old new >/dev/null
    fails 1 'liba.so::.text grew by 300 bytes' sizediff --by-file --part-limit 64 old new
    gives part,change,status '(all) 6 grew' 'liba.so::.text 300 grew' 'libc.so::.text 7 new' 'w 1 grew' '(header) -1 shrank' \
        'one::(header) -1 gone' 'libb.so::.text -300 shrank' <out
    fails 1 "no column 'within'" sizediff --by-file <(cut -f 2- old) new
}

@test "--by-file pairs files below a compressed operand, and by their paths with the numbers folded" {
    tsv 'within part bytes' 'old.tar::p-1.9/lib1.so .text 10' 'old.tar::p-1.9/lib2.so .text 20' 'old.tar::libz.so.1.2 .text 30' \
        'old.tar app-1.js 500' 'old.tar chunk1.js 1' 'old.tar chunk2.js 2' >old
    tsv 'within part bytes' 'new.tar::p-1.10.1/lib2.so .text 21' 'new.tar::libz.so.1.3 .text 33' 'new.tar app-2.js 505' 'new.tar chunk3.js 4' >new
    sizediff --by-file old new | gives part,change,note '(all) 0 NA' 'app-2.js 5 was app-1.js' 'chunk3.js 4 NA' 'new.tar::libz.so.1.3::.text 3 NA' \
        'new.tar::p-1.10.1/lib2.so::.text 1 NA' 'chunk1.js -1 NA' 'chunk2.js -2 NA' 'old.tar::p-1.9/lib1.so::.text -10 NA'
    sizediff --by-file <(tsv 'within part bytes dtype' 'NA h.1.w 4 f32') <(tsv 'within part bytes dtype' 'NA h.2.w 4 f32') | gives status same new gone
}

@test "--by-file says when only the compression of a part has changed" {
    tsv 'within part bytes stored hash' 'NA kept 100 50 a' 'NA tuned 100 50 b' 'NA longer 100 50 c' >old
    tsv 'within part bytes stored hash' 'NA kept 100 53 a' 'NA tuned 100 52 d' 'NA longer 101 51 e' >new
    sizediff --by-file old new | gives part,note '(all) NA' 'kept compression' 'tuned NA' 'longer NA'
}

@test "in a limit or a budget, kB to TB are powers of 1,000, and K and KiB are 1,024" {
    tsv 'part bytes' 'a 0' >old
    for size in 2kB=2000 2KB=2000 '2 kb=2000' 1.1MB=1100000 4.35gb=4350000000 1TB=1000000000000 2K=2048 2KiB=2048 0x1B=27; do
        tsv 'part bytes' "a ${size#*=}" >fits
        tsv 'part bytes' "a $((${size#*=} + 1))" >over
        for flag in --limit --part-limit --budget; do
            fails 0 '' sizediff $flag "${size%=*}" old fits
            same "$(<err)" ''
            fails 1 'over the' sizediff $flag "${size%=*}" old over
        done
    done
    for size in kB 0x10kB 0.0001kB 9999999TB; do
        fails 2 --budget sizediff --budget $size old fits
    done
}

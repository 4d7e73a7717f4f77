#!/usr/bin/env bats
load support/common

costs() {
    tsv 'name arm backend packed dec_mem dict_bytes' \
        'b x zlib-9 200 40000 0' 'a x zlib-9 100 40000 0' 'b x xz-6 150 9000000 0' \
        'a x xz-6 NA NA NA' 'b x brotli-9 150 300000 1000' 'a x brotli-9 101 300000 1000' \
        'b y zlib-9 180 40000 0' 'b y xz-6 90 9000000 0'
}

@test "each group's first best row wins, in order of first appearance" {
    costs | pickmin | has_header 'name arm backend packed dec_mem dict_bytes baseline change_pct ties'
    costs | pickmin | gives name,arm,backend,baseline,change_pct,ties \
        'b x xz-6 200 -25.00 1' 'a x zlib-9 100 0.00 0' 'b y xz-6 180 -50.00 0'
}

@test "the default baseline is the highest zlib of each group that has a figure" {
    tsv 'name backend packed' 'a zlib-1 300' 'a zlib-6 200' 'a zlib-2 250' 'a zstd-3 100' 'b zlib-9 NA' 'b zlib-0 50' \
        'c zlib-90 7' 'c zlib-ng 8' | pickmin | gives name,baseline,change_pct 'a 200 -50.00' 'b 50 0.00' 'c NA NA'
}

@test "without a backend column there is one group and no baseline" {
    tsv 'part bytes' 'a 5' 'b 9' 'c 7' | pickmin --largest -k bytes | gives part,baseline,change_pct 'b NA NA'
}

@test "-g and -B choose the groups and the control row" {
    costs | pickmin -g name -B arm=x,backend=zlib-9 | gives name,arm,baseline,change_pct 'b y 200 -55.00' 'a x 100 0.00'
    costs | pickmin -B brotli-9 | gives baseline,change_pct '150 0.00' '101 -0.99' 'NA NA'
    costs | pickmin -g '' | gives packed 90
    tsv 'backend packed' 'zlib-9 0' | pickmin | gives baseline,change_pct '0 NA'
}

@test "mixed runs are an error that names the cures" {
    fails 1 'line 11: a group has zlib-9 twice*-n*-L*-g' pickmin < <(costs; costs)
    same "$(<out)" ''
    { costs; costs; } | pickmin -g arm | gives packed,ties '100 1' '90 1'
}

@test "--plus adds a cost to every row, the baseline too" {
    costs | pickmin --plus dict_bytes -B brotli-9 | gives backend,baseline,ties 'xz-6 1150 0' 'zlib-9 1101 0' 'xz-6 NA 0'
    tsv 'id a b' 'x 0.1 0.2' 'y 0.3 0' | pickmin -k a --plus b | gives id,ties 'x 1'
}

@test "--where limits who may win, but not the baseline" {
    costs | pickmin --where 'dec_mem<=8M' | gives backend brotli-9 zlib-9 zlib-9
    costs | pickmin --where backend!=zlib-9 --where 'arm = x' | gives backend,change_pct 'xz-6 -25.00' 'brotli-9 1.00'
    for pair in '<150:100 90' '<=150:150 100 90' '=150:150' '>=180:200 180' '>180:200' '!=100:150 101 90' '>1K:'; do
        winners=$(costs | pickmin --where "packed${pair%:*}" | pick packed | xargs)
        same "$winners" "${pair#*:}"
    done
    fails 2 "'packed' is not COLUMN<VALUE" pickmin --where packed
    fails 2 "'x' is not a number" pickmin --where 'packed<x'
    fails 1 "line 2, column arm: 'x' is not a number" pickmin --where 'arm<1' < <(costs)
}

@test "--top and --all rank the rows, and NA comes last" {
    costs | pickmin --top 2 -g name | gives packed,ties,rank '90 0 1' '150 1 2' '100 0 1' '101 0 2'
    costs | pickmin --all --where name=a | gives packed,ties,rank '100 0 1' '101 0 2' 'NA NA NA'
    tsv 'id packed' 'a NA' | silent pickmin -N --all
}

@test "--top agrees with a stable sort, ties included" {
    { echo $'id\tpacked'; artifact 60K --seed 3 | od -An -v -tu1 -w20 | awk '{ print NR "\t" ($1 * 7 + $17) % 50 }'; } >table
    for top in 1 3 100; do
        pickmin --top $top table | pick id,packed,ties |
            cmp - <(sed 1d table | sort -s -n -k 2,2 | awk -v top=$top '
                { row[NR] = $1 " " $2; key[NR] = $2; count[$2]++ }
                END { for (i = 1; i <= top; i++) print row[i], count[key[i]] - 1 }')
    done
}

@test "--top holds only the rows that it keeps" {
    need_plain_build
    { echo packed; seq 2000000 -1 1; } | within 32 pickmin --top 2 | gives packed 1 2
}

@test "--median keeps the middle row" {
    tsv packed 5 NA 1 9 | pickmin --median | gives packed 5
    tsv packed 5 1 9 7 | pickmin --median | gives packed 5
}

@test "--pareto keeps the rows that no other beats" {
    tsv 'id packed ms' 'a 10 9' 'b 10 8' 'c 20 8' 'd 30 1' 'e 30 1' 'f 25 7' 'g 5 NA' 'h 40 2' >table
    pickmin --pareto ms table | gives id b f d e
    pickmin --largest --pareto ms table | gives id h d e
}

@test "--wins counts the groups that each backend won" {
    same "$(costs | pickmin --wins)" "$(tsv 'backend wins' 'xz-6 2' 'zlib-9 1' 'brotli-9 0')"
}

@test "its own columns replace those of its input" {
    costs | pickmin --all | pickmin --all -g name -L run=2 |
        has_header 'name run arm backend packed dec_mem dict_bytes baseline change_pct ties rank'
}

@test "several files are one table, and a missing one does not stop the rest" {
    costs | head -n 4 >first
    costs | sed 2,4d | tr '\t' , >second
    fails 1 'missing: No such file' pickmin first missing second
    cmp out <(costs | pickmin)
}

@test "a column that the options name must be there" {
    for option in -k -g --plus --pareto; do
        fails 1 "has no column 'nope'" pickmin $option nope < <(costs)
    done
    fails 1 "has no column 'nope'" pickmin -B nope=1 < <(costs)
    fails 1 "has no column 'backend'" pickmin --wins < <(tsv packed 1)
    fails 2 '--wins does not go with --top' pickmin --wins --top 2
}

@test "--wins holds only each group's best" {
    need_plain_build
    awk 'BEGIN { print "name\tbackend\tpacked\tnote"; for (i = 0; i < 600000; i++) printf "n%d\tb%d\t%d\t%0100d\n", i % 3, i % 7, i % 7 != 2, i }' |
        within 32 pickmin -g name --wins | sed -n 2p | has_header 'b2 3'
}

@test "--wins --by counts the wins of another column" {
    tsv 'name predictor entropy' 'a med 3' 'a left 4' 'b med 5' 'b left 2' 'c med 1' 'c left 2' >table
    pickmin --wins --by predictor -k entropy table | gives predictor,wins 'med 2' 'left 1'
    fails 2 '--by needs --wins' pickmin --by predictor table
}

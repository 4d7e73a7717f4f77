#!/usr/bin/env bats
# shellcheck disable=SC2016 # dollars and backticks that are text
load support/common

table() {
    tsv 'part bytes values ratio_pct change' '重み 1536 1234567 50.00 1048576' 'a 1023 NA 7.5 -1'
}

@test "columns are aligned by their width on a terminal, with the units that their names imply" {
    same "$(table | tabfmt)" 'part    bytes     values  ratio_pct    change
重み  1.5 KiB  1,234,567     50.00%  +1.0 MiB
a      1023 B         NA       7.5%      -1 B'
    same "$(table | tabfmt --exact -N -c bytes,part)" $'1536  重み\n1023  a'
    same "$(tsv 'a bytes' 'x 1048575' | tabfmt -N)" 'x  1.0 MiB'
}

@test "--tsv picks rows and columns by name, and changes no cell" {
    table | tabfmt --tsv | cmp - <(table)
    table | tabfmt --tsv -c bytes=size,part --where 'bytes<1K' | gives size,part '1023 a'
    printf 'a\tb\nx\\ty\\\\\t1\n' >odd
    tabfmt --tsv odd odd | cmp - <(cat odd && tail -n 1 odd)
    fails 1 "no column 'size'" tabfmt -c size < <(table)
}

@test "--pivot makes a matrix, and refuses two rows for one place" {
    tsv 'name backend packed' 'a x 2048' 'a y 1024' 'b y 5' >costs
    same "$(tabfmt --pivot name,backend,packed --mark-least costs)" 'name        x         y
a     2.0 KiB  *1.0 KiB
b          NA      *5 B'
    fails 1 "line 5: two rows are for 'a' and 'x'" tabfmt --pivot name,backend,packed < <(cat costs && tsv 'a x 1')
    fails 2 'three columns' tabfmt --pivot a,b costs
}

@test "every cell stays text, in each form" {
    printf '<b>\tn\n<script>&"|*a*_b_ `c` [d](e) x_y\\n\033[2J\t1\n' >odd
    same "$(tabfmt -N odd)" '<script>&"|*a*_b_ `c` [d](e) x_y\n?[2J  1'
    same "$(tabfmt --markdown odd | tail -n 1)" '| \<script\>\&"\|\*a\*\_b\_ \`c\` \[d\](e) x_y\n?\[2J | 1 |'
    tabfmt --html odd | python3 -c 'import sys, xml.etree.ElementTree as tree
cells = [cell.text for row in tree.parse(sys.stdin).getroot() for cell in row]
assert cells == ["<b>", "n", "<script>&\"|*a*_b_ `c` [d](e) x_y\\n?[2J", "1"], cells'
    same "$(table | tabfmt --markdown -c part,bytes | sed -n 2p)" '|------|--------:|'
}

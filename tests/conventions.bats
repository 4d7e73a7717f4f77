#!/usr/bin/env bats
# What all the tools share: operands, pipes, windows, shards, labels, messages and statuses.
load support/common

MEASURES=('winent' 'winent -s -x' 'winent -w 1000' 'winent -w 300001' 'fp16split --fields'
    'fp16split -t f32 -w 99999' 'fp16split -t f64 -w 400001 --fields' 'deflratio -l 1'
    'deflratio -l 1 -w 70000' 'deflratio -l 1 -w 300000' 'becost -b zstd-1 -w 500000'
    'winclass -w 300001' 'winclass --merge -w 9999' 'winclass -se --sample 1M' 'deflratio -e --sample 1M -l 1'
    'dupcost --chunk 64' 'dupcost -w 100000' 'quantcost -t f16 --row 7 -w 280000' 'becost -e --sample 1M -b zstd-1 -w 2200000')

# Runs a measure, less the figures that may vary.
measure() {
    local command=$1
    shift
    if [[ $command = becost* ]]; then $command "$@" | cut -f 1-7; else $command "$@"; fi
}

# covers BYTES: the rows reach to the end of an input of that size, or add up to it.
covers() {
    pick offset,bytes | awk -v size="$1" '{ sum += $2; end = $1 + $2 } END { exit sum != size && end != size }'
}

@test "a file, a redirection and a dribbling pipe give the same figures" {
    artifact 700001 >data
    for command in "${MEASURES[@]}"; do
        measure "$command" -n x data >expected
        covers 700001 <expected
        measure "$command" -n x <data | cmp - expected
        oracle dribble data | measure "$command" -n x | cmp - expected
    done
}

@test "output does not depend on the threads or on the CPU" {
    artifact 2500003 >data
    for command in "${MEASURES[@]}"; do
        measure "$command" -j 1 data >expected
        covers 2500003 <expected
        measure "$command" -j 7 data | cmp - expected
        measure "$command" -j 7 -n data < <(cat data) | cmp - expected
        BYTECOST_CPU=portable measure "$command" data | cmp - expected
    done
}

@test "a pipe that ends exactly with a block or a window gives no extra row" {
    for size in 262144 524288 600000 1000000; do
        artifact $size >data
        for command in "${MEASURES[@]}"; do
            measure "$command" data >expected
            covers $size <expected
            measure "$command" -n data < <(cat data) | cmp - expected
        done
    done
}

@test "nothing is left over from the previous file" {
    artifact 400001 >a
    bytecost-sample noise >b
    : >c
    for command in "${MEASURES[@]}"; do
        [[ $command != dupcost* ]] || continue
        for file in a b c a; do measure "$command" -N $file; done >expected
        same "$(cut -f 1 expected | uniq | grep -v c | xargs)" 'a b a'
        measure "$command" -N a b c a | cmp - expected
    done
}

@test "counters do not wrap past 4 GiB" {
    truncate -s 5G sparse
    printf abcd >>sparse
    winent --skip 5G sparse | gives window,offset,bytes,entropy '81920 5368709120 4 2.0000'
    tsv 'offset bytes' '5368709118 4' | fp16split -r - sparse | gives offset,zero_pct '5368709118 50.00'
    if is_slow; then return; fi
    winent -s sparse | gives bytes,windows,low_to,zero_pct '5368709124 81920 5368709120 100.00'
    fp16split < <(cat sparse) | gives bytes,zero_pct '5368709124 100.00'
    # Deflate's limit is 1032 to 1, and zlib's fastest level comes within a fifth of it.
    read -r bytes packed < <(deflratio -l 1 --skip 1023M sparse | pick unpacked,packed)
    ((bytes == 4097 * 2 ** 20 + 4 && packed > bytes / 1032 && packed < bytes / 200))
}

@test "memory does not grow with the length of a stream" {
    need_plain_build
    head -c 300M /dev/zero | within 48 winent -j 2 -s -w 256 | gives windows,p50 '1228800 0.0000'
    head -c 300M /dev/zero | within 48 fp16split -j 2 | gives bytes 314572800
    head -c 300M /dev/zero | within 48 deflratio -j 2 -l 1 | gives bytes 314572800
    head -c 300M /dev/zero | within 96 becost -j 1 -b zstd-1 | gives bytes,roundtrip '314572800 ok'
}

@test "a file that cannot be read gets a message, and the others are still done" {
    echo hello >good
    mkdir folder
    for tool in winent fp16split deflratio 'becost -b zlib-1'; do
        # shellcheck disable=SC2086
        fails 1 "${tool%% *}: missing: No such file*folder: is a directory" $tool missing good folder good
        gives name,bytes 'good 6' 'good 6' <out
    done
}

@test "a FIFO and a file under /proc are read to their ends" {
    mkfifo fifo
    printf abab >fifo &
    winent fifo | gives bytes,entropy '4 1.0000'
    [ -r /proc/version ] || skip 'there is no /proc'
    winent /proc/version | gives bytes "$(wc -c </proc/version)"
    becost -b zlib-1 /proc/version | gives bytes,roundtrip "$(wc -c </proc/version) ok"
}

@test "standard input is read from where it stands" {
    printf 'xxxxabab' >data
    { head -c 4 >/dev/null; winent; } <data | gives offset,bytes,entropy '0 4 1.0000'
}

@test "a file that shrinks while it is read is an error" {
    truncate -s 64M data
    # The rows fill the pipe, so winent is still far from the end when the first one is read.
    shrink() { winent -w 64 data | { read -r; truncate -s 1M data; cat >/dev/null; }; }
    fails 1 'data: the file shrank' shrink
}

@test "a Git LFS pointer is called that" {
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 12345\n' 7 >model.bin
    for tool in winent fp16split deflratio becost medpred tilestream tilepack bytecost; do
        fails 1 "$tool: model.bin: is a Git LFS pointer*git lfs pull" $tool model.bin
        fails 1 "$tool: -: is a Git LFS pointer" $tool < <(cat model.bin)
    done
}

@test "a closed standard output is a failure, and so is a full disk for help or a report" {
    bytecost-sample noise >image
    full() { "$@" >/dev/full; }
    closed() { "$@" >&-; }
    for command in 'winent image' 'winent -w 16 image' 'medpred image' 'partls -V' 'winent --help' 'bytecost-sample solid'; do
        # shellcheck disable=SC2086
        fails 1 "${command%% *}: standard output: No space left" full $command
        # shellcheck disable=SC2086
        fails 1 'standard output: Bad file' closed $command
    done
    fails 1 '' full bytecost image
}

@test "a closed pipe ends a tool silently, even where SIGPIPE was ignored" {
    (
        trap '' PIPE
        { winent -w 16 /dev/zero || kill -l $? >&3; } | head -n 1 >/dev/null
        { medpred --delta 1 /dev/zero || kill -l $? >&3; } | head -c 1 >/dev/null
    ) 2>err 3>signals
    same "$(xargs <signals)" 'PIPE PIPE'
    same "$(<err)" ''
}

@test "shards concatenate, and an unaligned first window is short" {
    artifact 1000000 >data
    for command in winent 'fp16split -w 64K' 'deflratio -w 64K'; do
        { $command --length 256K data; $command -N --skip 256K --length 0x40000 data
          $command -N --skip 512KiB --length 1T < <(cat data) -n data; } | cmp - <($command data)
    done
    winent --skip 100000 --length 40000 data | gives window,offset,bytes '1 100000 31072' '2 131072 8928'
    deflratio --skip 2M data | gives offset,bytes,ratio_pct '2097152 0 NA'
    deflratio --skip 2M < <(cat data) | gives offset,bytes,ratio_pct '2097152 0 NA'
}

@test "sizes take units in either case, hex, fractions and leading zeros" {
    truncate -s 2G data
    for pair in 1k=1024 1KiB=1024 2Mb=2097152 1.5K=1536 0x1B=27 0x10K=16384 010=10 1g=1073741824 7B=7; do
        winent --skip "${pair%=*}" --length 1 data | gives offset "${pair#*=}"
    done
    for bad in '' -1 1X 1KK 0.3 1iB K 8388608T 99999999999999999999; do
        fails 2 "--skip: '$bad' is" winent --skip "$bad" data
    done
}

@test "labels follow the name, -n replaces it, and -N drops the header" {
    printf a >data
    deflratio -L arm=x --label=note=a=b data | has_header 'name arm note offset bytes unpacked packed ratio_pct'
    same "$(winent -Nn first -L arm=x -Lnote=a=b -L empty= data)" "$(tsv 'first x a=b NA 0 0 1 0.0000 0.00')"
    fails 2 "has a column 'Entropy' already" winent -L Entropy=1 data
    fails 2 'given twice' winent -L a=1 -L a=2 data
    fails 2 'not KEY=VALUE' winent -L a data
}

@test "any file name stays within its cell, and finds its file again" {
    for name in $'a\tb\nc\rd\\e' -dash 'two  spaces ' '"quoted"' $'latin\xe9' 'naïve' '#hash'; do
        printf abab >"./$name"
        winent -- "$name" >table
        iconv -f UTF-8 -t UTF-8 table >/dev/null
        same "$(awk -F '\t' '{ print NF }' table)" $'6\n6'
        deflratio -r table | gives bytes 4
    done
    same "$(winent -N $'a\tb\nc\rd\\e' | cut -f 1)" 'a\tb\nc\rd\\e'
}

@test "control bytes are made visible on a terminal only" {
    printf a >$'\033[2J'
    [[ $(on_terminal 'winent ./*J') = *'\x1b[2J'* ]]
    [[ $(winent ./*J) = *$'\033[2J'* ]]
    fails 1 '\\x1b' winent $'\033missing'
}

@test "tools that write bytes refuse a terminal" {
    bytecost-sample solid >image
    for pair in 'medpred:-s' 'tilestream:becost' 'tilepack:-s' 'fp16split --emit hi:--emit'; do
        run -2 on_terminal "${pair%:*} image"
        [[ $output = *terminal*"${pair#*:}"* ]]
    done
}

@test "progress shows on a terminal after a second, and nowhere else" {
    slow='{ head -c 1M /dev/zero; sleep 1.6; } | winent -s'
    [[ $(on_terminal "$slow") = *$'winent: 1.0 MiB\033[K\r\033[K'* ]]
    quick=$(on_terminal 'echo a | winent')
    [[ $quick != *MiB* ]]
    silent bash -c "$slow 2>&1 >/dev/null"
}

@test "numbers ignore the locale" {
    need localedef
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 2>/dev/null || skip 'the locale sources are not installed'
    # Under LOCPATH, glibc leaks in a library that libcurl loads.
    german() { LSAN_OPTIONS=detect_leaks=0 LOCPATH=$PWD LC_ALL=de_DE.UTF-8 "$@"; }
    same "$(german env printf %.1f 1)" 1,0
    printf aab >data
    german winent data | german pickmin -k entropy --where 'entropy>0.5' | gives entropy 0.9183
    [[ $(german bytecost data) = *p50=0.92* ]]
}

@test "wrong usage is status 2, with the cause" {
    for tool in winent fp16split deflratio medpred tilestream becost pickmin bytecost partls winclass paircost entplot sizefit tilepack; do
        fails 2 "$tool: unknown option --bogus" $tool --bogus
        fails 2 "$tool: unknown option -Z" $tool -Z
        fails 2 'needs a value' $tool --jobs
        fails 2 "--jobs: '0' is not" $tool -j 0
    done
    fails 2 'takes no value' winent --full=yes
    fails 2 "--window: '0' is less than 1" winent -w 0
    fails 2 'unknown option --summ' winent --summ
}

@test "winent links nothing but the C library" {
    need ldd
    need_plain_build
    winent -V | grep bytecost
    ldd "$BUILD/bin/winent" >libraries
    same "$(grep -cvE 'vdso|ld-linux|lib(c|m|pthread)\.so' libraries)" 0
}

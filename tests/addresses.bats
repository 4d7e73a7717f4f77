#!/usr/bin/env bats
# shellcheck disable=SC2094 # these pipelines only read the file that they name twice
# Local addresses, in every tool. remote.bats has the URLs.
load support/common

@test "every tool gives for a part what it gives for the same bytes in a file" {
    artifact 700K >data
    bytecost-sample poster --width 24 --height 18 >image
    tsv 'name backend packed bytes' 'a zlib-9 5 1' 'a xz-6 4 2' 'a zstd-3 9 3' >table
    tilepack image >packed
    tar -cf inner.tar data image table packed
    gzip -k inner.tar
    containers archive 8 inner.tar.gz >outer.zip
    for command in 'winent -N data' 'winent -N --skip 70000 --length 99 data' 'fp16split --emit planes data' 'deflratio -N -w 300K data' \
        'winclass -Ns data' 'medpred image' 'tilestream image' 'tilepack image' 'tilepack -d packed' 'pickmin table' \
        'entplot -x backend -y packed table' 'sizefit -x bytes -y packed table'; do
        for container in inner.tar outer.zip::inner.tar.gz::inner.tar; do
            ${command% *} "$container::${command##* }" | LC_ALL=C sed "s/^$container:://" | cmp - <($command)
        done
    done
    becost -b zlib-1 inner.tar.gz::inner.tar::data | gives packed "$(becost -b zlib-1 data | pick packed)"
    paircost data inner.tar.gz::inner.tar::data | gives verdict shared
}

@test "a file that has the separator in its name wins, and a part may have it too" {
    containers named_onnx 'onnx::Conv_1' >model
    winent 'model::onnx::Conv_1' | gives bytes 4
    containers archive 8 'a::b=model' >archive
    winent 'archive::a::b::onnx::Conv_1' | gives bytes 4
    echo >'archive::a::b'
    winent 'archive::a::b' | gives bytes 1
    cp model 'odd::name'
    winent 'odd::name::onnx::Conv_1' | gives bytes 4
}

@test "an address may start with standard input or a pipe" {
    containers sample_zip >model.zip
    winent -s -- -::unet.bin <model.zip | gives bytes 600000
    containers sample_zip | winent -s -- -::unet.bin $'-::notes\t.txt' | gives bytes 600000 1000
    winent -s <(gzip <model.zip)::-::unet.bin | gives bytes 600000
}

@test "with an operand, the rows of partls -R mean the same parts of that" {
    containers sample_zip >model.zip
    partls -R <model.zip | deflratio -r - model.zip >table
    partls -R model.zip | deflratio -r - | cmp - table
    grep 'part\|unet' table | gives name,bytes 'model.zip::unet.bin 600000'
}

@test "a compressed part is unpacked once, however its ranges alternate" {
    for name in a b; do artifact 300K >$name; done
    containers archive 8 a b >both.zip
    { tsv 'name offset bytes'; for i in {1..40}; do tsv "both.zip::a $i 9" "both.zip::b $i 9"; done; } >table
    BYTECOST_MAX_UNPACKED=600K winent -r table | pick entropy >entropies
    sed 's/^both.zip:://' table | winent -r - | pick entropy | cmp - entropies
    same "$(grep -c . entropies)" 80
}

@test "memory does not grow with a part, and a full TMPDIR is an error" {
    need_plain_build
    head -c 300M /dev/zero | gzip -1 >zeros.gz
    within 256 winent -j 1 -s zeros.gz::zeros | gives bytes 314572800
    TMPDIR=missing fails 1 'set TMPDIR' winent zeros.gz::zeros
}

@test "parts of more files than there are descriptors can be compared" {
    for i in {1..30}; do seq "$i" 999 >file && tar -cf "$i.tar" file; done
    printf '%s.tar::file\t0\t2000\n' {1..30} | cat <(tsv 'name offset bytes') - >table
    (ulimit -n 40 && paircost -b zlib-1 --pairs 435 -r table) >pairs
    paircost -b zlib-1 --pairs 435 -r table | cmp - pairs
    same "$(grep -c zlib-1 pairs)" 435
}

@test "a bad address names what is missing and where, and the other operands are still done" {
    containers sample_zip >model.zip
    containers method_zip crc >bad.zip
    fails 1 "model.zip has no part 'other'" winent -s model.zip::other model.zip::empty
    gives name model.zip::empty <out
    fails 1 'model.zip::unet.bin is not a container' winent model.zip::unet.bin::a
    fails 1 'gone::a: No such file' winent gone::a
    fails 1 'its CRC' winent bad.zip::café
    cp model.zip deep
    for _ in {1..8}; do gzip -c deep >packed && mv packed deep; done
    winent -s "deep$(printf '::deep%.0s' {1..8})" | gives bytes "$(wc -c <model.zip | tr -d ' ')"
    fails 1 'limit of 8' winent "deep$(printf '::deep%.0s' {1..8})::empty"
}

@test "partls is found beside the tool, and is missed only for an address" {
    need_native_build
    containers sample_zip >model.zip
    cp "$BUILD/bin/winent" .
    env PATH=/nowhere "$BUILD/bin/winent" -s model.zip::empty | gives bytes 0
    env PATH=/nowhere ./winent -s model.zip >/dev/null
    fails 1 'partls, which opens those, cannot be started' env PATH=/nowhere ./winent model.zip::empty
    fails 2 'for the other tools' partls --serve
}

@test "a link in a tar gives the member that it leads to, or an error" {
    long=$(printf %0120d 0)
    mkdir -p run/one "run/$long"
    echo data >"run/$long/a"
    ln "run/$long/a" run/one/hard
    ln -s "$long" run/latest
    ln -s ../latest/./a run/one/soft
    ln -s one/soft run/chain
    ln -s "../$long/a" run/one/long
    ln -s loop run/loop
    ln -s gone run/dangling
    ln -s ../../run/one/hard run/above
    ln -s /run/one/hard run/absolute
    mkfifo run/fifo
    for format in gnu pax; do
        tar --format $format -cf run.tar ./run/"$long" ./run/{one,latest,chain,loop,dangling,above,absolute,fifo}
        gzip -fk run.tar
        for name in one/hard one/soft one/long chain; do
            same "$(partls -x ./run/$name run.tar) $(partls -x run.tar::./run/$name run.tar.gz)" 'data data'
            deflratio "run.tar::./run/$name" | gives bytes 5
        done
        for pair in 'loop:in a circle' 'dangling:not a file in the tar' 'above:out of the tar' 'absolute:out of the tar' \
            'latest:leads to a folder' 'one/:is a folder' 'fifo:a FIFO'; do
            fails 1 "${pair#*:}" partls -x "./run/${pair%:*}" run.tar
            fails 1 "${pair#*:}" deflratio "run.tar::./run/${pair%:*}"
        done
    done
    partls -R --long run.tar | tabfmt --tsv --where 'entry!=NA' | pick part,entry,link | grep '^./run/\(fifo\|one/[ hs]\)' | LC_ALL=C sort |
        cmp - <(printf '%s\n' './run/fifo special NA' './run/one/ folder NA' "./run/one/hard hardlink ./run/$long/a" './run/one/soft symlink ../latest/./a')
}

@test "a hard link keeps its bytes when a later member takes the name of its target, and a zip's folder is an error" {
    echo old >a
    ln a b
    tar -cf both.tar a b
    rm a
    echo new >a
    tar -rf both.tar a
    same "$(partls -x b both.tar)" old
    mkdir folder
    python3 -Sm zipfile -c folder.zip folder
    fails 1 'folder/ is a folder' partls -x folder/ folder.zip
}

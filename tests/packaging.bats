#!/usr/bin/env bats
# What a distribution does with the sources, and what other programs do with our tables.
load support/common

# These build the tools anew, so once is enough.
need_first_build() {
    [[ $BUILD = "$ROOT/build" && -z ${BYTECOST_CPU-} ]] || skip 'this does not use the build under test'
}

# The tests share one tree, so that each source is compiled once. The compiler logs its calls.
shared_make() {
    CC=$BATS_FILE_TMPDIR/compiler CPPFLAGS="-DFROM_CPPFLAGS ${HIDDEN-}" \
        make -s -j 2 -C "$BATS_FILE_TMPDIR/sources" CFLAGS=-O0 LDFLAGS=-Wl,-O1 "$@"
}

# The tarball, built where there are only the four compression libraries, and installed in `few`.
install_few() (
    cd "$BATS_FILE_TMPDIR" || return
    [ ! -e few ] || return 0
    make -s -C "$ROOT" dist DIST="$PWD/sources.tar.gz"
    mkdir -p sources hidden/curl
    tar -xzf sources.tar.gz -C sources --strip-components 1
    printf '#!/bin/sh\necho "$*" >>%q/log\nexec cc "$@"\n' "$PWD" >compiler
    chmod +x compiler
    for name in zlib libzstd libbrotlienc libbrotlidec libbrotlicommon liblzma; do
        cp "$(pkg-config --variable pcfiledir $name)/$name.pc" hidden
    done
    echo '#error absent' | tee hidden/{png,jansson,xxhash}.h >hidden/curl/curl.h
    PKG_CONFIG_LIBDIR=$PWD/hidden HIDDEN=-I$PWD/hidden shared_make install PREFIX="$PWD/few" >said
)

# Everything comes from the prefix alone.
check_prefix() {
    PATH=$PWD/prefix/bin:/usr/bin:/bin
    bytecost-sample artifact --size 1M >model.bin
    [[ $(bytecost model.bin) = *'typical high'* ]]
    python3 -BS "$ROOT/tests/support/containers.py" sample_zip | partls | gives method deflate store store
    oracle png 40 30 0 30 | tilepack -p maximum | tilepack -s | gives width 40
    make -f prefix/share/bytecost/examples/regress.mk OLD=model.bin NEW=model.bin
    for tool in prefix/bin/*; do
        tool=${tool##*/}
        for file in "man/man1/$tool.1" "bash-completion/completions/$tool" "zsh/site-functions/_$tool" "fish/vendor_completions.d/$tool.fish"; do
            [ -s "prefix/share/$file" ]
        done
    done
    same "$(ls prefix/bin)" "$(ls "$BUILD/bin")"
    same "$(ls prefix/share/bytecost/examples)" "$(ls "$ROOT/man/examples")"
    grep -q '^ISC' prefix/share/doc/bytecost/LICENSE
    if command -v man >/dev/null; then same "$(MANPATH=$PWD/prefix/share/man man -w 7 bytecost)" "$PWD/prefix/share/man/man7/bytecost.7"; fi
}

@test "with only the four compression libraries the filters build, and make says what it left out" {
    need_first_build
    install_few
    [[ $(<"$BATS_FILE_TMPDIR/said") = *'Left out: reading PNG'*libpng*'Left out: partls'*libcurl*'Left out: dupcost'*xxHash*'Left out: bytecost'*Jansson*'Left out: weightpack'* ]]
    same "$(find "$BATS_FILE_TMPDIR/few" -name '*partls*' -o -name '*dupcost*' -o -name '*weightpack*' -o -name '*partcat*' -o -name '*partfind*')" ''
    PATH=$BATS_FILE_TMPDIR/few/bin:/usr/bin:/bin
    bytecost-sample plaid | medpred | tilestream | becost -b fast | pickmin | gives roundtrip ok
    bytecost-sample artifact --size 1M >model.bin
    winent model.bin | fp16split -r - | deflratio -r - >/dev/null
    fails 1 'is PNG, and this build has no libpng' tilepack < <(oracle png 3 2 0 2)
}

@test "the tarball installs, with libraries that have turned up since, honouring CC, CFLAGS, CPPFLAGS and LDFLAGS" {
    need_first_build
    install_few
    shared=$BATS_FILE_TMPDIR
    make -s -C "$shared/sources" dist DIST="$PWD/again.tar.gz"
    cmp again.tar.gz "$shared/sources.tar.gz"
    echo 'with all libraries' >>"$shared/log"
    shared_make install PREFIX="$PWD/prefix"
    same "$(grep -e ' -c ' "$shared/log" | grep -cve '-DFROM_CPPFLAGS.* -O0 ')" 0
    programs=$(grep -l ELF prefix/bin/* | wc -l)
    same "$(sed '1,/^with all/d' "$shared/log" | grep -ve ' -c ' | grep -ce '-O0 -Wl,-O1 ')" "$programs"
    mv "$shared/sources/build" "$shared/built"
    rm -r "$shared/sources"
    check_prefix
}

@test "a clone of a git URL installs" {
    need_first_build
    need git
    [ -e "$ROOT/.git" ] || skip 'this is not a git checkout'
    git -c safe.directory='*' clone -q --depth 1 "file://$ROOT" sources
    # Where the clone has the very sources of the tarball, their objects serve it too.
    make -s -C sources dist
    if [ -d "$BATS_FILE_TMPDIR/built" ] && cmp -s sources/*.tar.gz "$BATS_FILE_TMPDIR/sources.tar.gz"; then
        mkdir sources/build
        cp -r "$BATS_FILE_TMPDIR/built/obj" sources/build
    fi
    make -s -j 2 -C sources install PREFIX="$PWD/prefix" CFLAGS=-O0
    same "$(git -C sources status --porcelain)" ''
    rm -rf sources
    check_prefix
}

# The tables of every tool, about a file with an awkward name.
make_tables() {
    name=$'"it\'s" a,b;\t#c\\ é'
    artifact 300K >"$name"
    bytecost-sample plaid --width 30 --height 20 >"$name.ppm"
    containers sample_zip >"$name.zip"
    mkdir tables
    winent -x "$name" >tables/winent
    winent -s "$name" >tables/summary
    fp16split -w 64K "$name" >tables/fp16split
    deflratio -w 64K "$name" >tables/deflratio
    winclass "$name" >tables/winclass
    paircost -r tables/winent >tables/paircost
    becost -b fast "$name" >tables/becost
    pickmin --all tables/becost >tables/pickmin
    partls --gaps "$name.zip" >tables/partls
    sizefit -g name -x offset -y packed tables/deflratio >tables/sizefit
    medpred -s "$name.ppm" >tables/medpred
    tilestream -s "$name.ppm" >tables/tilestream
    tilepack "$name.ppm" | tilepack -s -n "$name" >tables/tilepack
    total=$(wc -c <"$name")
}

@test "our tables load unchanged in Miller" {
    need mlr
    make_tables
    for table in tables/*; do mlr --tsv cat "$table" | cmp - "$table"; done
    same "$(mlr --itsv --onidx stats1 -a sum -f bytes tables/winent)" "$total"
}

@test "our tables load unchanged in datamash" {
    need datamash
    make_tables
    for table in tables/*; do datamash transpose <"$table" | datamash transpose >back && cmp back "$table" || return; done
    same "$(datamash --header-in sum bytes <tables/winent)" "$total"
}

@test "our tables load unchanged in sqlite3" {
    need sqlite3
    make_tables
    # Its ascii mode is the one that takes quotes as ordinary characters.
    query() { sqlite3 :memory: '.mode ascii' '.separator "\t" "\n"' ".import $1 rows" '.headers on' "$2"; }
    for table in tables/*; do query "$table" 'select * from rows' | cmp - "$table"; done
    query tables/winent 'select sum(bytes) as total from rows' | gives total "$total"
    cp "$name" plain
    winent plain >table
    sqlite3 -tabs -header :memory: '.import table rows' 'select * from rows' | cmp - table
}

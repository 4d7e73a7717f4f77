#!/usr/bin/env bats
# The Makefile's goals for users.
load support/common

project_make() {
    need_native_build
    make -s -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" "$@"
}

# fake NAME SCRIPT: a command in ./fakes.
fake() {
    mkdir -p fakes
    printf '#!/bin/sh\n%s\n' "$2" >"fakes/$1"
    chmod +x "fakes/$1"
}

@test "install gives working tools, pages, examples and completions, and uninstall takes them away" {
    set -- PREFIX=/opt/bc DESTDIR="$PWD/staging area"
    project_make install "$@"
    prefix="$PWD/staging area/opt/bc"
    for file in man/man1/winent.1 man/man5/bytecost-formats.5 man/man7/bytecost.7 \
        bash-completion/completions/becost zsh/site-functions/_medpred fish/vendor_completions.d/pickmin.fish; do
        [ -s "$prefix/share/$file" ]
    done
    cp -r "$prefix" moved
    PATH=/usr/bin:/bin moved/bin/bytecost "$ROOT/Makefile" | grep deflate:
    PATH=/usr/bin:/bin make -f moved/share/bytecost/examples/artifact.mk | grep 'typical high'
    project_make uninstall "$@"
    same "$(find "staging area" -type f)" ''
}

@test "the demo calls its samples synthetic, and takes the user's own" {
    bytecost-sample blocks --width 30 --height 20 >"it's \$my image"
    project_make demo IMAGE="$PWD/it's \$my image" >report
    grep -q 'This one is synthetic' report
    grep -q 'typical low' report
    grep -q "^it's \$my image  *med" report
    grep -q 'All 40 round trips' report
    fails 2 'missing: No such file' project_make demo FILE=missing
}

# bats test_tags=no-tools
@test "deps installs only what is missing, through sudo unless it is root" {
    fake dpkg-query 'case $* in *libzstd-dev) exit 1 ;; *) echo installed ;; esac'
    fake apt-get "echo \"\$*\" >>'$PWD/log'"
    fake sudo "echo sudo >>'$PWD/log'; exec \"\$@\""
    fake id 'echo 1000'
    fake nginx :
    fake sshd :
    fake useradd :
    fake mkdir :
    PATH=$PWD/fakes:$PATH project_make deps
    [[ $(xargs <log) = 'sudo '*'update sudo '*'install '*'recommends libzstd-dev' ]]
    rm log
    fake id 'echo 0'
    PATH=$PWD/fakes:$PATH project_make deps
    [[ $(xargs <log) = *libzstd-dev && $(<log) != *sudo* ]]
}

# bats test_tags=no-tools
@test "deps names the packages where there is no apt-get" {
    fails 0 'no apt-get*libbrotli-dev' env PATH=/missing /bin/sh "$ROOT/.ci/deps.sh"
}

# bats test_tags=no-tools
@test "libraries that deps installs are found by the same run of make, even under -j" {
    fake dpkg-query 'exit 1'
    fake id 'echo 0'
    fake apt-get "sleep 0.3; case \$* in *install*) touch '$PWD/installed' ;; esac"
    fake pkg-config "[ -e '$PWD/installed' ] && exec $(command -v pkg-config) \"\$@\""
    set -- BUILD="$PWD/build" CFLAGS=-O0 -j 3 "$PWD/build/bin/deflratio"
    PATH=$PWD/fakes:$PATH fails 2 'make deps' project_make "$@"
    PATH=$PWD/fakes:$PATH project_make deps "$@"
    build/bin/deflratio </dev/null | gives packed 2
}

# bats test_tags=no-tools
@test "the check of the layers refuses each kind of wrong include, and printing in the library" {
    breaks() {
        rm -rf tree
        mkdir -p tree/lib/base tree/cmd "tree/${1%/*}"
        echo "$2" >"tree/$1"
        fails 1 "$1*$3" sh "$ROOT/.ci/layers.sh" tree
    }
    breaks lib/codec/a.c '#include "image/image.h"' 'may not include'
    breaks lib/wpk/rans/a.c '#include "parts/parts.h"' 'may not include'
    breaks lib/codec/a.c '#include "cli/options.h"' 'may not include'
    breaks lib/codec/a.c '#include "codec/flags.h"' 'only a tool'
    breaks lib/io/a.c '#include "../cli/row.h"' 'may not include'
    breaks lib/mix/a.c '    fputs("x", stdout);' 'print or exit'
    breaks lib/a.c '' 'directly in lib'
    breaks lib/plot/a.c '' 'not a layer'
    breaks cmd/one/a.c '#include "../two/b.h"' 'its own files'
    sh "$ROOT/.ci/layers.sh" "$ROOT"
}

#!/usr/bin/env bats
# What -o writes, in each tool that has it.
load support/common

# write TOOL OUTPUT [OPTION ...]: from the file `input.TOOL`.
write() {
    case $1 in
    partcat) partls -R input.partcat | partcat -o "${@:2}" ;;
    *) "$1" "input.$1" -o "${@:2}" ;;
    esac
}

make_inputs() {
    containers sample_model >input.partcat
    echo text >input.weightpack
    printf 'P5 2 2 255\nabcd' >input.tilepack
}

mode() {
    same "$(stat -c %a "$1")" "$2"
}

@test "an output gets the permissions of its one input, whatever the umask" {
    make_inputs
    umask 027
    for tool in weightpack tilepack partcat; do
        for bits in 600 640 644 755 444; do
            chmod $bits input.$tool
            write $tool $tool.$bits
            mode $tool.$bits $bits
        done
    done
}

@test "standard input sets the limit if it is a file, and none if it is a pipe" {
    echo text >private
    chmod 600 private
    umask 002
    weightpack -o from-file <private
    mode from-file 600
    echo text | weightpack -o from-pipe
    mode from-pipe 664
    tar -cf private.tar private
    chmod 640 private.tar
    weightpack -o from-address private.tar::private
    mode from-address 640
}

@test "a replaced file becomes no more open than it was, nor than the input" {
    echo text >input
    for case in '644 600 600' '600 644 600' '644 640 640'; do
        read -r old bits expected <<<"$case"
        touch output && chmod "$old" output && chmod "$bits" input
        weightpack -f -o output input
        mode output "$expected"
    done
}

@test "the output of a folder, or with a base, is as private as the most private part" {
    umask 022
    mkdir -p run/inner
    echo text | tee run/file run/inner/file base >run/secret
    chmod 755 run/file
    weightpack -o open run
    mode open 644
    for case in 'run/secret 600 600' 'run/secret 640 640' 'run/inner 700 600' 'run/inner 744 600' 'run 750 640' 'base 600 600'; do
        read -r path bits expected <<<"$case"
        chmod "$bits" "$path"
        weightpack -o output --base base run
        mode output "$expected"
        rm output && chmod go+rX "$path"
    done
    chmod 600 run/secret
    weightpack -o without --exclude secret run
    mode without 644
}

@test "the group is kept, or else its permissions go" {
    [ "$(id -u)" = 0 ] || skip 'only root can give files to other groups'
    need setpriv
    need_native_build
    mkdir run
    echo text | tee run/a >run/b
    chmod 640 run/a run/b && chgrp 1234 run/a run/b
    weightpack -o file run/a
    weightpack -o folder run
    same "$(stat -c %a:%g file folder | xargs)" '640:1234 640:1234'
    chgrp 1235 run/b
    weightpack -o mixed run
    mode mixed 600
    setpriv --bounding-set -chown --inh-caps -chown weightpack -o lost run/a
    mode lost 600
}

@test "--rm and back keeps the mode and the time, and otherwise the time is now" {
    echo text >tool
    chmod 4751 tool
    touch -d '2017-07-14 02:40:00.25 UTC' tool
    cp -p tool old
    weightpack -o kept tool
    [ kept -nt old ]
    weightpack -o tool.wpk --rm tool
    weightpack -d -o tool --rm tool.wpk
    mode tool 751
    same "$(stat -c %y tool)" "$(stat -c %y old)"
}

@test "-o with the name of a descriptor writes to it, and loses nothing that is there" {
    make_inputs
    ln -s /dev/fd/3 link
    for tool in weightpack tilepack partcat; do
        write $tool $tool.file
        for name in /dev/stdout /dev/fd/3 link; do
            { echo before && write $tool $name -f 3>&1 && echo after; } >log
            { echo before && cat $tool.file && echo after; } | cmp - log
        done
    done
    fails 1 'Bad file descriptor' weightpack -o /dev/fd/77 input.weightpack
    fails 1 '--rm needs an output that can be read back' weightpack --rm -o /dev/stdout input.weightpack
    [ -f input.weightpack ]
}

@test "where a file cannot be nameless, it is private meanwhile, and no signal leaves it behind" {
    need_plain_build
    cc -shared -fPIC -o no_tmpfile.so "$ROOT/tests/support/no_tmpfile.c"
    python3 -BS "$ROOT/tests/support/interrupt.py" "$PWD/no_tmpfile.so"
    echo text >input
    LD_PRELOAD=$PWD/no_tmpfile.so weightpack -o output input
    weightpack -d output | cmp - input
    silent find . -name '.bytecost*'
}

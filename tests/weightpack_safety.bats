#!/usr/bin/env bats
# weightpack with the only copy: inputs that change, -o and --rm, damage and --salvage.
load support/common
load support/wpk

# change_midway COMMAND OPTION...: packs, and runs the command between the two passes. The first byte
# comes after the first pass, and the full pipe then holds the second back.
change_midway() {
    weightpack -j 1 "${@:2}" | { dd bs=1 count=1 status=none && eval "$1" && cat; }
}

@test "an input or a base that changes while it is packed is status 1" {
    mkdir run
    noise 12000000 >run/live
    echo old >old
    for change in 'printf x | dd of=run/live bs=1 seek=11M conv=notrunc status=none' 'echo more >>run/live' \
        'cp -p run/live new && mv new run/live'; do
        fails 1 'changed while it was being read' change_midway "$change" run/live
        fails 1 'changed while it was being read' change_midway "${change/printf x/printf y}" run
    done
    fails 1 'run changed while' change_midway 'touch run/new' run
    fails 1 'old changed while' change_midway 'echo new >old' --base old run/live
}

@test "a file is not packed onto itself, or onto its base" {
    onto() { weightpack "${@:2}" >>"$1"; }
    mkdir run
    echo text | tee old run/file >new
    fails 1 'new: is the output too' onto new new
    fails 1 'old: is the output too' onto old --base old new
    fails 1 'run: file: is the output too' onto run/file run
    fails 1 'new: is the output too' weightpack -f -o new new
    fails 1 'old: is the output too' weightpack -f -o old --base old new
    fails 1 'would lie in this folder' weightpack -o run/run.wpk run
    same "$(cat old new run/*)" $'text\ntext\ntext'
}

@test "a write through a mapping, which leaves the times as they are, is noticed too" {
    noise 12000000 >live
    python3 -S - <<'END'
import mmap, subprocess
with open("live", "r+b") as file, mmap.mmap(file.fileno(), 0) as live:
    for options, place in (["live"], 11_000_000), (["--base", "live", "other"], 5):
        open("other", "wb").write(live[:6_000_000] + live[:6_000_000:-1])
        live[place] ^= 1
        tool = subprocess.Popen(["weightpack", "-j1", *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        tool.stdout.read(1)
        live[place] ^= 1
        message = tool.communicate()[1]
        assert tool.returncode == 1 and b"changed while" in message, message
END
}

@test "-o refuses a file that exists, and -f replaces it only with a whole one" {
    weights transformer 1 >model
    echo precious >packed
    fails 1 'packed exists; -f replaces it' weightpack -o packed model
    fails 1 'absent: No such file' weightpack -f -o packed absent
    same "$(<packed)" precious
    silent weightpack -f -o packed model
    weightpack -c -k model | cmp - packed
    silent weightpack --decompress -o back packed
    cmp back model
    head -c 9999 packed >short
    fails 1 truncated weightpack -d -f -o back short
    cmp back model
}

@test "the output may not replace a base that is found by its name" {
    weights tuned >old
    weights tuned 0.01 >new
    weightpack -o old.wpk --rm old
    weightpack -o new.wpk --base old.wpk new
    fails 1 'its base old.wpk: is the output too' weightpack -d -f -o old.wpk new.wpk
    fails 1 'its base old.wpk: is the output too' weightpack -f -o old.wpk --base new.wpk new
    weightpack -d new.wpk | cmp - new
}

@test "--rm removes a regular file each way, and nothing that is still needed" {
    mkdir folder
    weights tuned | tee copy folder/model >model
    ln -s model link
    fails 1 'link: is not a regular file' weightpack --rm -o packed link
    fails 1 'folder: is not a regular file' weightpack --rm -o packed folder
    fails 1 '/dev/null is not a regular file' weightpack --rm -o /dev/null model
    fails 1 'is needed to unpack' weightpack --rm -o packed --base link model
    fails 1 'is needed to unpack' weightpack --rm -o packed --base folder folder/model
    [[ -f model && -f folder/model && ! -e packed ]]
    weightpack --rm -o packed model
    [ ! -e model ]
    weightpack -d --rm -o model packed
    [ ! -e packed ]
    cmp model copy
}

@test "--rm keeps its input if the output does not read back as it was written" {
    need_plain_build
    getconf GNU_LIBC_VERSION >/dev/null || skip 'this needs glibc'
    # This fsync stands for a disk that loses the end of a file.
    printf '#include <unistd.h>\nint fsync(int fd) { return !ftruncate(fd, 5000) & 0; }\n' | cc -shared -fPIC -o lossy.so -x c -
    weights tuned >model
    weightpack -o packed model
    LD_PRELOAD=$PWD/lossy.so fails 1 'model: is kept' weightpack --rm -o lost model
    LD_PRELOAD=$PWD/lossy.so fails 1 'packed: is kept' weightpack -d --rm -o lost packed
    [ ! -e lost ]
    weightpack -d packed | cmp - model
}

@test "a full disk during -o and --rm keeps the input, and leaves nothing" {
    mkdir work
    noise 300000 | tee copy >work/model
    weightpack -o work/packed work/model
    cramped() (ulimit -f 100 && "$@")
    fails 1 'cannot write work/new: File too large' cramped weightpack --rm -o work/new work/model
    fails 1 'cannot write work/new: File too large' cramped weightpack -d --rm -o work/new work/packed
    fails 1 'cannot write work/packed' cramped weightpack -f -o work/packed work/model
    same "$(ls -A work)" $'model\npacked'
    weightpack -d work/packed | cmp - copy
    cmp work/model copy
}

@test "a kill at any time during -o and --rm leaves a whole input or a whole output, and no other file" {
    need_native_build
    mkdir work
    artifact 12M >copy
    python3 -S - <<'END'
import os, shutil, signal, subprocess, time
original, command = open("copy", "rb").read(), ["weightpack", "--rm", "-o", "work/packed", "work/model"]
shutil.copy("copy", "work/model")
start = time.monotonic()
subprocess.run(command, check=True)
assert os.listdir("work") == ["packed"]
whole, killed = time.monotonic() - start, 0
for step in range(10):
    shutil.copy("copy", "work/model")
    if os.path.exists("work/packed"):
        os.remove("work/packed")
    tool = subprocess.Popen(command)
    time.sleep(whole * step / 9)
    tool.send_signal(signal.SIGKILL if step % 2 and os.uname().sysname == "Linux" else signal.SIGTERM)
    killed += tool.wait() < 0
    left = set(os.listdir("work"))
    assert left and left <= {"model", "packed"}, left
    assert "model" not in left or open("work/model", "rb").read() == original
    assert "packed" not in left or subprocess.check_output(["weightpack", "-d", "work/packed"]) == original
assert killed
END
}

@test "every changed byte and every cut is an error, and a salvage writes only right bytes or zeros" {
    if is_slow; then step=37; else step=3; fi
    mkdir run
    weights sparse BF16 | head -c 1200 >run/model
    weightpack -o packed run
    weightpack -d packed >original
    read -r position record body < <(records packed)
    python3 -S - $step "$position" $((position + record + body)) <<'END'
import subprocess, sys
packed, original = open("packed", "rb").read(), open("original", "rb").read()
def run(data, *flags):
    return subprocess.run(["weightpack", "-j1", *flags], input=data, capture_output=True)
step, start, end = map(int, sys.argv[1:])
for at in *range(0, start + 30, step), *range(end - 9, len(packed), step), len(packed) - 1:
    for data in packed[:at], packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1:]:
        plain, salvaged = run(data, "-d"), run(data, "-d", "--salvage")
        assert plain.returncode == salvaged.returncode == 1 and original.startswith(plain.stdout), at
        assert all(byte in (0, right) for byte, right in zip(salvaged.stdout, original)), at
        assert len(salvaged.stdout) == len(original) or len(data) < 60, at
        assert (salvaged.stdout == original) == (at >= end or (at < start and len(data) == len(packed))), at
END
}

@test "-t and -s check each file, and say what is wrong" {
    artifact 300K >file
    weightpack file | tee good wrong >long
    silent weightpack -t good "$STORED/floats.wpk" "$STORED/update-2.wpk"
    flip wrong 100000
    head -c -1 good >short
    cat good >>long
    head -c 9000 "$STORED/floats.wpk" >old
    for mode in -t -s; do
        fails 1 'wrong: is damaged: *wrong checksum*short: *truncated*long: has more bytes*old: *truncated*file: is not a .wpk' \
            weightpack $mode wrong short good long old file
    done
    fails 1 'version 4, and this release reads versions 1 to 3' weightpack -d <(printf '\211WPK\4')
}

@test "a damaged file of version 1 gives its verified beginning, and a salvage fills in zeros" {
    # Its one segment lies in the only chunk, whose checksum also covers the header.
    cp "$STORED/floats.wpk" old
    flip old 30000
    fails 1 'old: is damaged: the checksum' weightpack -d old
    fails 1 'old: is damaged: the checksum' weightpack -d --salvage old
    [ ! -s out ]
    weightpack -d "$STORED/chunks.wpk" >original
    head -c 66000 "$STORED/chunks.wpk" >short
    fails 1 'truncated' weightpack -d short
    kept=$(wc -c <out) size=$(wc -c <original)
    ((kept > 0 && kept < size))
    fails 1 "lost the $((size - kept)) bytes at byte $kept" weightpack -d --salvage short
    { head -c "$kept" original && head -c $((size - kept)) /dev/zero; } | cmp - out
}

# Three tensors of 600K, each a segment; a cast of the second; and a tensor after that.
make_damaged_run() {
    weights trio run
    weightpack -o packed run
    weightpack -d packed >original
    read -r position record body < <(records packed | awk '$3 > 400000' | sed -n 2p)
}

# only_lost FILE::TENSOR...: `out` is the original, with zeros for just these.
only_lost() {
    cp original expected
    partls -R original | pick within,part,offset,bytes | while read -r within part offset bytes; do
        [[ " $* " != *" $within::$part "* ]] ||
            head -c "$bytes" /dev/zero | dd of=expected bs=64K seek="$offset" oflag=seek_bytes conv=notrunc status=none
    done
    cmp out expected
}

@test "--salvage loses only the damaged segment and what refers to it, and names both" {
    make_damaged_run
    lost='lost 600000 of the 600000 bytes of run/a::second*lost 300000 of the 300000 bytes of run/b::cast*900000 of the'
    for at in $((position + 1)) $((position + record + body / 2)); do
        cp packed wrong
        flip wrong "$at"
        fails 1 "$lost" weightpack -d --salvage wrong
        only_lost run/a::second run/b::cast
    done
    fails 1 "$lost" weightpack -t --salvage wrong
    [ ! -s out ]
    fails 1 "$lost" weightpack -d --salvage -o kept wrong
    mv kept out
    only_lost run/a::second run/b::cast
    silent weightpack -t --salvage packed
}

@test "--salvage works without the index or the header, from a pipe, and past bytes that are missing" {
    make_damaged_run
    { head -c $((position + 999)) packed && tail -c +$((position + 5000)) packed | head -c -30; } >gap
    fails 1 'run/a::second' weightpack -d --salvage < <(cat gap)
    only_lost run/a::second run/b::cast
    { head -c 40 /dev/zero && tail -c +41 packed; } >headless
    fails 1 'none of the original' weightpack -d --salvage headless
    cmp out original
    fails 1 'damaged at both ends' weightpack -d --salvage <(head -c -9 headless)
    cmp out original
    fails 1 'run/a::second*run/a::third*run/b::last' weightpack -d --salvage <(head -c "$position" packed)
    same "$(wc -c <out)" "$(wc -c <original)"
    fails 1 'nothing that can be salvaged' weightpack -d --salvage original
}

@test "--salvage does not mistake a packed file within for its own, and keeps a base's damage local" {
    make_damaged_run
    cp packed wrong
    flip wrong $((position + record + 9))
    weightpack -o update --base packed run
    fails 1 'its base wrong: is damaged' weightpack -d --base wrong update
    fails 1 'run/a::second' weightpack -d --salvage --base wrong update
    same "$(tar -xOf out run/b | tail -c 9999 | cksum)" "$(tail -c 9999 run/b | cksum)"
    weightpack -o outer "$STORED/update-2.wpk"
    flip outer 40
    fails 1 '1010 of the original' weightpack -d --salvage outer
    head -c 1010 /dev/zero | cmp - out
}

@test "--salvage refuses an absurd size at once" {
    for bits in 35 62; do
        fails 1 'far more than it can hold' timeout 5 weightpack -d --salvage <(craft huge $bits)
    done
    fails 1 "$((2 ** 33 - 4096)) of the original" timeout 5 weightpack -t --salvage <(craft huge 33)
}

@test "references that loop, point ahead or come too late are refused, and a base's name leads nowhere else" {
    craft chain 8 | weightpack -d | cmp - <(head -c $((9 * 4096)) /dev/zero)
    for kind in loop ahead overlap; do
        fails 1 'a command at byte * is invalid' weightpack -d <(craft $kind)
    done
    fails 1 "after that one's last use" weightpack -d <(craft dropped)
    mkdir inner
    printf '\0' | tee base >inner/base
    craft named base >inner/good.wpk
    craft named ../base >inner/bad.wpk
    fails 0 'needs its unpacked base inner/base' weightpack -t inner/good.wpk
    fails 1 'its header is invalid' weightpack -t inner/bad.wpk
}

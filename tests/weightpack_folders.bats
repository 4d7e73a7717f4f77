#!/usr/bin/env bats
# A folder comes back as it was, and --exclude and --only leave it whole by itself.
load support/common
load support/wpk

# members: the name of each member of a tar, and for a link its kind and target.
members() {
    python3 -c 'import sys, tarfile
for member in tarfile.open(fileobj=sys.stdin.buffer, mode="r|"):
    kind = "->" if member.issym() else "=" if member.islnk() else ""
    print(member.name + "/" * member.isdir() + kind + member.linkname)
sys.stdin.buffer.read()'
}

# holds MEMBER...: the tar on standard input has exactly these.
holds() {
    local found
    found=$(members)
    same "$found" "$(printf '%s\n' "$@")"
}

as_tar() {
    weightpack "$@" | weightpack -d
}

make_run() {
    mkdir -p run/step-9 run/step-10 run/tokenizer
    noise 3000 1 >run/step-9/model
    noise 3000 2 >run/step-10/model
    echo words >run/tokenizer/vocabulary
    ln run/step-9/model run/step-10/previous
    ln -s step-10 run/latest
    ln -s latest/model run/last
    ln -s ../tokenizer run/step-10/tokenizer
}

@test "hard and symbolic links between a folder's own files stay links" {
    make_run
    ln -s nowhere run/broken
    ln -s loop run/loop
    as_tar run | holds run/ 'run/broken->nowhere' 'run/last->latest/model' 'run/latest->step-10' 'run/loop->loop' \
        run/step-9/ run/step-9/model run/step-10/ run/step-10/model run/step-10/previous=run/step-9/model \
        'run/step-10/tokenizer->../tokenizer' run/tokenizer/ run/tokenizer/vocabulary
    mkdir back
    as_tar run | tar -x -C back
    diff -r --no-dereference run back/run
    [ back/run/step-9/model -ef back/run/step-10/previous ]
}

@test "a link that leads inside by way of the outside becomes relative" {
    mkdir -p run/deep
    echo text >run/file
    ln -s run alias
    ln -s "$PWD/run/file" outer
    ln -s "$PWD/run/file" run/deep/absolute
    ln -s "$PWD/run/deep/absolute" run/chained
    ln -s "$PWD/run/later" run/dangling
    ln -s "$PWD/run" run/deep/top
    ln -s "$PWD/alias/deep/" run/folder
    ln -s ../run/file run/roundabout
    ln -s ../outer run/through
    for operand in run alias/ "$PWD/run/deep/.."; do
        as_tar "$operand" | members | sed 's,^[a-z]*/,,' | grep -e '->' >links
        same "$(xargs <links)" \
            'chained->deep/absolute dangling->later deep/absolute->../file deep/top->.. folder->deep roundabout->file through->file'
    done
}

@test "a link to a file outside is refused before anything is written, unless --links says what to do" {
    mkdir run run-2
    echo secret >run-2/token
    ln -s ../run-2 run/folder
    as_tar run | holds run/ 'run/folder->../run-2'
    for target in ../run-2/token "$PWD/run-2/token" folder/token; do
        ln -sf "$target" run/token
        fails 1 'run: token: is a link to /*/run-2/token, outside the folder' weightpack run
        [ ! -s out ]
        fails 1 'outside the folder' weightpack -e run
        as_tar --links keep run | holds run/ 'run/folder->../run-2' "run/token->$target"
    done
    ln -s ../run-2/token run/twice
    ln -s token run/via
    as_tar --links follow run | holds run/ 'run/folder->../run-2' run/token run/twice=run/token 'run/via->token'
    same "$(as_tar --links follow run | tar -xO run/token)" secret
}

@test "a hub cache keeps its links, and a snapshot gets its own blobs and no other file" {
    local repository=hub/models--a--b
    mkdir -p $repository/{blobs,snapshots/1f/onnx} hub/models--a--c/blobs
    echo weights >$repository/blobs/e3
    echo other >hub/models--a--c/blobs/77
    ln -s ../../blobs/e3 $repository/snapshots/1f/model
    ln -s ../../../blobs/e3 $repository/snapshots/1f/onnx/model
    as_tar $repository | members | grep -c -e '->' | grep -x 2
    as_tar $repository/snapshots/1f | holds 1f/ 1f/model 1f/onnx/ 1f/onnx/model=1f/model
    as_tar $repository/snapshots/1f/onnx | holds onnx/ onnx/model
    ln -s ../../../models--a--c/blobs/77 $repository/snapshots/1f/stranger
    fails 1 'stranger: is a link to' weightpack $repository/snapshots/1f
}

@test "set-id bits are cleared, and the other bits kept" {
    mkdir -p run/shared
    echo text >run/tool
    chmod 6751 run/tool
    chmod 3775 run/shared
    chmod 700 run
    as_tar run | tar -tv | cut -c 1-10 >modes
    same "$(xargs <modes)" 'drwx------ drwxrwxr-t -rwxr-x--x'
}

@test "--exclude matches a name or a path, and does not look at what it leaves out" {
    mkdir -p run/{.git,step-1/logs,logs}
    touch run/.git/index run/step-1/{model.pt,logs/a} run/logs/b run/step-2.pt
    mkfifo run/logs/pipe
    ln -s /etc/passwd run/.git/outside
    as_tar --exclude .git --exclude logs/ run | holds run/ run/step-1/ run/step-1/model.pt run/step-2.pt
    as_tar --exclude '.*' --exclude 'logs/*' --exclude 'step-*.pt' --exclude '*/logs' run |
        holds run/ run/logs/ run/step-1/ run/step-1/model.pt
    fails 1 'logs/pipe: is a special file' weightpack --exclude .git run
}

@test "under --exclude a link to a file that is left out becomes that file" {
    make_run
    as_tar --exclude step-9 --exclude tokenizer run |
        holds run/ 'run/last->latest/model' 'run/latest->step-10' run/step-10/ run/step-10/model run/step-10/previous
    as_tar --exclude latest --exclude 'step-9' --exclude tokenizer run |
        holds run/ 'run/last->step-10/model' run/step-10/ run/step-10/model run/step-10/previous
    as_tar --exclude 'step-*' --links keep run | holds run/ run/last run/tokenizer/ run/tokenizer/vocabulary
    as_tar --exclude 'step-*' run | tar -xO run/last | cmp - run/step-10/model
}

@test "--only gives those files and folders, with what their links lead to" {
    make_run
    weightpack -o run.wpk run
    weightpack -d --only run/step-9 run.wpk | holds run/ run/step-9/ run/step-9/model
    weightpack -d --only ./run/step-10/ --only run/step-10/model <run.wpk |
        holds run/ run/step-10/ run/step-10/model run/step-10/previous run/step-10/tokenizer/ run/step-10/tokenizer/vocabulary
    weightpack -d --only run/tokenizer --only run/step-10 --only run/step-9/model run.wpk |
        holds run/ run/step-9/ run/step-9/model run/step-10/ run/step-10/model run/step-10/previous=run/step-9/model \
            'run/step-10/tokenizer->../tokenizer' run/tokenizer/ run/tokenizer/vocabulary
    weightpack -d --only run --only run/latest/model run.wpk | cmp - <(weightpack -d run.wpk)
    for path in run/last run/latest run/latest/previous run/step-10; do
        rm -rf back && mkdir back
        weightpack -d --only $path run.wpk | tar -x -C back
        diff -r $path back/$path
    done
}

@test "--only refuses what is not there, and writes nothing" {
    make_run
    ln -s /nowhere run/broken
    weightpack -o run.wpk run
    fails 1 'has no run/step-1;' weightpack -d --only run/step-9 --only run/step-1 run.wpk
    [ ! -s out ]
    fails 1 'each path starts with run' weightpack -d --only step-9 run.wpk
    fails 1 'has no ../run' weightpack -d --only ../run run.wpk
    fails 1 'run/broken is a link to something that it does not hold' weightpack -d --only run/broken run.wpk
    weightpack -o file.wpk run/step-9/model
    fails 1 'holds a file and not a folder' weightpack -d --only model file.wpk
    fails 2 '--rm' weightpack -d --only run/step-9 -o part.tar --rm run.wpk
}

@test "--only does not decode the other files" {
    mkdir run
    noise 9000000 >run/a
    noise 3000 2 >run/b
    weightpack -o run.wpk run
    flip run.wpk 6000000
    fails 1 'is damaged' weightpack -t run.wpk
    weightpack -d --only run/b run.wpk | tar -xO run/b | cmp - run/b
    fails 1 'is damaged' weightpack -d --only run/a run.wpk
}

@test "random folders with links come back alike under --exclude and --only" {
    python3 -BS "$ROOT/tests/support/linked_folders.py" 25
}

#!/usr/bin/env bats
# man/examples/regress.mk
# shellcheck disable=SC2016 # dollars that must reach their command unexpanded
load support/common

gate() {
    make -j 2 -f "$ROOT/man/examples/regress.mk" "$@"
}

# archive FILE NAME:SIZE...: a tar of zeros, in which each member has a header of 512 bytes.
archive() {
    python3 -c 'import io, sys, tarfile
with tarfile.open(sys.argv[1], "w", format=tarfile.USTAR_FORMAT) as archive:
    for name, size in (member.rsplit(":", 1) for member in sys.argv[2:]):
        member = tarfile.TarInfo(name)
        member.size = int(size)
        archive.addfile(member, io.BytesIO(bytes(member.size)))' "$@"
}

versions() {
    archive old.tar same:1024000 grows:10240 shrinks:20480 goes:10240
    archive new.tar comes:30720 grows:20480 same:1024000 shrinks:10240
    set -- "$(wc -c <old.tar)" "$(wc -c <new.tar)"
    same "$1 $2" '1075200 1095680'
}

@test "it lists what changed, the largest growth first, and fails past the limit" {
    versions
    fails 2 'the whole grew by 1.90% (20480 bytes), over the limit of 1%' gate OLD=old.tar NEW=new.tar
    [[ $(<out) = *'+1.90%'*'(all)'*comes*'+100.00%'*grows*goes*shrinks* ]]
    gives part,old,new,change,change_pct '(all) 1075200 1095680 20480 1.90' 'comes 0 30720 30720 NA' \
        'grows 10240 20480 10240 100.00' 'goes 10240 0 -10240 -100.00' 'shrinks 20480 10240 -10240 -50.00' <regress.out/changes.tsv
    [[ $(gate OLD=new.tar NEW=old.tar TOP=1) = *'(all)'*goes*'Within the limits'* ]]
}

@test "a limit is a percentage or a size, for the whole or for any part" {
    versions
    for limits in LIMIT=1.91% LIMIT=20K 'LIMIT=5% PART_LIMIT=100%' 'LIMIT= PART_LIMIT=30K' 'LIMIT= BUDGET=1095680'; do
        # shellcheck disable=SC2086
        gate OLD=old.tar NEW=new.tar $limits
    done
    for limits in LIMIT=1.9% LIMIT=20479 LIMIT=0 'LIMIT=5% PART_LIMIT=99%' 'LIMIT=5% PART_LIMIT=29K' 'LIMIT=5% BUDGET=1M'; do
        # shellcheck disable=SC2086
        fails 2 '' gate OLD=old.tar NEW=new.tar $limits
        same "$(grep -c 'over the' err)" 1
    done
    gate OLD=old.tar NEW=old.tar LIMIT=0 PART_LIMIT=0%
    fails 2 "'lots' is neither" gate OLD=old.tar NEW=new.tar LIMIT=lots
    fails 2 'LIMIT is empty' gate OLD=old.tar NEW=new.tar LIMIT=
}

@test "BY=deflated sees what stored sizes cannot, in a file that is no container too" {
    need_classic_zlib
    head -c 100000 /dev/zero >old.bin
    artifact 100000 >new.bin
    gate OLD=old.bin NEW=new.bin
    fails 2 '' gate OLD=old.bin NEW=new.bin BY=deflated
    sizes="$(oracle deflate old.bin 6) $(oracle deflate new.bin 6)"
    gives part,old,new "(all) $sizes" "(whole) $sizes" <regress.out/changes.tsv
    containers sample_zip >a.zip
    gate OLD=a.zip NEW=a.zip BY=deflated
    stored=$(partls a.zip | grep unet | cut -f 4)
    same "$(grep unet regress.out/new.tsv | cut -f 2)" "$stored"
}

@test "all of a model's data file counts, as does a folder, and a pipe" {
    mkdir old new
    containers external_onnx data.bin | tee old/model.onnx >new/model.onnx
    head -c 12 /dev/zero >old/data.bin
    head -c 500 /dev/zero >new/data.bin
    size=$(wc -c <old/model.onnx)
    for versions in 'OLD=old/model.onnx NEW=new/model.onnx' 'OLD=old NEW=new'; do
        # shellcheck disable=SC2086
        fails 2 'over the limit' gate $versions
        head -n 2 regress.out/changes.tsv | gives old,new "$((size + 12)) $((size + 500))"
    done
    artifact 9000 >data
    for by in stored deflated; do
        gate OLD=data NEW=<(cat data) BY=$by
        fails 2 'over the limit' gate OLD=data NEW=<(artifact 18000) BY=$by
    done
}

@test "any name stays text, and a missing or damaged version is an error" {
    archive "it's \$(touch pwned)" $'a\tb\033[2J %s:10'
    archive -new $'a\tb\033[2J %s:99999'
    fails 2 '' gate OLD="it's \$(touch pwned)" NEW=-new
    [[ $(<out) = *'a\tb?[2J %s'* && ! -e pwned ]]
    fails 2 'missing: No such file' gate OLD=missing NEW=-new
    head -c 5000 ./-new >cut.tar
    fails 2 'truncated' gate OLD=-new NEW=cut.tar
    fails 2 'OLD and NEW must' gate
}

@test "a part that grew in one file is not offset by its namesake in another" {
    mkdir old new
    archive old/a.tar data:10240
    archive old/b.tar data:307200
    archive new/a.tar data:307200
    archive new/b.tar data:10240
    for by in stored deflated; do
        fails 2 'a.tar::data grew' gate OLD=old NEW=new PART_LIMIT=200 BY=$by
    done
}

@test "BUDGET alone needs no OLD, and with one LIMIT keeps its default" {
    versions
    fails 2 'over the limit of 1%' gate OLD=old.tar NEW=new.tar BUDGET=2M
    fails 2 'over the budget of 1090000' gate NEW=new.tar BUDGET=1.09MB
    fails 0 '' gate NEW=new.tar BUDGET=2MB
    [[ $(<out) = *same*comes*'Within the limits'* && ! -e regress.out/changes.tsv ]]
    fails 2 'over the budget of 1095679' gate NEW=new.tar BUDGET=1095679
    fails 2 'need OLD' gate NEW=new.tar BUDGET=2M LIMIT=1%
    fails 2 'OLD and NEW must' gate OLD= NEW=new.tar BUDGET=2M
    fails 2 'OLD and NEW must' gate NEW=new.tar
}

#!/usr/bin/env bats
# Every tool under a failed allocation, a full or missing TMPDIR, a closed pipe and a signal.
load support/common

# One command for each way through each tool.
COMMANDS=('winent data' 'winent -s -w 1K data' 'fp16split -r ranges data' 'fp16split --emit planes data'
    'deflratio -w 4K data' 'deflratio -e --sample 1M data' 'winclass --merge -w 4K data' 'winclass -s -w 4K data'
    'paircost -r ranges data' 'paircost -b zlib-9 data image' 'pickmin -k bytes --all ranges' 'pickmin --wins costs'
    'pickmin --pareto bytes costs' 'sizefit -x offset -y bytes ranges' 'sizefit --steps -g name -x offset -y bytes ranges'
    'entplot -y bytes ranges' 'entplot --svg -x backend -y packed costs' 'entplot --hist -y bytes ranges'
    'partls --gaps model.zip model.onnx model.gguf model.tflite' 'partls model.safetensors model.elf model.tar model.npz'
    'sumby --fold -g part --top 1 --max bytes parts' 'sizediff parts parts2' 'tabfmt parts' 'tabfmt --pivot name,backend,packed --html costs'
    'dupcost --chunk 64 --base image data' 'quantcost -t f16 --row 5 data' 'entplot --treemap -g dtype,part parts'
    'entplot --heat -x name -y backend -z packed costs' 'weightpack data' 'weightpack -e --base old new' 'weightpack -s repeats.wpk'
    'weightpack -d repeats.wpk' 'weightpack -d --base old tuned.wpk'
    'partls -R folder' 'winent model.zip::unet.bin folder/all.tgz::all.tar::model.npz::w.npy'
    'partls -x unet.bin model.zip' 'medpred --planar image laced.png' 'medpred -s image' 'medpred --delta 3 data'
    'tilestream -t 8 -m literal,med,geom image' 'tilestream -s --planar --select tile -m med,ref image' 'tilestream -d stream'
    'becost -b zlib-1,zstd-1,brotli-5,xz-0 data' 'becost -b rice,order1,mix stream' 'tilepack image'
    'tilepack -p maximum image' 'tilepack -d packed' 'tilepack -d --png picture.tpk' 'tilepack -b mix --map image' 'tilepack -s packed' 'bytecost-sample artifact --size 9K'
    'partcat plan' 'partcat --untie views' 'partcat -e views' 'partcat --format gguf parts' 'sizediff --by-file parts parts2'
    'dupcost --transposed -r views' 'quantcost --weights --norm -r parts'
    'partfind --source source.safetensors context.bin' 'partfind -s --source source.safetensors context.bin'
    'weightpack --exclude old.pt folder' 'weightpack -d --only folder/sub folder.wpk')

make_inputs() {
    artifact 20000 >data
    bytecost-sample poster --width 24 --height 18 >image
    oracle png 9 9 1 10 >laced.png
    tilestream --planar -t 8 -m med,geom image >stream
    cat "$ROOT"/tests/stored/{mix-ranked,brotli-planar,zstd,zlib}.tpk >packed
    cp "$ROOT/tests/stored/zlib.tpk" picture.tpk
    cp "$ROOT"/tests/stored/{repeats,tuned}.wpk .
    weightpack -d "$ROOT/tests/stored/base.wpk" >old
    weightpack -d --base old tuned.wpk >new
    tsv 'name offset bytes' 'data 0 4000' 'data 4000 5000' 'data 9000 7000' >ranges
    tsv 'name backend packed bytes' 'a zlib-9 5 1' 'a xz-6 4 2' 'b xz-6 7 3' >costs
    for kind in onnx gguf tflite elf tar npz; do containers $kind >model.$kind; done
    containers sample_zip >model.zip
    containers sample_model >model.safetensors
    partls -R model.gguf >parts
    partls -R model.onnx >parts2
    partls -R model.safetensors | quantcost -f bf16 -r - >plan
    checkpoint overlaps zip 2 >views.pt
    partls -R views.pt | tabfmt --tsv --where 'dtype!=NA' | dupcost -r - >views
    mkdir -p folder/sub
    tar -czf folder/all.tgz model.{npz,tflite,gguf}
    checkpoint views zip 2 >folder/sub/new.pt
    checkpoint training old 2 >folder/old.pt
    containers pte >folder/model.pte
    containers external_onnx data >folder/model.onnx
    cp data folder
    ln -s ../data folder/sub/link
    weightpack -o folder.wpk folder
    bytecost-sample model >source.safetensors
    bytecost-sample compiled >context.bin
}

@test "a failed allocation gives the right output or status 1 with a message, never anything else" {
    need_plain_build
    need_native_build
    getconf GNU_LIBC_VERSION >/dev/null || skip 'this needs glibc'
    cc -shared -fPIC -o faulty.so "$ROOT/tests/support/faulty_malloc.c"
    make_inputs
    python3 -S "$ROOT/tests/support/starve.py" "$PWD/faulty.so" "${STARVE_STEPS:-12}" "${COMMANDS[@]}"
}

@test "a closed pipe ends every tool silently" {
    make_inputs
    python3 -S - "${COMMANDS[@]}" 'bytecost data' <<'END'
import os, signal, subprocess, sys
os.mkdir("spool")
for command in sys.argv[1:]:
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command.split(), stdout=writer, stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": "spool"})
    os.close(writer)
    assert result.returncode == -signal.SIGPIPE and not result.stderr and not os.listdir("spool"), (command, result)
END
}

@test "a full disk is status 1 and one message from every tool" {
    make_inputs
    full() { "$@" >/dev/full; }
    for command in "${COMMANDS[@]}"; do
        # shellcheck disable=SC2086 # a list of words
        fails 1 "${command%% *}: standard output: No space left" full $command
        same "$command $(wc -l <err)" "$command 1"
    done
}

# Each of these needs a temporary file.
spooling() {
    zeros() { printf %b "${2-}" && head -c "$1" /dev/zero; }
    case $1 in
    becost) zeros 20M | becost -b zstd-1 ;;
    paircost) zeros 20M | paircost -b zstd-1 - /etc/passwd ;;
    partls) zeros 9M | partls ;;
    entplot) { echo offset,entropy && seq -f %.0f,1 300000; } | entplot ;;
    medpred) zeros 18M 'P6 2048 3072 255\n' | medpred --planar ;;
    tilestream) zeros 18M 'P6 2048 3072 255\n' | tilestream --planar ;;
    tilepack) zeros 36M 'P6 4096 3072 255\n' | tilepack -b zstd-1 ;;
    weightpack) zeros 9M | weightpack ;;
    bytecost) zeros 9M | bytecost ;;
    esac
    return "${PIPESTATUS[-1]}"
}

@test "a missing or full TMPDIR is status 1 with its name, and leaves nothing" {
    mkdir spool
    # A limit on the size of files fills TMPDIR alone, since the output goes down a pipe.
    cramped() { (ulimit -f 64 && spooling "$1") | cat >/dev/null; }
    set +o pipefail
    for tool in becost paircost partls entplot medpred tilestream tilepack weightpack bytecost; do
        TMPDIR=$PWD/missing fails 1 "$tool: *$PWD/missing" spooling $tool
        (
            set -o pipefail
            TMPDIR=$PWD/spool fails 1 "$tool: *$PWD/spool" cramped $tool
        )
        same "$tool $(ls -A spool)" "$tool "
    done
}

@test "an interrupt ends every tool by that signal, and leaves nothing" {
    python3 -S - <<'END'
import os, signal, subprocess
os.mkdir("spool")
image, table, rows = b"P6 2048 900000 255\n", b"offset,entropy,packed\n", b"1,2,3\n"
feeds = {tool: (b"", b"\0") for tool in "winent fp16split deflratio winclass becost partls weightpack bytecost".split()}
feeds.update({"paircost - /etc/passwd": (b"", b"\0"), "medpred --planar": (image, b"\0"), "tilestream --planar": (image, b"\0")})
feeds.update({"tilepack": (image, b"\0"), "pickmin": (table, rows), "sizefit": (table, rows), "entplot": (table, rows)})
feeds["partcat -o out"] = b"name,part,offset,bytes,dtype,shape\n", b"a,(b),0,0,,\n"
for command, (head, body) in feeds.items():
    for number in signal.SIGINT, signal.SIGTERM:
        tool = subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True,
                                env={**os.environ, "TMPDIR": "spool"}, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        # This is more than a pipe holds, so the tool is at work when the write returns.
        tool.stdin.write(head + body * (34 << 20 if command == "tilepack" else 18 << 20 if len(body) == 1 else 250000))
        tool.stdin.flush()
        os.killpg(tool.pid, number)
        assert tool.wait(30) == -number and not os.listdir("spool"), (command, tool.returncode, os.listdir("spool"))
END
}

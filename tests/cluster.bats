#!/usr/bin/env bats
# man/examples/cluster.mk, on this machine and on two sshd instances that listen on loopback only.
# shellcheck disable=SC2016 # dollars that must reach their command unexpanded
load support/common

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    need parallel
    if is_slow; then skip 'this tests no C'; fi
    export HOME=$PWD LC_ALL=C
    declare -gA SERVERS=()
}

teardown() {
    for host in "${!SERVERS[@]}"; do stop_host "$host"; done
}

spread() {
    timeout 100 make -f "$ROOT/man/examples/cluster.mk" "$@"
}

# The hosts run the tools through `remote`, which notes who was asked. Its `hook` may do more.
spread_remotely() {
    spread HOSTS=node1,node2 SSH="ssh -F $PWD/ssh_config" BIN="$PWD/remote" "$@"
}

start_host() {
    local port sshd
    sshd=$(PATH=$PATH:/usr/sbin:$ROOT/build/servers/usr/sbin command -v sshd) || skip 'sshd is not installed'
    need ssh
    [ -e key ] || ssh-keygen -q -t ed25519 -N '' -f key
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    printf '%s\n' "Host $1" 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/key" 'IdentitiesOnly yes' \
        "UserKnownHostsFile $PWD/known_hosts" 'KexAlgorithms curve25519-sha256' >>ssh_config
    echo "[127.0.0.1]:$port $(<key.pub)" >>known_hosts
    mkdir -p "home-$1"
    "$sshd" -D -e -f /dev/null -h "$PWD/key" -o "ListenAddress 127.0.0.1:$port" -o "PidFile $PWD/$1.pid" \
        -o "AuthorizedKeysFile $PWD/key.pub" -o 'StrictModes no' -o 'PasswordAuthentication no' \
        -o 'KbdInteractiveAuthentication no' -o "SetEnv NODE=$1 HOME=$PWD/home-$1" \
        -o "ForceCommand cd && exec sh -c \"\$SSH_ORIGINAL_COMMAND\"" 2>"$1.log" 3>&- &
    SERVERS[$1]=$!
    for _ in {1..200}; do
        if [ -s "$1.pid" ]; then return; fi
        sleep 0.05
    done
    cat "$1.log" && return 1
}

stop_host() {
    kill "${SERVERS[$1]}" 2>/dev/null || :
    wait "${SERVERS[$1]}" || :
    unset "SERVERS[$1]"
}

start_hosts() {
    start_host node1
    start_host node2
    mkdir remote
    : >hook
    for tool in winent deflratio; do
        printf '#!/bin/sh\nhere=%q\necho $NODE >>$here/asked\n. $here/hook\nexec %q "$@"\n' "$PWD" "$BUILD/bin/$tool" >remote/$tool
        chmod +x remote/$tool
    done
}

awkward_files() {
    mkdir "my \$HOME's"
    for name in 'a b' "it's" '$(touch pwned)' '-x;{}{#}*' $'two\nlines\\'; do
        artifact $((9000 * ${#name})) >"my \$HOME's/$name"
    done
    : >"my \$HOME's/empty"
}

@test "the files of a folder give the table of one run, whatever their names" {
    awkward_files
    spread FILES="my \$HOME's/" MEASURE="winclass -s -w 4K -L 'note=a b'"
    winclass -s -w 4K -L 'note=a b' "my \$HOME's"/* | cmp - cluster.out/table.tsv
    same "$(total bytes <cluster.out/table.tsv)" "$(cat "my \$HOME's"/* | wc -c)"
    has_result cluster.out/table.tsv
    [ ! -e pwned ]
}

@test "shards give the table of one run, and a measure that cannot be sharded is refused" {
    artifact 1000001 >data
    for measure in winent 'winent --full' 'fp16split -w 32K --fields' 'winclass'; do
        spread FILES=data SHARD=512K MEASURE="$measure"
        $measure data | cmp - cluster.out/table.tsv
    done
    for measure in 'winent -s' deflratio 'winent -w 1000' 'winent --full -w 1000' 'winclass --merge'; do
        fails 2 'one row per window' spread FILES=data SHARD=512K MEASURE="$measure"
        [ ! -e cluster.out/table.tsv ]
    done
}

@test "what goes wrong is said, by make or by the tool" {
    mkdir folder
    echo text >folder/notes
    fails 2 'there is no missing' spread FILES=missing
    fails 2 'not a pipeline' spread FILES=folder MEASURE='tilestream | becost'
    fails 2 'notes: is not a PNG*some jobs have failed' spread FILES=folder MEASURE='medpred -s' TRIES=1
}

@test "a changed file is measured again" {
    artifact 100K >data
    spread FILES=data
    artifact 100K --seed 1 >data
    spread FILES=data
    winent data | cmp - cluster.out/table.tsv
}

@test "a host that stops midway, in the middle of a job's rows, changes nothing in the table" {
    start_hosts
    artifact 768K >data
    # At its second job node2 prints half a row, and loses both its server and that connection.
    cat >hook <<'END'
if [ $NODE = node2 ] && [ "$(grep -c node2 $here/asked)" -ge 2 ]; then
    printf 'name\nhalf a ro'
    kill "$(cat $here/node2.pid)"
    session=$PPID
    while [ "$(ps -o comm= -p $session | cut -c-4)" != sshd ]; do session=$(ps -o ppid= -p $session | tr -d ' '); done
    kill -KILL $session
    exit 1
fi
END
    spread_remotely FILES=data SHARD=64K MEASURE='deflratio -w 16K' JOBS=1
    deflratio -w 16K data | cmp - cluster.out/table.tsv
    same "$(sort asked | uniq -c | xargs)" '11 node1 2 node2'
    fails 255 'refused' ssh -F ssh_config node2 true
}

@test "a run that could not finish goes on where it stopped" {
    start_hosts
    artifact 384K >data
    echo 'case " $* " in *" --skip 131072 "* | *" --skip 262144 "*) exit 1 ;; esac' >hook
    fails 2 'some jobs have failed*run make again' spread_remotely FILES=data SHARD=64K TRIES=2
    [ ! -e cluster.out/table.tsv ]
    same "$(wc -l <asked)" $((4 + 2 * 2))
    : >hook
    : >asked
    stop_host node1
    spread_remotely FILES=data SHARD=64K TRIES=2
    winent data | cmp - cluster.out/table.tsv
    same "$(xargs <asked)" 'node2 node2'
}

@test "TRANSFER copies the files over, removes the copies, and leaves the originals" {
    need rsync
    start_hosts
    awkward_files
    echo 'for last; do :; done; [ -f "$last" ] && [ ! -L "$last" ] && [ "${PWD#$here/home-$NODE/}" != "$PWD" ] || exit 1' >hook
    winent -s "my \$HOME's"/* >expected
    has_result expected
    spread_remotely FILES="my \$HOME's" MEASURE='winent -s' TRANSFER=yes
    cmp expected cluster.out/table.tsv
    winent -s "my \$HOME's"/* | cmp - expected
    same "$(find home-* -path '*/tmp/*' -type f -size +1)" ''
}

@test "a measure without a header loses no rows" {
    mkdir files
    for name in a b c; do artifact 200K --seed "$(printf %d "'$name")" >files/$name; done
    spread FILES=files MEASURE='winent -N'
    same "$(wc -l <cluster.out/table.tsv)" 12
    cmp cluster.out/table.tsv <(winent -N files/*)
}

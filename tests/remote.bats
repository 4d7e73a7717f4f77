#!/usr/bin/env bats
# partls over HTTP, against nginx and against tests/support/server.py. Both listen on loopback only.
load support/common

export no_proxy=127.0.0.1,localhost

teardown() {
    if [ -n "${SERVER-}" ]; then
        kill "$SERVER"
        wait "$SERVER" || [ $? = 143 ]
    fi
}

wait_for() {
    for _ in {1..200}; do
        if [ -s "$1" ]; then return; fi
        sleep 0.05
    done
    return 1
}

# Serves the test's folder. `requests` gets the range and the bytes sent of each request.
start_nginx() {
    PATH=$PATH:/usr/sbin:$ROOT/build/servers/usr/sbin
    need nginx
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    cat >nginx.conf <<END
daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}
http {
    log_format ranges '\$request_method \$http_range \$body_bytes_sent';
    access_log requests ranges; gzip on; gzip_types *;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:$port ${1-}; root .; ${2-} }
}
END
    nginx -p "$PWD" -c nginx.conf 2>nginx.log 3>&- &
    SERVER=$! URL=http${1:+s}://127.0.0.1:$port
    wait_for nginx.pid
}

start_scripted() {
    containers sample_zip >model.zip
    python3 -S "$ROOT/tests/support/server.py" 2>server.log 3>&- &
    SERVER=$!
    wait_for port
    URL=http://127.0.0.1:$(<port)
}

# at_most REQUESTS BYTES: what nginx has served since the last call.
at_most() {
    sleep 0.1
    awk -v requests="$1" -v bytes="$2" '{ sent += $3; print } !/^GET bytes=[0-9]+-[0-9]+ / { odd = 1 }
        END { exit odd || !NR || NR > requests || sent > bytes }' requests
    : >requests
}

lists_as_local() {
    partls --offsets "${@:2}" "$URL/$1" | cut -f 2- | cmp - <(partls "${1##*/}" | cut -f 2-)
}

@test "the study's 1 GB zip gives its percentages from three small requests" {
    containers hollow_zip model.zip unet.bin:880827736:684007471 vae_decoder.bin:59945848:45718764 \
        vae_encoder.bin:41438176:31058209 token_emb.bin:75890688:69264664
    start_nginx
    partls "$URL/model.zip" | gives part,offset,ratio_pct 'unet.bin NA 77.66' 'vae_decoder.bin NA 76.27' \
        'vae_encoder.bin NA 74.95' 'token_emb.bin NA 91.27'
    at_most 3 262144
    bytecost "$URL/model.zip" | tr -s ' ' >report
    grep -Fx "$URL/model.zip: 791.6 MiB, 1009.1 MiB unpacked, in 4 files" report
    grep -Fx ' unet.bin 1 652.3 MiB 82.41% 840.0 MiB' report
    grep -F 'Only its metadata was read' report
}

@test "a .wpk file is listed, and one tensor taken out of it, without the other tensors' bytes" {
    weights trio run
    weightpack -o run.wpk run
    start_nginx
    partls -R "$URL/run.wpk" >table
    at_most 8 20000
    pick part,offset,bytes,within <table | cmp - <(partls -R run.wpk | pick part,offset,bytes,within)
    same "$(total stored <table)" "$(wc -c <run.wpk)"
    partls -x run.tar::run/b::cast "$URL/run.wpk" | cmp - <(partls -x cast run/b)
    at_most 10 530000
    pickmin --where part=third -k offset table | partcat | partls -x third | cmp - <(partls -x third run/a)
    cp "$ROOT/tests/stored/floats.wpk" old.wpk
    partls -x old "$URL/old.wpk" | cmp - <(weightpack -d old.wpk)
    weightpack -o update.wpk --base run/a run/b
    cp run/a a
    fails 1 'its name was a' partls -x update::cast "$URL/update.wpk"
}

@test "a zip with a large directory or the longest comment still takes three requests" {
    containers many_zip 70000 >many.zip
    { artifact 1M; containers commented_zip longest; } >commented.zip
    start_nginx
    same "$(partls -N "$URL/many.zip" | wc -l)" 70000
    directory=$(partls --gaps many.zip | tail -n 1 | cut -f 4)
    at_most 3 $((directory + 262144))
    partls "$URL/commented.zip" | gives part real
    at_most 3 262144
}

@test "every format lists and extracts remotely as it does locally" {
    start_nginx
    for kind in sample_zip npz sample_model gguf onnx tflite elf tar png ptd; do
        containers $kind >file
        lists_as_local file
        partls --gaps "$URL/file" | cut -f 2- | cmp - <(partls --gaps file | cut -f 2-)
        part=$(partls file | pick part | sed -n 1p)
        [ -n "$part" ]
        partls -x "$part" "$URL/file" | cmp - <(partls -x "$part" file)
    done
    containers npy "'<f4'" '(3,)' 12 >file
    lists_as_local file
}

@test "long metadata takes few requests, and tensors are jumped over" {
    containers gguf 32 '<' 300000 >wordy
    containers spaced_onnx 20 >spaced
    start_nginx
    lists_as_local wordy
    at_most 12 5000000
    lists_as_local spaced
    at_most 25 500000
}

@test "an empty file, a missing one and a page are named" {
    : >empty
    echo '<html><body>Sign in</body></html>' >page
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' >pointer
    start_nginx
    fails 1 'empty: is empty*missing: HTTP 404*page: is an HTML page*pointer: is a Git LFS pointer' \
        partls "$URL"/{empty,missing,page,pointer}
    fails 1 'bytecost: *HTTP 404' bytecost "$URL/missing"
    fails 1 'is an HTML page' winent "$URL/page"
}

@test "TLS is verified" {
    need openssl
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem \
        -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null
    containers sample_zip >model.zip
    start_nginx ssl 'ssl_certificate certificate.pem; ssl_certificate_key key.pem;'
    fails 1 'certificate*CURL_CA_BUNDLE' partls "$URL/model.zip"
    export CURL_CA_BUNDLE=$PWD/certificate.pem
    lists_as_local model.zip
    fails 1 localhost partls "${URL/127.0.0.1/localhost}/model.zip"
}

@test "a proxy is used as the environment says" {
    start_scripted
    # The origin's port is the proxy's too, so only the form of the request tells them apart.
    no_proxy='' NO_PROXY='' http_proxy=$URL partls "$URL/good/model.zip" | gives unpacked 600000 1000 0
    grep -q "GET $URL/good" server.log
}

@test "only plain ranges of the identity encoding are asked for" {
    start_scripted
    lists_as_local good/model.zip
    same "$(sed 's/bytes=[0-9]*[0-9]-[0-9]*[0-9]/range/' requests | sort -u)" 'good range identity -'
    fails 1 'Content-Encoding gzip' partls "$URL/gzip/model.zip"
}

@test "a server that ignores Range is left at once" {
    start_scripted
    fails 1 'ignores Range requests' partls "$URL/endless/model.zip"
    [ ! -e downloaded ]
    same "$(wc -l <requests)" 1
    echo '<!doctype html><p>About this file' >page
    fails 1 'is an HTML page' partls "$URL/whole/page"
}

@test "the range must be the one asked for, though it may be shorter" {
    start_scripted
    fails 1 "request for bytes 0-16383 with Content-Range 'bytes 1-" partls "$URL/shifted/model.zip"
    fails 1 'more bytes than its Content-Range' partls "$URL/generous/model.zip"
    lists_as_local stingy/model.zip
}

@test "a file that changes between requests is an error" {
    start_scripted
    for mode in changing growing; do
        fails 1 'changed between requests' partls -N "$URL/$mode/model.zip"
        same "$(<out)" ''
    done
}

@test "redirects are followed once, and headers go to the first host only" {
    start_scripted
    printf '\r\nX-Token: secret\r\n' >headers
    lists_as_local near/model.zip -H @headers
    same "$(cut -d ' ' -f 1,4 requests | uniq | xargs)" 'near secret good secret'
    rm requests
    lists_as_local far/model.zip -H 'X-Token: secret'
    same "$(cut -d ' ' -f 1,4 requests | uniq | xargs)" 'far secret good -'
    fails 1 'redirects more than 10 times' partls "$URL/loop/model.zip"
    fails 1 'not an http(s) URL' partls "$URL/file/model.zip"
}

@test "a signed link that expires is asked for again" {
    start_scripted
    lists_as_local sign/model.zip
    same "$(cut -d ' ' -f 1 requests | uniq | xargs)" 'sign expiring sign good'
}

@test "a header must be one line, and is never quoted back" {
    fails 2 'must be one line' partls -H $'X-Token: secret\r\nHost: other'
    [[ $(<err) != *secret* ]]
    fails 2 'Range cannot be overridden' partls -H 'Range: bytes=0-'
    fails 2 'missing: No such file' partls -H @missing
}

@test "each status has its message, and only transient ones are tried again" {
    start_scripted
    for pair in 401:credentials 403:forbidden '404:no such file' '416:refuses the range'; do
        fails 1 "HTTP ${pair%:*}: *${pair#*:}" partls "$URL/${pair%:*}/model.zip"
    done
    same "$(wc -l <requests)" 4
    mkdir aside
    (cd aside && fails 1 'HTTP 429: too many requests' partls "$URL/429/model.zip") 3>&- &
    fails 1 'HTTP 502: the server has failed*tried 5 times' partls "$URL/502/model.zip"
    wait $!
    lists_as_local busy/model.zip
}

@test "a stall times out" {
    start_scripted
    fails 1 'timed out*tried 2 times' partls --timeout 1 "$URL/stall/model.zip"
}

@test "-x resumes where a connection drops" {
    start_scripted
    partls -x unet.bin "$URL/dropping/model.zip" | cmp - <(partls -x unet.bin model.zip)
    same "$(tail -n 5 requests | sed 's/.*=//; s/-.*//' | xargs)" '38 70038 140038 210038 280038'
}

@test "every 5xx but 501 and 505 is tried again, and a link that expires with 400 is renewed" {
    start_scripted
    for mode in once{500,507,509,520,524,599} sign400 aws; do
        lists_as_local "$mode/model.zip"
    done
    for status in 501 505; do
        fails 1 "$status" partls "$URL/once$status/model.zip"
    done
}

@test "a 200 will do if it is the whole of a file no longer than what was asked" {
    start_scripted
    containers sample_model >model.safetensors
    python3 -m zipfile -c small.zip port
    lists_as_local whole/small.zip
    partls -x port "$URL/whole/small.zip" | cmp - port
}

@test "the pause after a 429 may be in a RateLimit header" {
    start_scripted
    for mode in limited draft reset; do
        partls "$URL/$mode/model.zip" | cut -f 2 | cmp - <(partls model.zip | cut -f 2)
        same "$(grep -c "^$mode bytes=0-16383" requests)" 2
    done
    fails 1 'HTTP 429*a pause of 3000 s' partls "$URL/exhausted/model.zip"
}

@test "a PNG of many chunks takes few requests" {
    containers png IHDR:13 'IDAT:8192*2000' IDAT:5 tEXt:3 IEND:0 >image.png
    start_nginx
    partls "$URL/image.png" | gives part,bytes "IDAT $((8204 * 2000 + 17))" '(metadata tEXt) 15'
    at_most 25 600000
}

@test "-R finds a URL's views, its other files and its names as it does locally" {
    for form in zip deflated old; do checkpoint overlaps $form 2 >$form.pt; done
    checkpoint exported pt2 2 >model.pt2
    checkpoint exported distcp 2 >__0_0.distcp
    checkpoint exported metadata 2 >.metadata
    for i in 0 1; do containers split_gguf $i 2 >m-0000$((i + 1))-of-00002.gguf; done
    start_nginx
    for pair in {zip,deflated,old}.pt:q,k model.pt2:w __0_0.distcp:w@0x0 m-00001-of-00002.gguf:w1; do
        partls -R "$URL/${pair%:*}?download=1" >table
        pick part <table | grep -x "${pair#*:}"
        columns=part,offset,bytes,shape,strides,aliases
        same "$(pick $columns <table)" "$(partls -R "${pair%:*}" | pick $columns)"
        same "$(total stored <table)" "$(partls -R "${pair%:*}" | total stored)"
    done
}

@test "a URL's credentials follow a redirect to the same host, and to no other" {
    start_scripted
    partls "${URL/\/\////user:word@}/absolute/model.zip" | cut -f 2 | cmp - <(partls model.zip | cut -f 2)
    fails 1 401 partls "$URL/absolute/model.zip"
}

@test "a whole remote file streams in one request, and a tensor costs little more than its bytes" {
    containers spaced_onnx 8 >model.onnx
    artifact 9M >data
    containers archive 0 data model.onnx >stored.zip
    containers sample_zip >model.zip
    start_nginx
    winent -n data "$URL/data" | cmp - <(winent data)
    at_most 2 $(((9 << 20) + 16384))
    winent -s "$URL/stored.zip::model.onnx::t5" | gives bytes,zero_pct '500000 100.00'
    at_most 20 $((500000 + 400000))
    tsv 'offset bytes' '5000000 70000' '100 1000' | deflratio -n data -r - "$URL/data" |
        cmp - <(tsv 'offset bytes' '5000000 70000' '100 1000' | deflratio -r - data)
    at_most 3 $((70000 + 16384))
    paircost "$URL/data" "$URL/stored.zip::data" | gives verdict shared
    winent -s "$URL/model.zip::unet.bin" | gives bytes 600000
    { winent -w 1K "$URL/data" 2>err || [ $? = 141 ]; } | head -n 2 | gives window,bytes '0 1024'
    silent cat err
    fails 1 'HTTP 404' winent "$URL/gone"
}

@test "-R lists a URL from its metadata, and every leaf can be measured" {
    containers sample_model >model.safetensors
    for i in {1..40}; do artifact 100K --seed "$i" >"member$i"; done
    containers archive 8 member* model.safetensors >model.zip
    containers external_onnx 'a b.data' >m.onnx
    printf ....abababab >'a b.data'
    gzip -k model.safetensors
    start_nginx
    partls -R "$URL/model.zip" >table
    at_most 3 200000
    cut -f 2- table | cmp - <(partls -R --depth 1 model.zip | cut -f 2-)
    winent -r table | pick entropy | cmp - <(partls -R --depth 1 model.zip | winent -r - | pick entropy)
    partls -R "$URL/model.safetensors.gz" | winent -r - | gives part,bytes "model.safetensors $(wc -c <model.safetensors | tr -d ' ')"
    partls -R "$URL/m.onnx" | tail -n 1 | cut -f 1-4 | has_header "$URL/a%20b.data far 4 8"
}

@test "a header goes only to a host that the command line or the headers file names" {
    start_scripted
    tsv 'name offset bytes' "$URL/good/model.zip 0 9" >table
    sent() { cut -d ' ' -f 4 requests | sort -u && : >requests; }
    winent -H 'X-Token: secret' "$URL/good/model.zip::empty"
    same "$(sent)" secret
    winent -H 'X-Token: secret' -r table
    same "$(sent)" -
    winent -H "$URL" -H 'X-Token: secret' -r table
    same "$(sent)" secret
    echo 'X-Token: secret' >headers
    BYTECOST_HEADERS=headers winent "$URL/good/model.zip"
    same "$(sent)" secret
    BYTECOST_HEADERS=headers winent -r table
    same "$(sent)" -
    printf '%s\n' '# tokens' "http://localhost:${URL##*:}" 'X-Token: other' '' "$URL/" 'X-Token: mine' >headers
    BYTECOST_HEADERS=headers winent -r table
    same "$(sent)" mine
    BYTECOST_HEADERS=gone fails 1 'BYTECOST_HEADERS: gone' winent -r table
}

#!/usr/bin/env bats
# The manual, the README and the completions, held to the tools.
load support/common

tools() {
    basename -a "$BUILD"/bin/*
}

help_flags() {
    "$1" --help | sed -nE 's/^ +((-.), )?(--[a-z-]+).*/\2\n\3/p' | sed '/^$/d' | sort
}

page_flags() {
    sed -n '/^.Sh DESCRIPTION/,$s/^\.It //p' "$ROOT/man/$1.1" | grep -oE 'Fl -?[A-Za-z-]+' | sed 's/Fl /-/' | sort
}

# Prints each example as a line with a NUL at its end. One starts with "$ ", and goes on while
# lines are indented.
examples_in() {
    awk '/^\$ / { if (open) printf "%c", 0; open = 1; sub(/^\$ /, ""); gsub(/\\e/, "\\"); print; next }
        open && /^  / && more { gsub(/\\e/, "\\"); print; next }
        open { printf "%c", 0; open = 0 }' more="$2" "$1"
}

run_examples() {
    local count=0 example
    artifact 260K >model.bin
    containers sample_model >model.safetensors
    containers sample_zip >model.zip
    bytecost-sample model >source.safetensors
    bytecost-sample compiled >context.bin
    for name in stem flat; do
        ln -s source.safetensors $name.onnx
        ln -s context.bin $name.qnn.bin
    done
    checkpoint training zip 2 >old.pt
    checkpoint views zip 2 >new.pt
    tsv 'count size payload' '1 20 5' '2 30 10' >sweep.tsv
    oracle png 40 30 0 30 >shot.png
    while IFS= read -rd '' example; do
        bash -eo pipefail -c "$example" </dev/null >out 2>err || { echo "$example" && cat err && return 1; }
        same "$example$(<err)" "$example"
        count=$((count + 1))
    done
    ((count >= $1))
}

@test "each page describes exactly its tool's options" {
    for tool in $(tools); do
        same "$tool $(page_flags "$tool" | xargs)" "$tool $(help_flags "$tool" | xargs)"
    done
}

@test "each tool has a version, and help whose example runs" {
    for tool in $(tools); do
        [[ $($tool -V) =~ ^$tool\ \(bytecost\)\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
        [[ $($tool -h) = "usage: $tool "* ]]
    done
    for tool in $(tools); do
        printf '%s\0' "$($tool --help | sed -n 's/^example: //p')"
    done | run_examples "$(tools | wc -l)"
}

@test "every example in the manual runs" {
    for page in "$ROOT"/man/*.[157]; do examples_in "$page" 1; done | grep -zvE '^(mlr|datamash|sqlite3) ' | run_examples 20
}

# example_of PROGRAM: runs the manual's example of loading a table into it.
example_of() {
    need "$1"
    examples_in "$ROOT/man/bytecost.7" 1 | grep -zE "^$1 |> windows.tsv" | run_examples 2
    grep -E '[0-9]\.[0-9]' out
}

@test "the manual's example for Miller runs" {
    example_of mlr
}

@test "the manual's example for datamash runs" {
    example_of datamash
}

@test "the manual's example for sqlite3 runs" {
    example_of sqlite3
}

@test "every example in the README runs" {
    examples_in "$ROOT/README.md" 0 | run_examples 4
}

@test "the README's Makefile examples run, on this machine" {
    need parallel
    if is_slow; then skip 'this tests no C'; fi
    ln -s "$ROOT/man" man
    mkdir folder
    bytecost-sample poster --width 20 --height 20 >folder/a.ppm
    containers onnx | tee released.onnx >built.onnx
    sed -n 's/HOSTS=[^ ]*/HOSTS=:/; /CODECS=/d; /^make .*-f man/p' "$ROOT/README.md" >commands
    same "$(wc -l <commands)" 5
    HOME=$PWD bash -e commands </dev/null >out
    same "$(ls -d ./*.out)" "$(cd man/examples && for file in *.mk; do echo "./${file%.mk}.out"; done)"
}

@test "the README's command compares the image codecs" {
    need cwebp
    need cjxl
    if is_slow; then skip 'this tests no C'; fi
    ln -s "$ROOT/man" man
    mkdir folder
    bytecost-sample poster --width 20 --height 20 >folder/poster-a.ppm
    grep '^make .*CODECS=' "$ROOT/README.md" | bash -e >out
    pick backend,roundtrip <backends.out/images.tsv | sort | diff - <(printf '%s ok\n' cjxl cwebp tilepack)
    tabfmt --tsv --where backend=cwebp --where class=poster backends.out/summary.tsv | gives against 1.000
}

# shown COMMAND: the lines that the README has as its output.
shown() {
    sed -n "/^\\$ $1/,/^\`/p" "$ROOT/README.md" | sed '1d; $d'
}

# whisper-tiny is too large for the tests, so a small model stands in, and the figures are left out.
@test "the README's report has the first lines that bytecost gives" {
    weights transformer >model.safetensors
    bytecost model.safetensors >report
    same "$(head -n 3 report | cut -d : -f 1)" "$(shown 'bytecost model' | cut -d : -f 1)"
}

@test "the README shows what the tools give for the compiled binaries" {
    need_corpus
    ln -s "$CORPUS"/compiled/* .
    sed -n 's/^\$ partfind/partfind/p' "$ROOT/README.md" | bash -o pipefail | diff - <(shown partfind)
    bytecost --source flat.onnx flat.qnn.bin >report
    shown 'bytecost --source' | sed '/^\.\.\.$/d; s/ \.\.\.$//' >lines
    same "$(grep -cFf lines report)" 5
}

@test "the README shows the plot that the tools give" {
    bytecost-sample artifact >model.bin
    winclass -w 16K model.bin | entplot -g class --svg | cmp - "$ROOT/man/classes.svg"
}

@test "the completions are those that --help gives" {
    mkdir bash zsh fish
    for tool in $(tools); do
        $tool --help | awk -v to=. -f "$ROOT/completions/generate.awk"
    done
    for shell in bash zsh fish; do
        diff -r $shell "$ROOT/completions/$shell"
    done
}

@test "bash completes options and their values" {
    offers() {
        # shellcheck disable=SC1090
        source "$ROOT/completions/bash/$1"
        "_bytecost_${1//-/_}" "$1" "$3" "$2"
        printf '%s\n' "${COMPREPLY[@]}" | sort | xargs
    }
    for tool in $(tools); do
        same "$(offers "$tool" '' -)" "$(help_flags "$tool" | xargs)"
    done
    same "$(offers fp16split -t f)" 'f16 f32 f64 f8_e4m3 f8_e5m2'
    same "$(offers becost -b fast,xz-9)" 'fast,xz-9 fast,xz-9e'
}

@test "an interactive bash completes options, values and file names" {
    # typed TEXT: the line after TEXT and a tab.
    typed() {
        HOME=$PWD TERM=dumb python3 -c 'import os, pty, re, sys
child, terminal = pty.fork()
if not child:
    os.execvp("bash", ["bash", "--rcfile", sys.argv[1], "-i"])
seen = os.read(terminal, 4096)
os.write(terminal, sys.argv[2].encode() + b"\t\1echo GOT\"\"IT \5 END\"\"ED; exit\n")
while b"ENDED" not in seen:
    seen += os.read(terminal, 4096)
print(re.search("GOTIT (.*) ENDED", seen.decode())[1])' "$ROOT/completions/bash/${1%% *}" "$1"
    }
    : >'my picture.png'
    same "$(typed 'winent --summ')" 'winent --summary'
    same "$(typed 'tilepack -p m')" 'tilepack -p maximum'
    same "$(typed 'becost -b fast,mi')" 'becost -b fast,mix'
    same "$(typed 'tilepack my')" 'tilepack my picture.png'
}

# shellcheck disable=SC2016 # these dollars are for fish
@test "fish completes options and their values" {
    need fish
    offers() {
        HOME=$PWD fish -c 'source $argv[1]; complete -C $argv[2]' "$ROOT/completions/fish/${1%% *}.fish" "$1" |
            cut -f 1 | grep -v '=$' | sort | xargs
    }
    for tool in $(tools); do
        same "$(offers "$tool -")" "$(help_flags "$tool" | xargs)"
    done
    same "$(offers 'becost -b xz-9')" 'xz-9 xz-9e'
}

# bats test_tags=no-tools
@test "zsh completes options and their values" {
    need zsh
    # Completion needs a line editor, so an interactive zsh is driven through a terminal.
    offers() {
        HOME=$PWD timeout 60 zsh -f -s "$ROOT/completions/zsh" "$1" <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell "$2"$'\t\C-aprint -r -- GOT""IT \C-e END""ED'
zpty -r shell text '*GOTIT*ENDED*'
print -r -- ${${text##*GOTIT }%% #ENDED*}
END
    }
    [[ $(offers 'winent --summ') = 'winent --summary '* ]]
    [[ $(offers 'fp16split -t b') = 'fp16split -t bf16'* ]]
    [[ $(offers 'becost -b fast,bal') = 'becost -b fast,balanced'* ]]
}

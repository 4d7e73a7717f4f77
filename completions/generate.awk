# Writes a tool's bash, zsh and fish completions from its --help, into the folder `to`.
# `make completions` runs it for every tool.

/^usage: / { tool = $2; operands = $4 ~ /\|/ ? $4 : "" }

/^  +-/ {
    count++
    sub(/^ +/, "")
    split($0, halves, /   */)
    words = split(halves[1], word, /,? /)
    short[count] = word[1] ~ /^--/ ? "" : substr(word[1], 2)
    long[count] = substr(word[short[count] == "" ? 1 : 2], 3)
    value[count] = word[words] ~ /^--/ ? "" : word[words]
    help[count] = halves[2]
    next
}

/^   +[^ ]/ { sub(/^ +/, ""); help[count] = $0 }

function spaced(alternatives) { gsub(/\|/, " ", alternatives); return alternatives }
function quoted(text) { gsub(/'/, "'\\''", text); return text }

# The words that a value can be, as shell code; "" if it is free text.
function choices(name, open, shut) {
    if (name ~ /^BACKENDS?$/)
        return (name == "BACKENDS" ? "study fast balanced maximum " : "") open "becost -N --list | cut -f1" shut
    return name ~ /\|/ ? spaced(name) : ""
}

function write_bash(file,    i, flags, pattern, words) {
    printf "# shellcheck shell=bash\n# %s\n_bytecost_%s() {\n", notice, id >file
    print "    local words=''\n    COMPREPLY=()\n    case $3 in" >file
    for (i = 1; i <= count; i++) {
        pattern = (short[i] == "" ? "" : "-" short[i] " | ") "--" long[i]
        flags = flags " " (short[i] == "" ? "" : "-" short[i] " ") "--" long[i]
        words = choices(value[i], "$(", ")")
        if (words != "")
            printf "    %s) words=\"%s\" ;;\n", pattern, words >file
        else if (value[i] != "" && value[i] != "TABLE")
            printf "    %s) compopt +o default 2>/dev/null ;;\n", pattern >file
    }
    printf "    *) case $2 in -*) words='%s' ;;%s esac ;;\n    esac\n", substr(flags, 2),
        operands == "" ? "" : " *) words='" spaced(operands) "' ;;" >file
    print "    local head=${2%\"${2##*,}\"}" >file
    print "    mapfile -t COMPREPLY < <(compgen -P \"$head\" -W \"$words\" -- \"${2##*,}\")" >file
    printf "}\ncomplete -o default -F _bytecost_%s %s\n", id, tool >file
}

function write_zsh(file,    i, text, words, action, names) {
    printf "#compdef %s\n# %s\n_arguments -s -S \\\n", tool, notice >file
    for (i = 1; i <= count; i++) {
        text = help[i]
        gsub(/\[|\]|:/, "\\\\&", text)
        words = choices(value[i], "$(", ")")
        action = words != "" ? "_sequence compadd - " words : value[i] == "TABLE" ? "_files" : " "
        action = value[i] == "" ? "" : ":" (value[i] ~ /\|/ ? long[i] : value[i]) ":" action
        names = "--" long[i] (value[i] == "" ? "" : "=")
        if (short[i] != "")
            names = "{-" short[i] (value[i] == "" ? "" : "+") "," names "}"
        printf "    %s%s'[%s]%s' \\\n", text ~ /repeatable/ ? "'*'" : "", names, quoted(text), action >file
    }
    print operands == "" ? "    '*:file:_files'" : "    ':kind:(" spaced(operands) ")'" >file
}

function write_fish(file,    i, text, words) {
    printf "# %s\n", notice >file
    for (i = 1; i <= count; i++) {
        text = help[i]
        gsub(/'/, "\\\\&", text)
        words = choices(value[i], "(", ")")
        printf "complete -c %s%s -l %s%s%s -d '%s'\n", tool, short[i] == "" ? "" : " -s " short[i], long[i],
            value[i] == "" ? "" : value[i] == "TABLE" ? " -r" : " -x", words == "" ? "" : " -a '" words "'", text >file
    }
    if (operands != "")
        printf "complete -c %s -f -a '%s'\n", tool, spaced(operands) >file
}

END {
    if (!count) exit 1
    notice = "Generated from `" tool " --help` by `make completions`."
    id = tool
    gsub(/-/, "_", id)
    write_bash(to "/bash/" tool)
    write_zsh(to "/zsh/_" tool)
    write_fish(to "/fish/" tool ".fish")
}

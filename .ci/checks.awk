# Finds checks in the tests that cannot fail, since bash does not stop at them.
# usage: awk -f checks.awk FILE ...
function fault(text) { print FILENAME ":" FNR ": " text; faults++ }

{ line = held $0; held = "" }
/(\\|\|\||&&|\|)$/ { held = line " "; sub(/\\ $/, "", held); next }

line ~ /\(\([^)]*\$\([^(]/ { fault("assign first: inside (( )), a crash reads as 0") }

{
    # What is quoted or substituted is no part of the list, and a condition counts as one word.
    gsub(/\\.|'[^']*'|"[^"]*"/, "_", line)
    gsub(/\[\[ ([^]]|\][^]])*\]\]/, "test", line)
    while (sub(/[$<]\(\([^()]*\)\)|[$<]\([^()]*\)/, "_", line) || sub(/\(\([^()]*\)\)/, "test", line) ||
           sub(/\([^()]*\)/, "_", line)) {}
    sub(/(^| )#.*/, "", line)
    for (i = split(line, lists, ";"); i > 0; i--) {
        if (lists[i] ~ /\|\|/ || lists[i] ~ /^ *(if|elif|while|until) /) continue
        if (lists[i] ~ /^ *((do|then|else) +)?! /) fault("a failure after ! is ignored; use fails or run !")
        if (lists[i] ~ /(^ *|[|&{] |(do|then|else) )(test|\[|same|gives|fails|silent|has_[a-z]+|cmp|diff|grep) ([^|]* )?&& / &&
            lists[i] !~ /&& (return|continue|break|skip|exit)/)
            fault("a failure before && is ignored; put each check on its own line")
    }
}

END { exit faults > 0 }

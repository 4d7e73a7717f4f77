# The layout of the report. The input is sections: a blank line, a title, and a table. This is
# built into the script between single quotes, so it has none of its own.

function cell(name) { return $column[name] }
function figure(format, value) { return value == "NA" ? value : sprintf(format, value) }
function plural(n, noun) { return commas(n) " " noun (n == 1 ? "" : "s") }
function say(line) { report = report line "\n" }

function visible(text) {
    gsub(/[\001-\037\177]|\302[\200-\237]/, "?", text)
    return text
}

function commas(n) {
    n = figure("%.0f", n)
    while (n ~ /^-?[0-9][0-9][0-9][0-9]/) sub(/[0-9][0-9][0-9]($|,)/, ",&", n)
    return n
}

function size(n,    unit) {
    for (unit = 0; n >= 1024 && unit < 4; unit++) n /= 1024
    return sprintf(n == int(n) ? "%d %s" : "%.1f %s", n, unit ? substr("KMGT", unit, 1) "iB" : "B")
}

function shrinks(unpacked, packed) {
    return sprintf("%15s -> %15s %6s", commas(unpacked), commas(packed),
                   unpacked + 0 ? sprintf("%.1f%%", 100 * packed / unpacked) : "NA")
}

function begin_file() {
    say((report == "" ? "" : "\n") (name = visible($1)))
}

$0 == "" {
    getline section
    rows = -1
    next
}

++rows == 0 {
    split("", column)
    for (i = 1; i <= NF; i++) column[$i] = i
    next
}

section == "ratio" {
    begin_file()
    files++
    ratio = shrinks(bytes = cell("bytes"), cell("packed"))
    slack = bytes - cell("packed")
    if (bytes == 0) say("  empty")
    else say(sprintf("  deflate: %s -> %s bytes, %.1f%%, %s slack", commas(bytes), commas(cell("packed")),
                     cell("ratio_pct"), slack > 0 ? size(slack) " of" : "no"))
}

section == "summary" {
    windows = cell("windows")
    comparison = comparison sprintf("%s %5s %5s %5s %6s  %s\n", ratio, figure("%.2f", cell("p10")),
                                    figure("%.2f", cell("p50")), figure("%.2f", cell("p90")),
                                    windows ? sprintf("%.1f%%", 100 * cell("low") / windows) : "NA", name)
    if (!windows) next
    say(sprintf("  entropy: p10=%.2f  p50=%.2f  p90=%.2f  mean=%.2f bits/byte", cell("p10"), cell("p50"),
                cell("p90"), cell("mean")))
    say(sprintf("  low-entropy (<%s): %s of %s%s%s", low, commas(cell("low")), plural(windows, "window"),
                windows == 1 ? "" : " of " window,
                cell("low") ? ", spread from " size(cell("low_from")) " to " size(cell("low_to")) : ""))
}

section == "lanes" && windows {
    whole = !("window" in column)
    if (whole) say(sprintf("\n  %-12s %8s %10s %8s %7s %13s %8s", "", "window", "at", "entropy", "zeros",
                           cell("dtype") " hi byte", "lo byte"))
    if (whole || windows > 1)
        say(sprintf("  %-12s %8s %10s %8.2f %6.1f%% %13s %8s", cell("kind"), whole ? "" : cell("window"),
                    whole ? "" : size(cell("offset")), cell("entropy"), cell("zero_pct"),
                    figure("%.2f", cell("hi_entropy")), figure("%.2f", cell("lo_entropy"))))
}

section == "directory" {
    begin_file()
    say("  " shrinks(cell("unpacked"), cell("packed")) "  all " plural(cell("parts"), "part") ", as stored")
}

section == "deflated parts" { deflated[cell("rank")] = cell("packed") }

section == "parts" {
    if (rows == 1) say("\n  " (cell("rank") in deflated ? "largest parts, deflated" : "largest parts") ":")
    note = cell("dtype") == "NA" ? "" : "  " cell("dtype") " " cell("shape")
    if (cell("method") != "store") note = note "  (stored as " cell("method") ")"
    say("  " shrinks(cell("unpacked"), cell("rank") in deflated ? deflated[cell("rank")] : cell("packed")) "  " \
        visible(cell("part") note))
    delete deflated[cell("rank")]
}

section == "problem" { say("\n  no parts: the file " visible($0)) }

END {
    if (files > 1) printf "%15s    %15s %6s %5s %5s %5s %6s  %s\n%s\n", "bytes", "deflated", "ratio", "p10", "p50",
                          "p90", "low", "name", comparison
    printf "%s", report
}

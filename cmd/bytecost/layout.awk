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
    if (pairs) say_duplicates()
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
    estimated = cell("error_pct") > 0
    classes = lanes = pairs = shared = blind = best = 0
    split("", sampled); split("", plain); split("", parted)
    if (bytes == 0) say("  empty")
    else if (estimated)
        say(sprintf("  deflate: %s -> about %s, %.1f%% +/- %s (estimated from a sample), %s slack", size(bytes),
                    size(cell("packed")), cell("ratio_pct"), cell("error_pct"), slack > 0 ? size(slack) " of" : "no"))
    else
        say(sprintf("  deflate: %s -> %s bytes, %.1f%%, %s slack", commas(bytes), commas(cell("packed")),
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

section == "classes" {
    class[++classes] = cell("class")
    class_bytes[cell("class")] = cell("bytes")
    class_packed[cell("class")] = cell("packed")
    lever[cell("class")] = cell("lever")
    saving[cell("class")] = cell("saving")
}

section == "plot" && class[classes] != "zero" { say((rows == 1 ? "\n" : "") $0) }

section == "lanes" && bytes > 0 && class[classes] != "zero" {
    whole = !("window" in column)
    if (!lanes++) say(sprintf("\n  %-12s %7s %10s  %-10s %7s %7s %8s %8s", "", "window", "at", "holds", "entropy", "zeros",
                              "hi byte", "lo byte"))
    say(sprintf("  %-12s %7s %10s  %-10s %7.2f %6.1f%% %8s %8s", cell("kind"), whole ? "" : cell("window"),
                whole ? "" : size(cell("offset")), whole ? "as " cell("dtype") : cell("class"), cell("entropy"),
                cell("zero_pct"), lane("hi_entropy"), lane("lo_entropy")))
}

function lane(name) { return cell(name) == "NA" ? "-" : sprintf("%.2f", cell(name)) }

section == "pairs" {
    among = cell("among") == "low" ? "low windows" : "windows"
    shared += cell("verdict") == "shared"
    blind += cell("verdict") == "blind"
    if (!pairs++ || cell("saved_pct") > best) best = cell("saved_pct") + 0
}

function say_duplicates() {
    if (blind == pairs) say("\n  duplicates: these windows are too large or too plain to compare")
    else say(sprintf("\n  duplicates: %s of %s of %s share%s content; the best saves %.1f%%", shared ? shared : "none",
                     plural(pairs, "distant pair"), among, shared > 1 ? "" : "s", best))
    pairs = 0
}

section == "directory" {
    begin_file()
    say("  " shrinks(cell("unpacked"), cell("packed")) "  all " plural(cell("parts"), "part") ", as stored")
}

section == "deflated parts" {
    deflated[cell("rank")] = cell("packed")
    rough[cell("rank")] = cell("error_pct") > 0
}

section == "parts" {
    if (rows == 1) say("\n  " (cell("rank") in deflated ? "largest parts, deflated" : "largest parts") ":")
    note = cell("dtype") == "NA" ? "" : "  " cell("dtype") " " cell("shape")
    if (cell("rank") in deflated && rough[cell("rank")]) note = note "  (estimated)"
    if (cell("method") != "store") note = note "  (stored as " cell("method") ")"
    say("  " shrinks(cell("unpacked"), cell("rank") in deflated ? deflated[cell("rank")] : cell("packed")) "  " \
        visible(cell("part") note))
    delete deflated[cell("rank")]
}

section == "problem" { say("\n  no parts: the file " visible($0)) }

section == "plain" {
    sampled[cell("dtype")] += cell("bytes")
    plain[cell("dtype")] += cell("packed")
}

section == "split" { parted[$1] = cell("packed") }

function say_lever(what, saved, how) {
    say(sprintf("  %-24s %15s %6.1f%%  %s", what, commas(saved), 100 * saved / bytes, how))
}

function say_levers(    i, c, gain) {
    say(sprintf("\n  %-24s %15s %7s", "lever", "saves bytes", "of file"))
    for (i = 1; i <= classes; i++)
        if (lever[c = class[i]] == "int8") say_lever("int8 for " c, saving[c], "lossy")
        else if (lever[c] == "densify") say_lever("densify " c, saving[c], "what deflate finds in it")
    for (i = 1; i <= classes; i++) {
        if (!((c = class[i]) in sampled)) continue
        gain = (plain[c] - parted[c]) * class_bytes[c] / sampled[c]
        say_lever("or split " c " lanes", gain > 0 ? gain : 0, (gain > 0 ? "lossless, on top of deflate" : "no gain under deflate") \
                  (sampled[c] < class_bytes[c] ? " (sampled)" : ""))
    }
}

section == "end" && bytes > 0 {
    say(sprintf("\n  %-12s %15s %7s %15s %7s", "class", "bytes", "share", estimated ? "est. deflated" : "deflated", "ratio"))
    for (remedies = i = 0; ++i <= classes;) {
        c = class[i]
        remedies += lever[c] != "none"
        say(sprintf("  %-12s %15s %6.1f%% %15s %6.1f%%", c, commas(class_bytes[c]), 100 * class_bytes[c] / bytes,
                    commas(class_packed[c]), 100 * class_packed[c] / class_bytes[c]))
    }
    if (remedies) say_levers()
    else if (slack > bytes / 100) say(sprintf("\n  no lever but compression, which saves %s bytes, %.1f%%", commas(slack), 100 * slack / bytes))
    else say("\n  no lever: " (bytes < 1024 ? "it is too small to gain from one" : "it is already compressed, or encrypted"))
}

END {
    if (files > 1) printf "%15s    %15s %6s %5s %5s %5s %6s  %s\n%s\n", "bytes", "deflated", "ratio", "p10", "p50",
                          "p90", "low", "name", comparison
    printf "%s", report
}

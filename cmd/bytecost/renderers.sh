# shellcheck shell=sh disable=SC2016,SC2154 # the files share variables; quoted dollars are for awk
# The elements of a report, each as text, Markdown and HTML. Whatever comes from a file passes through
# tabfmt, which keeps it text.

# as_text TEXT: it is in the escapes of a table.
as_text() {
    printf 'text\n%s\n' "$1" | case $form in
    text) run tabfmt -c text -N ;;
    markdown) run tabfmt -c text --markdown | sed '1,2d; s/^| *//; s/ *|$//' ;;
    html) run tabfmt -c text -N --html | sed 's/<[^>]*>//g; /^$/d' ;;
    esac
}

# element TEXT_FORMAT MARKDOWN_FORMAT HTML_FORMAT TEXT
element() {
    case $form in text) pattern=$1 ;; markdown) pattern=$2 ;; html) pattern=$3 ;; esac
    # shellcheck disable=SC2059 # the formats are our own
    printf "$pattern" "$(as_text "$4")"
}

title() { element '%s\n' '\n## %s\n' '<h1>%s</h1>\n' "$1"; }
heading() { element '\n%s\n' '\n### %s\n' '<h2>%s</h2>\n' "$1"; }
line() { element '  %s\n' '\n%s\n' '<p>%s</p>\n' "$1"; }
gap() { [ "$form" != text ] || echo; }

# table COLUMNS [TABFMT_OPTION ...]: a figure that does not apply is left blank, and but for the page,
# a long plain name loses its middle.
table() {
    columns=$1
    shift
    form=$form compute '{
        for (column in at)
            if ((text = $at[column]) == "NA" && column !~ /^(name|part)$/) $at[column] = ""
            else if (column ~ /^(part|detail|within)$/ && length(text) > 64 && text !~ /[^ -~]|\\/ && ENVIRON["form"] != "html")
                $at[column] = substr(text, 1, 28) "..." substr(text, length(text) - 32)
        print
    }' | case $form in
    text) run tabfmt -c "$columns" "$@" | sed 's/^/  /; s/ *$//' ;;
    markdown) echo && run tabfmt -c "$columns" --markdown "$@" ;;
    html) echo '<div>' && run tabfmt -c "$columns" --html "$@" && echo '</div>' ;;
    esac
}

# plot ENTPLOT_OPTION...
plot() {
    case $form in
    text) echo && run entplot --height 8 --color "$color" "$@" ;;
    markdown) printf '\n```\n' && run entplot --height 8 --width 80 --color never "$@" && echo '```' ;;
    html) echo '<div>' && run entplot --svg "$@" && echo '</div>' ;;
    esac
}

# The rules with attributes turn the charts dark.
page_start() {
    cat <<END
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>bytecost: $(as_text "$1")</title>
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #222; --rule: #e0e0e0 }
@media (prefers-color-scheme: dark) { :root { --paper: #16181c; --ink: #e2e2e2; --rule: #383c44 } }
body { max-width: 880px; margin: 2em auto; padding: 0 12px; font: 15px/1.45 system-ui, sans-serif; background: var(--paper); color: var(--ink) }
h1 { font-size: 1.5em; margin: 1em 0 0 }
h2 { font-size: 1.15em; margin: 1.8em 0 .5em }
h1, h2, p { overflow-wrap: anywhere }
p { margin: .4em 0 }
div { overflow-x: auto; margin: .8em 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em 1.2em .2em 0; border-bottom: 1px solid var(--rule); white-space: nowrap; vertical-align: top }
td[style*=left]:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 9em }
section td[style*=left]:first-child { white-space: nowrap; min-width: 0 }
.levers td:nth-child(2) { white-space: normal; overflow-wrap: anywhere; min-width: 6.5em }
@media (max-width: 600px) { table { font-size: 13px } th, td { padding-right: .7em } }
.commands td:last-child { white-space: normal; overflow-wrap: anywhere; font: 13px/1.6 monospace }
summary { cursor: pointer }
svg { display: block; width: 100%; min-width: 640px; height: auto; fill: var(--ink) }
svg [fill="#ffffff"] { fill: var(--paper) }
svg [stroke="#ffffff"] { stroke: var(--paper) }
svg [stroke="#e0e0e0"] { stroke: var(--rule) }
svg [stroke="#222222"] { stroke: var(--ink) }
</style>
</head>
<body>
END
}

# html TEXT: markup that only the page has.
html() { [ "$form" != html ] || echo "$1"; }

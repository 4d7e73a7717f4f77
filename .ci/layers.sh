#!/bin/sh
# Checks that the sources keep to the layers that bytecost(7) describes.
# usage: layers.sh [ROOT]
set -eu
cd "${1-.}"

status=0
for file in lib/*; do
    [ -d "$file" ] || { echo "$file: no file stands directly in lib/" >&2 && status=1; }
done
find lib cmd -name '*.[ch]' -exec awk '
    BEGIN {
        may["base"] = ""
        may["io"] = "base"
        may["table"] = "base io"
        may["cli"] = "base io table"
        may["stats"] = "base io"
        may["codec"] = "base io stats"
        may["tar"] = "base io"
        may["wpk"] = "base io stats codec tar"
        may["parts"] = "base io stats codec tar wpk"
        may["image"] = "base io stats"
        may["tiles"] = "base io image codec"
        may["mix"] = "base io image"
        may["backends"] = "base io stats codec wpk parts image tiles mix"
    }
    function fault(text) { print FILENAME ":" FNR ": " text; faults++ }
    FNR == 1 {
        split(FILENAME, path, "/")
        folder = path[1] == "lib" ? path[2] : ""
        flags = path[3] ~ /^flags\.[ch]$/
        if (folder != "" && !(folder in may)) fault("lib/" folder " is not a layer")
    }
    /^ *# *include "/ {
        split($0, quoted, "\"")
        used = split(quoted[2], target, "/") > 1 ? target[1] : ""
        if (folder == "") {
            if (used != "" && !(used in may) && used != path[2] && (used == ".." || system("test -d cmd/" path[2] "/" used)))
                fault("a tool includes only lib/ and its own files")
        } else if (used != folder && (used == "" || !index(" " may[folder] (flags ? " cli " : " "), " " used " "))) {
            fault("lib/" folder " may not include " quoted[2])
        } else if (target[2] == "flags.h" && !flags) {
            fault("only a tool or a flags.c may include " quoted[2])
        }
    }
    folder != "" && folder != "cli" && !/^ *\/?\*/ &&
        /(^|[^a-z_])((printf|puts|putchar|perror|exit)\(|(stdout|stderr)[,)])/ {
        fault("only lib/cli and the tools print or exit")
    }
    END { exit faults > 0 }' {} + >&2 || status=1
exit "$status"

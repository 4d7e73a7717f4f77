#!/bin/sh
# Compiles the sources against the headers of macOS and the BSDs, which zig carries. Nothing is run.
# usage: headers.sh FOLDER
set -eu

mkdir -p "$1/include"
folder=$(cd "$1" && pwd)
zig="${ZIG_PYTHON:-build/zig/bin/python} -m ziglang cc"

# Our libraries' headers, without this system's own. OpenBSD has iconv as a library too.
for header in zlib.h zconf.h zstd.h zstd_errors.h lzma.h lzma brotli png.h pngconf.h pnglibconf.h curl \
    jansson.h jansson_config.h xxhash.h xxh_x86dispatch.h; do
    for place in /usr/include /usr/include/*-linux-*; do
        [ ! -e "$place/$header" ] || ln -sfn "$place/$header" "$folder/include/$header"
    done
done
mkdir -p "$folder/iconv"
printf '%s\n' '#include <stddef.h>' 'typedef void *iconv_t;' 'iconv_t iconv_open(const char *, const char *);' \
    'size_t iconv(iconv_t, char **, size_t *, char **, size_t *);' 'int iconv_close(iconv_t);' >"$folder/iconv/iconv.h"

for target in aarch64-macos x86_64-macos x86_64-openbsd x86_64-freebsd x86_64-linux-musl; do
    "${MAKE:-make}" -s BUILD="$folder/$target" CC="$zig -target $target" CFLAGS='-O1 -Werror' \
        INCLUDES="-isystem $folder/include -idirafter $folder/iconv" objects
    echo "The sources compile for $target."
done

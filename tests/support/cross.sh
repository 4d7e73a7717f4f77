#!/bin/sh
# Builds for aarch64 against Debian's libraries, and runs the tests through qemu.
# usage: cross.sh FOLDER [test.bats ...]
set -eu

folder=$1
shift
mkdir -p "$folder"
root=$(cd "$folder" && pwd)/root

# apt gets a state of its own, with nothing installed, so the system's is not touched.
fetch() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$root.apt" -o Dir::State::status=/dev/null -o Dir::Cache="$root.apt" "$@"
}

if [ ! -d "$root" ]; then
    mkdir -p "$root.apt/lists/partial" "$root.apt/archives/partial"
    fetch update
    fetch install -y --download-only --no-install-recommends libc6-dev zlib1g-dev libzstd-dev \
        libbrotli-dev liblzma-dev libpng-dev libjansson-dev libxxhash-dev libcurl4-openssl-dev
    for archive in "$root.apt"/archives/*.deb; do dpkg-deb -x "$archive" "$root.part"; done
    find "$root.part" -lname '/*' | while read -r link; do ln -sfn "$root$(readlink "$link")" "$link"; done
    mv "$root.part" "$root"
fi

units=$(for source in tests/unit/*.c; do echo "$folder/unit/$(basename "$source" .c)"; done)
# shellcheck disable=SC2086 # a list of words
PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
    "${MAKE:-make}" BUILD="$folder" MISSING= CC="aarch64-linux-gnu-gcc --sysroot=$root" AR=aarch64-linux-gnu-ar all $units

mkdir -p "$folder/emulated/bin" "$folder/emulated/unit"
# Each program gets its wrapper's name, so that it starts the other tools through theirs.
for program in "$folder"/bin/* $units; do
    # shellcheck disable=SC2016 # for the wrapper to expand
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a57 -0 "$0" -L "%s" "%s" "$@"\n' "$root" "${root%/root}${program#"$folder"}" \
        >"$folder/emulated${program#"$folder"}"
done
cp "$folder/libbytecost.a" "$folder/emulated"
chmod +x "$folder"/emulated/*/*
sh tests/support/run.sh "$folder/emulated" "$@"

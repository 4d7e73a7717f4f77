#!/bin/sh
# Installs what building and testing need, and what any of the goals lint, fuzz and bench adds to that.
# usage: deps.sh [goal ...]
set -eu

libraries='zlib1g-dev libzstd-dev libbrotli-dev liblzma-dev libpng-dev libjansson-dev'

# Debian has libcurl for several TLS libraries, which conflict; any will do.
pkg-config --exists libcurl 2>/dev/null || libraries="$libraries libcurl4-openssl-dev"
packages="gcc libc6-dev make pkg-config $libraries bats python3 zstd brotli xz-utils ent openssl zip"
for goal; do
    case $goal in
    lint) packages="$packages clang-format clang-tidy shellcheck mandoc zsh fish" ;;
    fuzz) packages="$packages clang libclang-rt-dev" ;;
    bench) packages="$packages python3-numpy time webp libjxl-tools" ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt-get. Install your equivalents of these Debian packages:" >&2
    echo "    $packages" >&2
    exit 0
fi

missing=
for package in $packages; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done

# The tests start an nginx of their own. Installing it would also start one on port 80, so its
# packages are only unpacked, into the build folder.
nginx=
case " $* " in *' check '* | *' sanitize '* | ' deps ')
    PATH=$PATH:/usr/sbin:build/nginx/usr/sbin command -v nginx >/dev/null || nginx='nginx nginx-light'
    ;;
esac
[ -n "$missing$nginx" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing $nginx" >&2
        exit 1
    fi
fi
# One unreachable source fails the update, though the packages may well be in another.
$sudo apt-get -qq update || echo 'Going on with the package lists as they are.' >&2
if [ -n "$missing" ]; then
    echo "Installing$missing"
    # shellcheck disable=SC2086 # a list of words
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing
fi
if [ -n "$nginx" ]; then
    mkdir -p build/nginx
    cd build/nginx
    # shellcheck disable=SC2086
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download $nginx
    for archive in *.deb; do dpkg-deb -x "$archive" .; done
fi

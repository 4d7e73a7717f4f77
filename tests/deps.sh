#!/bin/sh
# Installs what building and testing need, and what any of the goals lint and bench adds to that.
# usage: deps.sh [goal ...]
set -eu

libraries='zlib1g-dev libzstd-dev libbrotli-dev liblzma-dev libpng-dev'
packages="gcc libc6-dev make pkg-config $libraries bats python3 zstd brotli xz-utils ent"
for goal; do
    case $goal in
    lint) packages="$packages clang-format clang-tidy shellcheck mandoc zsh fish" ;;
    bench) packages="$packages python3-numpy time" ;;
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
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing" >&2
        exit 1
    fi
fi
echo "Installing$missing"
# One unreachable source fails the update, though the packages may well be in another.
$sudo apt-get -qq update || echo 'Going on with the package lists as they are.' >&2
# shellcheck disable=SC2086 # a list of words
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing

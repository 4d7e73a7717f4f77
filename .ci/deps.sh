#!/bin/sh
# Installs what building and testing need, and what each goal adds to that.
# usage: deps.sh [goal ...]
set -eu

libraries='zlib1g-dev libzstd-dev libbrotli-dev liblzma-dev libpng-dev libjansson-dev libxxhash-dev'

# Debian has libcurl for several TLS libraries, which conflict; any will do.
pkg-config --exists libcurl 2>/dev/null || libraries="$libraries libcurl4-openssl-dev"
packages="gcc libc6-dev make pkg-config $libraries"
testing='bats python3 zstd brotli xz-utils ent openssl zip git miller datamash sqlite3 parallel'
testing="$testing openssh-client libwrap0 rsync chromium netpbm webp libjxl-tools"
for goal; do
    case $goal in
    lint | analyze) packages="$packages clang-format clang-tidy shellcheck mandoc man-db zsh fish python3-venv libjxl-dev" ;;
    fuzz | sanitize) packages="$packages python3 clang libclang-rt-dev" ;;
    headers) packages="$packages python3-venv" ;;
    cross | portability) packages="$packages python3-venv clang clang-tidy libjxl-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user" ;;
    bench) packages="$packages python3 python3-numpy zstd ent time webp libjxl-tools libjxl-dev netpbm pigz libdeflate-tools zip" ;;
    esac
    case $goal in userland | portability) packages="$packages busybox original-awk" ;; esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt-get. Install your equivalents of these Debian packages:" >&2
    echo "    $packages $testing" >&2
    exit 0
fi

# The tests start servers of their own, on loopback. Installing those would also start them for all
# the world, so their packages are only unpacked, into the build folder.
servers='' testing_now=
has_server() {
    PATH=$PATH:/usr/sbin:build/servers/usr/sbin command -v "$1" >/dev/null
}
case " $* " in *' check '* | *' sanitize '* | *' threads '* | *' cross '* | *' userland '* | *' portability '* | ' deps ')
    packages="$packages $testing" testing_now=yes
    has_server nginx || servers='nginx nginx-light'
    has_server sshd || servers="$servers openssh-server"
    ;;
esac

missing=
for package in $packages; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done

# Run by root, sshd needs an account and an empty folder to give up its privileges to.
if [ -n "$testing_now" ] && [ "$(id -u)" -eq 0 ] && command -v useradd >/dev/null; then
    getent passwd sshd >/dev/null || useradd --system --home-dir /run/sshd --shell /usr/sbin/nologin sshd
    [ -d /run/sshd ] || mkdir -m 755 /run/sshd
fi
# Debian has neither ruff nor zig, so those come from pip, into the build folder too.
ruff='' zig=''
case " $* " in *' lint '*) PATH=$PATH:build/ruff/bin command -v ruff >/dev/null || ruff=ruff ;; esac
case " $* " in *' headers '* | *' portability '*) [ -d build/zig ] || zig=ziglang ;; esac
[ -n "$missing$servers$ruff$zig" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
    sudo=sudo
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing $servers" >&2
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
for package in $ruff $zig; do
    python3 -m venv "build/${package%lang}"
    "build/${package%lang}/bin/pip" -q --disable-pip-version-check install "$package"
done
if [ -n "$servers" ]; then
    mkdir -p build/servers
    cd build/servers
    # shellcheck disable=SC2086
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download $servers
    for archive in *.deb; do dpkg-deb -x "$archive" .; done
fi

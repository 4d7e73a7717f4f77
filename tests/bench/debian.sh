# shellcheck shell=bash
# What the scripts that gather files from Debian's packages share.

# enter_packages PACKAGE...: unpacks them in a temporary folder, and goes to its usr/share.
enter_packages() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work" || return
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@"
    for package in *.deb; do dpkg-deb -x "$package" .; done
    cd usr/share || return
}

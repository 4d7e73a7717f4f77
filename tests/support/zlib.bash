# shellcheck shell=bash

# The tools count classic zlib's sizes at levels 4 to 9, and Python and becost use the system's.
need_classic_zlib() {
    python3 -c 'import sys, zlib; sys.exit("zlib-ng" in zlib.ZLIB_RUNTIME_VERSION)' || skip 'the system has zlib-ng'
}

#!/usr/bin/env bats
# Seeded property tests of lib/, from tests/unit.
load support/common

@test "every histogram kernel agrees with a plain count" {
    "$BUILD/unit/histogram"
}

@test "workers give every task once, in order, within the backlog" {
    "$BUILD/unit/workers"
}

@test "a spool gives back what it was given, from memory or from its file" {
    "$BUILD/unit/spool"
}

@test "any text survives escaping, and any line splitting" {
    "$BUILD/unit/text"
}

@test "numbers are written as printf would, and read back" {
    "$BUILD/unit/numbers" | awk -F '\t' '$1 "" != $2 "" { print; bad = 1 } END { exit bad || NR < 100000 }'
}

@test "rANS comes within bytes of the information, and the image model decodes what it coded" {
    "$BUILD/unit/mix"
}

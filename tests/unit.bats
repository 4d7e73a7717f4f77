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

@test "a kind of piece that is rare at first stays in the sample" {
    "$BUILD/unit/sample"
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

# limits_of CGROUP MOUNT: the CPUs and the memory, given those lines of /proc/self.
limits_of() {
    mkdir -p self
    printf '%b\n' "$1" >self/cgroup
    printf '%b\n' "$2" >self/mountinfo
    "$BUILD/unit/cgroup" self
}

@test "CPU and memory limits are the tightest from the process's own cgroup upwards, v2 or v1" {
    mkdir -p v2/slice/job cpu/job memory/job
    echo 'max 100000' >v2/slice/job/cpu.max
    echo '250000 100000' >v2/slice/cpu.max
    echo 1000000 >v2/slice/job/memory.max
    echo 9000000 >v2/slice/memory.max
    same "$(limits_of 0::/slice/job "30 1 0:26 / $PWD/v2 rw - cgroup2 cgroup2 rw")" '3 1000000'
    same "$(limits_of 0::/ "30 1 0:26 / $PWD/v2 rw - cgroup2 cgroup2 rw")" '0 0'
    echo 200000 >cpu/job/cpu.cfs_quota_us
    echo 100000 >cpu/job/cpu.cfs_period_us
    echo -1 >cpu/cpu.cfs_quota_us
    echo 5000000 >memory/job/memory.limit_in_bytes
    same "$(limits_of '4:cpu,cpuacct:/job\n3:memory:/job' \
        "31 1 0:27 / $PWD/cpu rw - cgroup cgroup rw,cpu,cpuacct\n32 1 0:28 / $PWD/memory rw - cgroup cgroup rw,memory")" '2 5000000'
}

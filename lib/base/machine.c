#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

static pthread_once_t detected = PTHREAD_ONCE_INIT;
static bool avx2, avx512;

static void detect(void)
{
    const char *choice = getenv("BYTECOST_CPU");

    if (choice && strcmp(choice, "portable") == 0)
        return;
#if X86_KERNELS
    avx2 = __builtin_cpu_supports("avx2");
    avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
             __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg") &&
             __builtin_cpu_supports("gfni");
#endif
}

bool machine_has_avx2(void)
{
    pthread_once(&detected, detect);
    return avx2;
}

bool machine_has_avx512(void)
{
    pthread_once(&detected, detect);
    return avx512;
}

/* A control group's limit is "AMOUNT", "AMOUNT PERIOD", or begins with "max" if there is none. */
static uint64_t within_cgroup(const char *path, uint64_t amount)
{
    FILE *file = fopen(path, "r");
    char line[64], *rest;

    if (!file)
        return amount;
    if (fgets(line, sizeof line, file)) {
        uint64_t limit = strtoull(line, &rest, 10), period = strtoull(rest, NULL, 10);

        if (period)
            limit = (limit + period - 1) / period;
        if (limit)
            amount = MIN(amount, limit);
    }
    fclose(file);
    return amount;
}

int machine_cpus(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);

#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    return (int)within_cgroup("/sys/fs/cgroup/cpu.max", (uint64_t)MAX(count, 1));
}

uint64_t machine_memory(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        bytes = MIN(bytes, limit.rlim_cur);
    return within_cgroup("/sys/fs/cgroup/memory.max", bytes);
}

void machine_prefer_large_pages(void *memory, size_t size)
{
    size_t lead = -(uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);

#ifdef MADV_HUGEPAGE
    if (lead < size)
        madvise((char *)memory + lead, size - lead, MADV_HUGEPAGE);
#endif
}

#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/error.h"

static pthread_once_t detected = PTHREAD_ONCE_INIT;
static bool avx2, avx512, avx512_bitalg, fast_gather;

#if X86_KERNELS
#include <cpuid.h>

/* Older compilers have no name for it. */
static bool has_avx512_fp16(void)
{
    unsigned a, b, c, d;

    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && d >> 23 & 1;
}
#endif

static void detect(void)
{
    const char *choice = getenv("BYTECOST_CPU");

    if (choice && strcmp(choice, "portable") == 0)
        return;
#if X86_KERNELS
    avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    avx512 = !(choice && strcmp(choice, "avx2") == 0) && __builtin_cpu_supports("avx512bw") &&
             __builtin_cpu_supports("avx512vl");
    avx512_bitalg = avx512 && __builtin_cpu_supports("avx512bitalg") &&
                    __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                    __builtin_cpu_supports("gfni");
    fast_gather = avx512_bitalg && __builtin_cpu_is("intel") && has_avx512_fp16();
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

bool machine_has_avx512_bitalg(void)
{
    pthread_once(&detected, detect);
    return avx512_bitalg;
}

bool machine_has_fast_gather(void)
{
    pthread_once(&detected, detect);
    return fast_gather;
}

static uint64_t within_rlimit(int resource, uint64_t amount)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? MIN(amount, (uint64_t)limit.rlim_cur)
               : amount;
}

int machine_cpus(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);

#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    uint64_t quota = cgroup_cpus("/proc/self");
    return (int)MIN((uint64_t)MAX(count, 1), quota);
}

uint64_t machine_memory(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t quota = cgroup_memory("/proc/self");

#ifdef RLIMIT_AS
    bytes = within_rlimit(RLIMIT_AS, bytes);
#endif
    return within_rlimit(RLIMIT_DATA, MIN(bytes, quota));
}

bool machine_can_spare(int fd)
{
    enum { RESERVE = 24 }; /* for spools, pipes and the files of libraries */

    return (uint64_t)fd + RESERVE < within_rlimit(RLIMIT_NOFILE, UINT64_MAX);
}

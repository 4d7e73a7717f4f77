/* What this process may use of the machine. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The vector kernels are built where the compiler can target single functions. */
#if defined(__x86_64__) && (__GNUC__ >= 8 || __clang_major__ >= 8)
#define X86_KERNELS 1
#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#else
#define X86_KERNELS 0
#define FOR_AVX2
#endif

/* A loop that the compiler can vectorize is written once, as a KERNEL_BODY. It is called both from
 * plain code and from a FOR_AVX2 function, and so compiled for each. For the fuzzers, all those
 * copies would double the time of the build. */
#ifdef FUZZING
#define KERNEL_BODY static inline
#else
#define KERNEL_BODY __attribute__((always_inline)) static inline
#endif

/* All are false under BYTECOST_CPU=portable, and all but the first under BYTECOST_CPU=avx2. */
bool machine_has_avx2(void);
bool machine_has_avx512(void);        /* BW and VL, as since Skylake */
bool machine_has_avx512_bitalg(void); /* and VBMI, VBMI2 and GFNI, as since Ice Lake */
bool machine_has_fast_gather(void);   /* it beats separate loads, as since Sapphire Rapids */

/* CPUs within the affinity mask and the cgroup's quota. */
int machine_cpus(void);

/* Bytes of memory within the address-space limit and the cgroup's. */
uint64_t machine_memory(void);

/* Whether a descriptor that has just been opened leaves enough others, if it is kept open. */
bool machine_can_spare(int fd);

#endif

/* The limits of a Linux control group, in version 1 or 2. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

#include <stdint.h>

/* Each is the least over the process's own group and those above it, or UINT64_MAX. `process` is
 * its folder under /proc. */
uint64_t cgroup_cpus(const char *process);
uint64_t cgroup_memory(const char *process);

#endif

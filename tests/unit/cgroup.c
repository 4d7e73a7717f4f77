/* Prints the CPUs and the memory that a folder like /proc/self leads to; 0 for no limit. */
#include <inttypes.h>

#include "base/cgroup.h"
#include "unit.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    uint64_t cpus = cgroup_cpus(argv[1]), memory = cgroup_memory(argv[1]);

    printf("%" PRIu64 " %" PRIu64 "\n", cpus == UINT64_MAX ? 0 : cpus,
           memory == UINT64_MAX ? 0 : memory);
    return 0;
}

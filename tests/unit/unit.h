/* What the property tests share: a seeded generator and a check that says where it failed. */
#ifndef UNIT_H
#define UNIT_H

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    exit(1);
}

/* From 0 up to, but not including, `limit`. */
static inline size_t draw(size_t limit)
{
    static uint64_t counter;

    return (size_t)(splitmix64(counter++) % limit);
}

#endif

/* --rm: removing an input, once the output has been read back and matches it. */
#ifndef WEIGHTPACK_REMOVE_H
#define WEIGHTPACK_REMOVE_H

#include "base/workers.h"
#include "cli/watch.h"
#include "io/source.h"

struct removal {
    const char *input, *output;
    bool input_is_packed;
    struct source *base; /* or NULL */
    const struct watch *watch;
    struct budget budget;
};

/* Call before any work. The input must be a regular file, and the output must become one. */
bool removal_is_possible(const char *input, const char *output);

/* If anything is amiss, the input stays and the output is removed. */
bool remove_input(const struct removal *removal);

#endif

/* Walking containers within containers, down to leaves that cover every byte of a file once. */
#ifndef PARTS_LEAVES_H
#define PARTS_LEAVES_H

#include "parts/external.h"
#include "parts/extract.h"

struct leaf {
    const char *address; /* in which `offset` and `bytes` locate it */
    const char *within;  /* or NULL */
    const char *name, *method, *dtype, *shape;
    uint64_t offset, bytes, unpacked; /* the sizes may be UNKNOWN */
    uint64_t stored;                  /* its share of the file */
};

/* Starts zeroed, but for the first five. */
struct walk {
    bool (*visit)(void *context, const struct leaf *leaf); /* false ends the walk */
    /* Gets what is wrong at an address, from error_cause(). The walk goes on. */
    void (*report)(void *context, const char *address, bool is_fault);
    void *context;
    int levels;       /* how many containers deep to go; negative for as far as there are any */
    bool stored_only; /* leave what is compressed as it is, and other files alone */

    struct externals externals;
    struct allowance allowance;
    bool ended;
};

/* Walks a seekable source, whose path has `depth` parts. `name` is what a folder or a model calls
 * it, or NULL if it stands alone; only then does damage leave it without any leaf. */
void leaves_walk(struct walk *walk, struct source *source, const char *name, int depth);

#endif

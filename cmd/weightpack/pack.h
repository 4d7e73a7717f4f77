/* Packing a file or a folder, and estimating what that would give. */
#ifndef WEIGHTPACK_PACK_H
#define WEIGHTPACK_PACK_H

#include "cli/watch.h"
#include "codec/estimate.h"
#include "wpk/base.h"

struct packing {
    struct source *source;     /* seekable; of a folder, its tar */
    const char *folder;        /* the folder's own name, or NULL */
    const struct base *base;   /* or NULL */
    const struct watch *watch; /* may be NULL */
    struct budget budget;
};

/* Fails before the end is written if the source or the base has changed meanwhile. */
bool wpk_pack(const struct packing *packing, struct sink sink);

/* Finds all the copies and relatives, and codes a sample of the rest. */
bool wpk_estimate(const struct packing *packing, struct estimate *estimate);

#endif

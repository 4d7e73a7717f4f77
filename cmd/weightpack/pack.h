#ifndef WEIGHTPACK_PACK_H
#define WEIGHTPACK_PACK_H

#include "codec/estimate.h"

/* Both sources are seekable, and `base` may be NULL. */
bool wpk_pack(struct source *source, struct source *base, int threads, struct sink sink);

/* Finds all the copies, and codes a sample of the rest. */
bool wpk_estimate(struct source *source, struct source *base, int threads,
                  struct estimate *estimate);

#endif

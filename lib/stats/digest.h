/* XXH3, in its fastest form for this CPU. Only the tools that link libxxhash include this. */
#ifndef STATS_DIGEST_H
#define STATS_DIGEST_H

#include <xxhash.h>

#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#endif

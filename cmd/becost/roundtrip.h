/* One backend on one extent: encode, decode, compare. */
#ifndef BECOST_ROUNDTRIP_H
#define BECOST_ROUNDTRIP_H

#include "codec/codec.h"
#include "io/source.h"

struct cost {
    uint64_t packed, encode_ns, decode_ns, decode_memory;
    bool failed;
};

/* The source must be seekable. The stream is decoded as it is made and never stored. */
bool roundtrip_run(const struct backend *backend, struct source *source, uint64_t offset,
                   uint64_t size, struct cost *cost);

/* Sizes and times add up, memory is the larger, and a failure spoils the sum. */
void cost_add(struct cost *sum, const struct cost *cost);

#endif

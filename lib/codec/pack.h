/* Just the packed size, with no round trip. */
#ifndef CODEC_PACK_H
#define CODEC_PACK_H

#include "codec/codec.h"
#include "io/reader.h"

/* Whether the size is counted, with codec/deflate, and nothing is packed. */
bool pack_is_counted(const struct backend *backend);

bool pack_bytes(const struct backend *backend, struct span bytes, uint64_t *packed);

/* The size that becost would give for these extents one after another. The readers have no blocks
 * yet, and their sources are seekable. */
bool pack_readers(const struct backend *backend, struct reader *readers, size_t count,
                  uint64_t *packed);
bool pack_spool(const struct backend *backend, struct source *spool, uint64_t *packed);

/* The backend, set up to pack many small inputs quickly. */
struct backend pack_probe(struct backend backend);

#endif

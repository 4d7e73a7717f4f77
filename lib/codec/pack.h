/* Just the packed size, with no round trip. */
#ifndef CODEC_PACK_H
#define CODEC_PACK_H

#include "codec/codec.h"
#include "source.h"

bool pack_bytes(const struct backend *backend, struct span bytes, uint64_t *packed);

/* All of a seekable source, giving the size that becost would. */
bool pack_source(const struct backend *backend, struct source *source, uint64_t *packed);

/* The backend as it suits a great many small inputs. */
struct backend pack_probe(struct backend backend);

#endif

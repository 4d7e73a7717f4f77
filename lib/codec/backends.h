/* The backends by name: a codec, a level, and perhaps the codec's variant. */
#ifndef CODEC_BACKENDS_H
#define CODEC_BACKENDS_H

#include "codec/codec.h"

enum { MOST_BACKENDS = 128 };

struct backends {
    struct backend items[MOST_BACKENDS];
    size_t count;
};

/* Adds a backend, or the members of a set, unless they are there already. */
bool backends_add(struct backends *backends, const char *name);
void backends_add_all(struct backends *backends);

/* One backend; a set is refused. */
bool backend_named(const char *name, struct backend *backend);

/* Writes the names of the sets that hold the backend, with commas between. */
void backend_sets(const struct backend *backend, char *text, size_t size);

#endif

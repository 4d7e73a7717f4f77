/* The backends by name: a codec, a level, and perhaps the codec's variant. */
#ifndef BACKENDS_BACKENDS_H
#define BACKENDS_BACKENDS_H

#include "codec/codec.h"

/* Our own coders. The `hint` of their backends is the struct tiling of a bare tile stream. */
extern const struct codec codec_rice, codec_order0, codec_order1, codec_mix;

enum { MOST_BACKENDS = 256 };

struct backends {
    struct backend items[MOST_BACKENDS];
    size_t count;
};

/* Adds a backend, or the members of a set, unless they are there already. */
bool backends_add(struct backends *backends, const char *name);
/* The caller makes sure that there is room. */
void backends_add_one(struct backends *backends, const struct backend *backend);
const struct backend *backends_find(const struct backends *backends, const char *name);
void backends_add_all(struct backends *backends);

/* backends_add for each name. */
bool backends_add_each(struct backends *backends, const struct strings *names);

/* One backend; a set is refused. */
bool backend_named(const char *name, struct backend *backend);

/* Writes the names of the sets that hold the backend, with commas between. */
void backend_sets(const struct backend *backend, char *text, size_t size);

#endif

/* Copying a GGUF file's keys into a file of version 3, little-endian. */
#ifndef PARTCAT_GGUF_KEYS_H
#define PARTCAT_GGUF_KEYS_H

#include "parts/model/gguf.h"

/* An integer that takes the place of a key's value. */
struct gguf_setting {
    const char *key;
    uint64_t value;
    uint32_t type; /* GGUF_U16, GGUF_U32 or GGUF_I32 */
    bool required; /* it is added if the source lacks it */
    bool found;
};

/* The caller sets `bytes`, `settings` and `setting_count`. */
struct gguf_keys {
    struct sink bytes;
    struct gguf_setting *settings;
    size_t setting_count;

    uint64_t count, alignment;
    uint64_t shards; /* the source's split.count, or 0 */
};

bool gguf_keys_copy(struct gguf_keys *keys, struct container *source);

bool gguf_put_number(struct sink sink, size_t size, uint64_t number);
bool gguf_put_text(struct sink sink, const char *text);

#endif

/* The names of the parts of the original, and of those of the base that it refers to. Decoding
 * needs none of them. */
#ifndef WPK_NAMES_H
#define WPK_NAMES_H

#include "base/buffer.h"

struct named_part {
    uint64_t offset, size;
    const char *within, *name; /* either may be empty */
};

/* Starts zeroed. */
struct names {
    struct buffer parts[2]; /* in order and apart: those of the original, and those of the base */
    struct buffer text;     /* holds the strings, if they were parsed */
};

static inline size_t names_count(const struct names *names, bool in_base)
{
    return names->parts[in_base].size / sizeof(struct named_part);
}

/* Appends the table, which a names record has as a zstd frame. */
bool names_append(struct buffer *table, const struct names *names);
bool names_parse(struct names *names, struct span payload);

/* The part that has this byte. Between parts it gives the rest of the gap, with empty names. */
struct named_part names_find(const struct names *names, bool in_base, uint64_t offset);

/* WITHIN::NAME, or whichever of the two there is, for the caller to free. */
char *named_part_text(struct named_part part);
void names_free(struct names *names);

#endif

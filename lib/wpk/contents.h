/* A base's contents, which references into it count in: the bytes of its files in a row, without
 * the headers that have their modes and times. */
#ifndef WPK_CONTENTS_H
#define WPK_CONTENTS_H

#include "stats/digest.h"
#include "wpk/files.h"

/* A new state, for XXH3_freeState. */
XXH3_state_t *digest_create(uint64_t seed);
bool digest_range(struct source *source, uint64_t offset, uint64_t size, uint64_t seed,
                  uint64_t *digest);

/* A source of `size` bytes that has each file at its offset. They are in order and apart, and each
 * has a source. A read of any other byte fails. */
struct source *contents_create(const struct buffer *files, uint64_t size);

/* The same, after giving the files offsets that put them in a row. */
struct source *contents_in_a_row(struct buffer *files);

#endif

/* What identifies a file or a folder as a base, and what references into it count in. For a folder
 * that is the bytes of its files in a row, without the headers that have their modes and times. */
#ifndef WPK_CONTENTS_H
#define WPK_CONTENTS_H

#include "stats/digest.h"
#include "wpk/tar.h"

/* A new state, for XXH3_freeState. */
XXH3_state_t *digest_create(uint64_t seed);
bool digest_source(struct source *source, uint64_t seed, uint64_t *digest);

/* The seed of a folder's digest: a hash of its files' relative names and sizes. */
bool folder_seed(const struct buffer *files, uint64_t *seed);

/* The files of a folder's tar in a row. Their offsets are changed to those in the new source. */
struct source *contents_of_tar(struct source *tar, struct buffer *files);

#endif

/* What a packed file holds, as a seekable source. */
#ifndef WPK_ORIGINAL_H
#define WPK_ORIGINAL_H

#include "wpk/base.h"

/* The reader has just been opened, and `base` is NULL if it has none. `level` is how many bases
 * have led to it. A read of what a salvage has lost fails. */
struct source *original_open(struct wpk_reader *reader, struct source *base,
                             const struct base_settings *settings, size_t level);

#endif

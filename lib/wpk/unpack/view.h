/* The original of a .wpk file from version 2 on, as a seekable source. A read decodes only the
 * commands that give its bytes, and those that they refer to. */
#ifndef WPK_VIEW_H
#define WPK_VIEW_H

#include "wpk/index.h"

/* Reads the index. It keeps a share of the base's contents, which are NULL if the file has no base.
 * `level` is how many bases have led to this file; the more, the less memory it gets. */
struct source *view_open(struct source *packed, struct source *base, size_t level);

const struct index *view_index(const struct source *view);

#endif

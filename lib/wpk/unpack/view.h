/* The original of a .wpk file of version 2, as a seekable source. A read decodes only the commands
 * that give its bytes, and those that they refer to. */
#ifndef WPK_VIEW_H
#define WPK_VIEW_H

#include "wpk/index.h"
#include "wpk/reader.h"

/* Gives the base of the file, of which only `packed` and `header` are set, or NULL. */
typedef struct source *base_finder(const struct wpk_reader *file, int level);

/* Reads the index. The base is looked for when it is first needed. `level` is how many bases have
 * led to this file; the more, the less memory it gets. */
struct source *view_open(struct source *packed, base_finder *find_base, int level);

const struct index *view_index(const struct source *view);

#endif

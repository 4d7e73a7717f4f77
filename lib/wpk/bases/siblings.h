/* The .wpk files of one folder, by the digests that they record of what they hold. */
#ifndef WPK_SIBLINGS_H
#define WPK_SIBLINGS_H

#include "wpk/format.h"

/* Starts zeroed. */
struct siblings {
    bool is_read;
    struct strings paths; /* in version order, and owned */
    struct buffer holders;
};

struct holder {
    uint64_t digest;
    size_t file; /* in `paths` */
};

/* Reads the start of each. `folder` is empty or ends with a slash. Files that cannot be read are
 * passed over. */
bool siblings_read(struct siblings *siblings, const char *folder);
void siblings_free(struct siblings *siblings);

/* The files that hold the rarest of the digests that an update needs. */
const struct holder *siblings_for(const struct siblings *siblings, const struct wpk_header *update,
                                  size_t *count);

#endif

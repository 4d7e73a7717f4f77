#ifndef PARTS_ARCHIVE_TAR_LINKS_H
#define PARTS_ARCHIVE_TAR_LINKS_H

#include "parts/parts.h"

/* The member that a link leads to, which may be a folder. Leaves a `state` in the listing. */
struct part *tar_follow_link(struct listing *listing, const struct part *link);
void tar_links_release(void *state);

#endif

/* What the two files of the .wpk format share. */
#ifndef PARTS_WPK_H
#define PARTS_WPK_H

#include "parts/parts.h"
#include "parts/spending.h"
#include "wpk/index.h"

struct wpk_listing {
    struct source *packed;   /* under the address by which its base is looked for */
    struct source *original; /* NULL for version 1 */

    /* The segment that wpk_spent has read last, if `entry` is not NULL. */
    const struct index_entry *entry;
    struct record record;
    struct segment segment;
    struct spending frame; /* of its literals; `plain` is owned, and NULL until they are needed */
};

/* wpk_spending.c: as `spent` in struct format. */
bool wpk_spent(struct listing *listing, uint64_t offset, uint64_t *packed);
void wpk_forget_segment(struct wpk_listing *wpk);

/* wpk_spending.c: marks the end of each command of a file of version 1. */
bool wpk_mark_version_1(struct source *packed, struct spending *spending);

#endif

/* What the files of the walk share. */
#ifndef PARTS_LEVEL_H
#define PARTS_LEVEL_H

#include "parts/cover.h"
#include "parts/leaves.h"

/* A container that is being walked. */
struct level {
    struct walk *walk;
    struct listing *listing;
    struct source *source; /* or NULL for a listing that a part holds, which needs no bytes */
    const char *address;
    struct leaf self;      /* what the container would be as a leaf */
    const char *within;    /* of its own leaves */
    const char *container; /* likewise */
    int depth, levels;     /* the parts in its address, and the containers that it lies in */
    bool models;           /* which of the two passes this is; see walk_listing */
    bool two_passes;

    const struct level *outer; /* or NULL */
    struct stretch place;      /* in that one */
    struct spending *spending; /* if it was unpacked from there */
    uint64_t charged;          /* where in the file the leaves of this pass have got to */
};

/* leaves.c: hands over a leaf. Returns false if the walk has ended. */
bool walk_emit(struct walk *walk, const struct leaf *leaf);

/* level.c. These two report error_cause(). */
void level_report_fault(const struct level *level, bool damaged);
void level_report_notice(const struct level *level);

/* What the bytes from the last leaf of a pass to `end` take of the file. These add up exactly. */
void level_start_charging(struct level *level);
uint64_t level_charge(struct level *level, uint64_t end);

/* companions.c: notes the other files that a container needs, and takes from them what it lacks.
 * Returns how many external files were known before. */
size_t level_note_companions(struct level *level);

/* Reports those from that number on which an archive lacks. */
void level_settle_companions(struct level *level, size_t from);

#endif

/* The rows of -s: what each part of the original takes in a .wpk file. */
#ifndef WEIGHTPACK_SHARES_H
#define WEIGHTPACK_SHARES_H

#include "base/intern.h"
#include "wpk/reader.h"

#define SHARE_COLUMNS "part bytes packed ratio_pct coding within relative"

/* Starts zeroed. */
struct shares {
    struct intern_table parts, labels;
    struct buffer rows, label_bytes, key;
};

/* Some bytes of one part. */
struct stretch_share {
    const char *within, *part;     /* either may be empty */
    const char *coding, *relative; /* the latter may be empty */
    uint64_t bytes, packed;
};

bool shares_add(struct shares *shares, struct stretch_share stretch);

/* What the parts leave of the file's size is the row (framing). */
void shares_print(const struct shares *shares, const char *path, uint64_t file_size);
void shares_free(struct shares *shares);

/* summary.c: checks a packed file that has just been opened, and prints its rows. */
bool wpk_print_parts(struct wpk_reader *reader);

#endif

#ifndef PARTLS_PARTLS_H
#define PARTLS_PARTLS_H

#include "parts/leaves.h"
#include "resolve.h"

#define PART_COLUMNS "part offset bytes unpacked packed ratio_pct method dtype shape"
#define LEAF_COLUMNS "within stored values strides aliases error container"
#define LONG_COLUMNS "key others entry link"

/* rows.c: each prints those columns, and leaves the row open. The second starts with the first. */
void print_part(const char *address, const struct part *part);
void print_leaf_columns(const char *address, const struct leaf *leaf);
void print_long_columns(const struct leaf *leaf);

struct plain_settings {
    bool gaps, offsets, external;
};

/* plain.c */
bool list_parts(struct listing *listing, const char *address, struct plain_settings settings);

/* extract.c: writes the part that `path` names, which may be a part of a part, to standard output.
 * `format` is that for which the listing was opened. */
bool extract_path(struct listing *listing, const char *path, int format);

struct recursive_settings {
    int levels; /* as in struct walk, and so is `tee` */
    struct sink tee;
    bool is_long;
    const char *shown_as; /* in place of the operand, or NULL */
};

/* recursive.c. It complains for itself. Returns whether all was read and sound. */
bool list_leaves(struct resolver *resolver, const char *address,
                 struct recursive_settings settings);

/* shards.c: whether a file is named as the index of a sharded model. */
bool shards_may_be_index(const char *address);

/* Notes the files that it names. `is_index` tells whether it is one after all, even a damaged one.
 */
bool shards_note(struct source *index, struct externals *externals, bool *is_index);

/* serve.c: answers the requests of io/message.h, on standard output, until they end. */
_Noreturn void serve(struct resolver *resolver);

#endif

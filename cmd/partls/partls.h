#ifndef PARTLS_PARTLS_H
#define PARTLS_PARTLS_H

#include "parts/leaves.h"
#include "resolve.h"

#define PART_COLUMNS "part offset bytes unpacked packed ratio_pct method dtype shape"

/* rows.c: those columns of a row, which is left open. */
void print_part(const char *address, const struct part *part);
void print_size(uint64_t size);

struct plain_settings {
    bool gaps, offsets, external;
};

/* plain.c */
bool list_parts(struct listing *listing, const char *address, struct plain_settings settings);

/* extract.c: writes the part that `path` names, which may be a part of a part, to standard output.
 * `format` is that for which the listing was opened. */
bool extract_path(struct listing *listing, const char *path, int format);

/* recursive.c. `levels` is as in struct walk. It complains for itself. */
void list_leaves(struct resolver *resolver, const char *address, int levels, const char *shown_as);

/* shards.c: whether a file is named as the index of a sharded model. */
bool shards_may_be_index(const char *address);

/* Notes the files that it names. `is_index` tells whether it is one after all, even a damaged one.
 */
bool shards_note(struct source *index, struct externals *externals, bool *is_index);

/* serve.c: answers the requests of io/message.h, on standard output, until they end. */
_Noreturn void serve(struct resolver *resolver);

#endif

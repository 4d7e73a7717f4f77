/* Files that another file names: a model's data files, and the shards of an index. */
#ifndef PARTS_EXTERNAL_H
#define PARTS_EXTERNAL_H

#include "parts/parts.h"

/* The address of `file` in the folder of `address`, for the caller to free. Since the name comes
 * from a file, one that leads out of that folder is refused. */
char *external_address(const char *address, const char *file);

/* Whether the last name of an address, less a URL's query, has this suffix. */
bool address_ends_with(const char *address, const char *suffix);

/* Whether a file of this name may be a model with data files. */
bool may_name_other_files(const char *name);

struct external {
    char *address, *file;
    char *named_by;          /* the address of the first file that names it */
    struct buffer parts;     /* those that models have in it */
    const char *format_name; /* of those models */
    bool listed;
};

/* Starts zeroed. */
struct externals {
    struct intern_table addresses;
    struct buffer files;
};

/* Notes that the file at `address` names `file`, and has `part` in it unless that is NULL. */
struct external *externals_add(struct externals *externals, const char *address, const char *file,
                               const struct part *part);

/* Notes a file that belongs to the one at `named_by`, and describes itself. */
bool externals_add_address(struct externals *externals, const char *named_by, const char *address);

/* NULL if no file has named this one. Both are valid until the next externals_add. */
struct external *externals_find(const struct externals *externals, const char *address);

static inline struct external *externals_at(const struct externals *externals, size_t number)
{
    return (struct external *)externals->files.data + number;
}

void externals_free(struct externals *externals);

/* As listing_open, for a detailed listing of the parts that have been noted. */
bool external_list(const struct external *external, struct listing *listing, struct source *source);

#endif

/* Walking containers within containers, down to leaves that cover every byte of a file once. */
#ifndef PARTS_LEAVES_H
#define PARTS_LEAVES_H

#include "parts/external.h"
#include "parts/extract.h"
#include "parts/model/distcp.h"

struct leaf {
    const char *address; /* in which `offset` and `bytes` locate it */
    const char *within;  /* or NULL */
    const char *name, *method, *dtype, *shape;
    uint64_t offset, bytes, unpacked; /* the sizes may be UNKNOWN */
    uint64_t stored;                  /* what it takes of the file */
    const char *strides, *aliases;    /* as in a part */
    const char *error;                /* one of these, if it could not be opened; or NULL */
    const char
        *container;     /* the names of the formats around it, joined as in an address; or NULL */
    const char *format; /* its own, if that is known and was not opened; or NULL */
    const struct listing *listing; /* of the container that holds it, or NULL */
    const struct part *part;       /* or NULL */
};
extern const char leaf_damaged[], leaf_unreadable[];

/* An empty leaf for a file that the one at `address` names, and that is not there. It has that
 * address so that the tools that measure can open it, and pass its error on. */
static inline struct leaf leaf_of_missing(const char *address, const char *file)
{
    return (struct leaf){
        .address = address, .name = file, .method = "store", .error = leaf_unreadable};
}

/* Starts zeroed, but for the fields up to the empty line. */
struct walk {
    bool (*visit)(void *context, const struct leaf *leaf); /* optional; false ends the walk */
    /* Gets what is wrong at an address, from error_cause(). The walk goes on. */
    void (*report)(void *context, const char *address, bool is_fault);
    void *context;
    int levels;       /* how many containers deep to go; negative for as far as there are any */
    bool stored_only; /* leave what is compressed as it is, and other files alone */
    bool always_leaf; /* a file that stands alone is a leaf even if it is damaged */
    struct sink tee;  /* optional: gets what such a file unpacks to, if it is gzip, zstd or xz */
    /* Optional. Gets each stored tensor, aliases too, and its offset in its leaf's address. */
    bool (*visit_tensor)(void *context, const struct part *part, uint64_t offset);
    /* Optional. Opens a file that says more of the one being walked. */
    struct source *(*open)(void *context, const char *address);
    const struct strings *operands; /* optional: the addresses that get walks of their own */

    struct externals externals;
    struct distcp_names names;
    char *names_address;
    struct allowance allowance;
    uint64_t size;     /* of the file that is being walked */
    const char *error; /* the kind of the latest fault, as in a leaf */
    bool ended;
};

/* Walks a seekable source, whose path has `depth` parts. `name` is what a folder or a model calls
 * it, or NULL if it stands alone; only then does damage leave it without any leaf. */
void leaves_walk(struct walk *walk, struct source *source, const char *name, int depth);

/* Needless after a walk that is `stored_only` and has no `open`. */
void leaves_free(struct walk *walk);

#endif

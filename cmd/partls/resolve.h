/* Opening addresses. What is unpacked on the way is kept in one spool, so that however many
 * addresses lead through a part, it is unpacked once. */
#ifndef PARTLS_RESOLVE_H
#define PARTLS_RESOLVE_H

#include "http.h"
#include "io/address.h"
#include "parts/parts.h"

/* An address that was used lately, with its listings once they are needed. */
struct resolved {
    struct source *source;
    struct listing *listings[2]; /* plain and detailed */
    uint64_t used;
};

/* Starts zeroed, but for `http`. */
struct resolver {
    struct http_options http;
    struct resolved recent[2 * ADDRESS_DEPTH];
    uint64_t clock;
    bool missing; /* the latest URL was not found */
    struct source *spool;
    struct intern_table addresses;
    struct buffer records; /* one for each of those */
};

/* The source is seekable, unless the address is just a pipe. `depth` gets its number of parts. */
struct source *resolver_open(struct resolver *resolver, const char *address, int *depth);

/* The same. But if the address is of a compressed part whose tensors its container knows, that is
 * not unpacked: the result is NULL, and `member` is valid until the resolver is used again. */
struct source *resolver_open_or_describe(struct resolver *resolver, const char *address,
                                         const struct part **member);
void resolver_free(struct resolver *resolver);

/* The part whose key, or in a detailed listing whose name or label, starts the path; or NULL. A
 * name may have separators, so the longest wins. `size` gets its length in the path. */
struct part *resolver_find(struct listing *listing, const char *path, size_t *size);

/* The part that has its bytes: itself, or the one that a link leads to. Fails for a folder. */
struct part *resolver_follow(struct listing *listing, struct part *named);

#endif

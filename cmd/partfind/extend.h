/* Extending seeds to the pieces of a file that hold a tensor. */
#ifndef PARTFIND_EXTEND_H
#define PARTFIND_EXTEND_H

#include "keyset.h"

/* A stretch that a tensor seems to hold. Claims overlap where tensors are alike. */
struct claim {
    uint64_t offset, end; /* from the start of the input */
    uint64_t strength;    /* the bytes that match in a row there, zeros aside */
    struct finding *finding;
};

/* What is found of one tensor in one type. Starts zeroed, but for its guess. */
struct finding {
    struct guess guess;
    struct census census;     /* of the source */
    uint64_t nonzeros, zeros; /* the values in its pieces */
    uint64_t longest_zeros;   /* within a piece, in bytes */
    struct buffer claims;
    uint64_t won; /* the bytes of those that no other tensor has taken */
};

/* `filter_limit` is for keyset_build. */
bool extend_seeds(struct finding *finding, const struct stored *input, uint64_t filter_limit);

#endif

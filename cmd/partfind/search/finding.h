/* What is found of one tensor in one type, with one constant: its seeds, and the stretches that it
 * claims. */
#ifndef PARTFIND_SEARCH_FINDING_H
#define PARTFIND_SEARCH_FINDING_H

#include "seeds.h"

/* A tensor's values as the file would have them. */
struct census {
    const struct value_type *type; /* of integers, the one that suits them with their constant */
    uint64_t nonzeros, zeros, leading_zeros;
    uint64_t checksum; /* of symbols_checksum */
    bool varied;       /* enough for no other tensor to have the same values by chance */
};

/* The values in the pieces that a tensor has won. */
struct found_values {
    uint64_t pieces, nonzeros, zeros;
    uint64_t longest_zeros, fewest_after; /* in a row: within a piece, and after one */
};

struct finding {
    const struct tensor *tensor;
    struct seed *seeds; /* they differ only in their layouts, and ascend */
    size_t seed_count;
    struct census census;
    struct buffer claims;
    uint64_t won; /* the bytes of those that no other tensor has taken */
    struct found_values found;
};

/* Added to the strength of a claim that has all of a tensor's values. */
#define WHOLE (UINT64_C(1) << 63)

/* Claims overlap where tensors are alike. */
struct claim {
    uint64_t offset, end; /* from the start of the input */
    uint64_t strength;    /* the bytes that match in a row there, zeros aside */
    struct finding *finding;
    uint64_t zeros; /* its zero bytes, once padding_add has counted them */
};

/* Counts the hits of each layout into `hits`, which starts zeroed, and returns the most. */
uint64_t finding_count_hits(const struct finding *finding, uint64_t hits[MOST_LAYOUTS]);

/* Whether it has too many seeds for chance. */
bool finding_is_likely(const struct finding *finding);

bool finding_take_census(struct finding *finding);

#endif

/* What has changed since the base, and whether that is within the limits. */
#ifndef BYTECOST_CHANGES_H
#define BYTECOST_CHANGES_H

#include "operand.h"

struct changes {
    const struct operand *base;
    struct rows *parts; /* as sizediff prints them */
    struct rows *kinds; /* part rows old new change change_pct status note, the largest first */
    uint64_t same_size, same_size_bytes; /* the parts with other bytes, and their size */

    bool compared_bytes;
    uint64_t measured, novel; /* the new version's bytes, and those that the old one lacks */
};

void changes_find(struct operand *operand, const struct operand *base);

struct verdict {
    bool within;
    struct strings reasons; /* why it is not */
};

/* `limits` are options of sizediff. Without a base they can only be a budget. Complains of each
 * limit that is passed. */
void verdict_find(struct operand *operand, const struct operand *base,
                  const struct strings *limits);

#endif

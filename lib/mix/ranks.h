/* A deep image that uses few of its values, as one widened from 8 or 10 bits does, is coded by
 * their ranks. Otherwise every sample would pay for the gaps between them. */
#ifndef MIX_RANKS_H
#define MIX_RANKS_H

#include "image/image.h"
#include "mix/ans.h"

/* Zeroed, no value is used. */
struct ranks {
    bool used[UINT16_MAX + 1];
    uint16_t table[UINT16_MAX + 1]; /* to ranks when encoding, and from them when decoding */
};

void ranks_note(struct ranks *ranks, const uint16_t *samples, size_t count);

/* Whether an image of this shape has gaps that are worth closing. */
bool ranks_pay(const struct ranks *ranks, const struct shape *shape);

/* Codes which values are used, fills the table, and lowers the maxval to the highest rank. */
bool ranks_code(struct ranks *ranks, struct ans *ans, struct shape *shape);

void ranks_apply(const struct ranks *ranks, uint16_t *samples, size_t count);

#endif

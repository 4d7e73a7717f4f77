/* Histogram packing: an image that uses few of its values, as one widened from 8 or 10 bits does,
 * is coded by their ranks. Otherwise every sample would pay for the gaps between them. */
#ifndef MIX_VALUE_MAP_H
#define MIX_VALUE_MAP_H

#include "image/image.h"
#include "mix/ans.h"

/* Zero-initialize; no value is then in use. */
struct value_map {
    bool used[UINT16_MAX + 1];
    uint16_t table[UINT16_MAX + 1]; /* to ranks when encoding, and from them when decoding */
};

void value_map_note(struct value_map *map, const uint16_t *samples, size_t count);

/* How many values up to `most` are in use. */
uint32_t value_map_count(const struct value_map *map, uint32_t most);

/* Whether an image of this shape has gaps that may be worth closing. */
bool value_map_may_pay(const struct value_map *map, const struct shape *shape);

/* Codes which values are used, fills the table, and lowers the maxval to the highest rank. */
bool value_map_code(struct value_map *map, struct ans *ans, struct shape *shape);

void value_map_apply(const struct value_map *map, uint16_t *samples, size_t count);

#endif

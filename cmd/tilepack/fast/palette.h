/* Colour indexing: a band of at most 256 colours as one channel of indexes. They are in the order
 * of brightness, so that neighbouring pixels still have close values. */
#ifndef TILEPACK_FAST_PALETTE_H
#define TILEPACK_FAST_PALETTE_H

#include "band.h"
#include "mix/ans.h"

enum { LEAST_COLORS = 2, MOST_COLORS = 256 };

/* Up to this count in a struct content there may be a palette, since it counts some colours twice.
 */
enum { MOST_SAMPLED_COLORS = 2 * MOST_COLORS };

struct palette {
    uint32_t count;               /* 0 if the band has no palette */
    uint32_t colors[MOST_COLORS]; /* as colors.h has them */
};

/* Fills in the palette, and a byte of `indexes` for each pixel. The band has 8 bits or fewer. */
bool palette_find(struct palette *palette, const struct band *band, uint8_t *indexes);

/* Codes it in the direction of `ans`, and turns the band's shape into that of its indexes. */
bool palette_code(struct palette *palette, struct ans *ans, struct shape *shape);

/* The band's first bytes are its indexes, which this replaces by their colours. */
bool palette_undo(const struct palette *palette, const struct band *band);

#endif

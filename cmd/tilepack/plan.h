/* One way to pack an image, and packing it that way. */
#ifndef TILEPACK_PLAN_H
#define TILEPACK_PLAN_H

#include "header.h"
#include "picture.h"

enum modes { MODES_BY_STRIP, MODES_LITERAL, MODES_MED, MODE_CHOICES };

struct tile_cost {
    uint32_t x, y, width, height;
    double bits;
};

/* The header has the whole image's shape, even when the picture is a sample. */
struct plan {
    struct tpk_header header;
    enum modes modes;  /* mix ignores it */
    unsigned handicap; /* as in struct trial */
};

/* Hands `sink` the payload. */
bool plan_pack(const struct plan *plan, const struct picture *picture, struct sink sink);

/* Gets the bits that a tile takes. */
typedef void tile_cost_use(void *context, struct tile_cost cost);

/* Packs under mix, and keeps only the costs. */
bool plan_map(const struct plan *plan, const struct picture *picture, tile_cost_use *use,
              void *context);

#endif

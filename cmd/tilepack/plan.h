/* One way to pack an image, and packing it that way. */
#ifndef TILEPACK_PLAN_H
#define TILEPACK_PLAN_H

#include "header.h"
#include "picture.h"

enum modes { MODES_BY_STRIP, MODES_LITERAL, MODES_MED, MODE_CHOICES };

/* The header has the whole image's shape, even when the picture is a sample. */
struct plan {
    struct tpk_header header;
    enum modes modes; /* of no use to mix */
};

/* Hands `sink` the payload. */
bool plan_pack(const struct plan *plan, const struct picture *picture, struct sink sink);

#endif

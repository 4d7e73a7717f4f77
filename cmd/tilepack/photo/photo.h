/* The coder for photographs: an adaptive linear predictor, and rANS under static tables that the
 * size of the nearby errors selects. It works on 16 rows at once, one in each vector lane. */
#ifndef TILEPACK_FAST_PHOTO_H
#define TILEPACK_FAST_PHOTO_H

#include "mix/ans.h"
#include "tilepack/fast/band.h"

/* The tables go through `ans`, which these then finish. The residuals follow its bytes. */
bool photo_encode(const struct band *band, struct ans *ans);
bool photo_decode(const struct band *band, struct ans *ans);

uint64_t photo_decode_memory(const struct shape *shape);

#endif

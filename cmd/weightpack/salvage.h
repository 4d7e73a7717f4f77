#ifndef WEIGHTPACK_SALVAGE_H
#define WEIGHTPACK_SALVAGE_H

#include "wpk/unpack/unpack.h"

/* After a salvage that has met damage or lost bytes: names each part that has lost bytes, and
 * complains. */
void report_losses(const struct wpk_reader *reader, const struct buffer *lost);

#endif

/* One part's bytes, unpacked and checked. */
#ifndef PARTS_EXTRACT_H
#define PARTS_EXTRACT_H

#include "parts/parts.h"

bool part_extract(struct listing *listing, struct part *part, struct sink sink);

#endif

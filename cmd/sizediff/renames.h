/* Joining a part that is new to one that is gone. */
#ifndef SIZEDIFF_RENAMES_H
#define SIZEDIFF_RENAMES_H

#include "comparison.h"

/* Those that have the same hash. */
bool renames_by_hash(struct comparison *comparison);

/* Files whose paths differ only in their numbers, as app-1.2.js and app-1.3.js do. */
bool renames_by_version(struct comparison *comparison);

#endif

/* Finding a tensor that lies in pieces, or of which only a part is there. */
#ifndef PARTFIND_SEARCH_EXTEND_H
#define PARTFIND_SEARCH_EXTEND_H

#include "finding.h"

/* Claims the stretches around the seeds that have the tensor's keys. `filter_limit` is for
 * keyset_build. */
bool extend_seeds(struct finding *finding, const struct stored *input, uint64_t filter_limit);

#endif

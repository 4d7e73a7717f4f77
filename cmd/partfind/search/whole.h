/* Finding the copies of a tensor that lie in one piece. */
#ifndef PARTFIND_SEARCH_WHOLE_H
#define PARTFIND_SEARCH_WHOLE_H

#include "finding.h"

/* Claims each stretch around the seeds that has exactly the tensor's values, in any order and with
 * any zeros between them. */
bool whole_claim(struct finding *finding, const struct stored *input);

#endif

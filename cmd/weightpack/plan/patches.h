/* Runs of bytes without a type that may be coded as a patch on the base. */
#ifndef WEIGHTPACK_PATCHES_H
#define WEIGHTPACK_PATCHES_H

#include "plan.h"

/* For a plan that has its regions and its repeats. */
struct patcher *patcher_create(const struct plan *plan);
void patcher_free(struct patcher *patcher);

/* Marks the runs among the pieces of a segment that is whole. */
void patcher_plan(struct patcher *patcher, const struct planned_segment *segment);

#endif

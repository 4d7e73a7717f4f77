/* What lies in the parts that have no declared type: a model's tensors, or classes of windows. */
#ifndef BYTECOST_CONTENTS_H
#define BYTECOST_CONTENTS_H

#include "operand.h"

/* Sets `contents` for each leaf in which partfind finds tensors of these models. */
void contents_find_tensors(struct operand *operand, const struct strings *sources);

/* The leaf's `contents`, or else its bytes by class. */
const struct rows *contents_of(const struct leaf *leaf);

/* Adds a row for each thing in a leaf, in place of the leaf's own. They share its `stored`. */
void contents_add_rows(struct rows *to, const struct leaf *leaf, const struct rows *contents);

#endif

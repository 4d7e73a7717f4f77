/* Finding the tensors that need no bytes, since another has their values. */
#ifndef PARTCAT_TIES_H
#define PARTCAT_TIES_H

#include "model.h"

struct tie_rules {
    bool compare; /* read a copy and its original, and do not rely on the table */
    /* Whether the output can say that `name` stands for another. */
    bool (*allows)(void *context, const char *name);
    void *context;
};

/* Sets `tied_to`. */
bool ties_find(struct model *model, const struct tie_rules *rules);

#endif

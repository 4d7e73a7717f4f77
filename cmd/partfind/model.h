/* The tensors that are looked for. */
#ifndef PARTFIND_MODEL_H
#define PARTFIND_MODEL_H

#include "cli/input.h"
#include "layouts.h"

struct tensor {
    char *name, *dtype, *shape;
    uint64_t values, bytes;
    const struct value_type *type; /* NULL if it is not looked for */
    struct stored stored;
    struct axes axes;
    size_t original; /* the first tensor with the same bytes, which may be this one */
};

/* Starts zeroed. */
struct model {
    struct buffer tensors;
    size_t count;
    struct source *spool; /* for the tensors that can be read only once */
};

static inline struct tensor *model_tensor(const struct model *model, size_t number)
{
    return (struct tensor *)model->tensors.data + number;
}

/* Adds the tensors that `partls -R` lists. */
bool model_add_source(struct model *model, const char *address);
void model_release(struct model *model);

#endif

/* The model that is to be written: its tensors, and where their values lie. */
#ifndef PARTCAT_MODEL_H
#define PARTCAT_MODEL_H

#include "base/intern.h"
#include "origins.h"

/* The row that a tensor came with, and what dupcost said of it. */
struct row {
    const char *part, *copy_of, *hash; /* `copy_of` and `hash` may be NULL */
    bool transposed;
    uint64_t offset;
};

struct tensor {
    const char *name;
    const char *dtype, *shape, *strides; /* as in a tensor_view, but never with "be" */
    bool big_endian;
    struct origin *origin;
    uint64_t offset, bytes; /* in the origin, from its first value to the end of its last */
    struct row row;

    const char *type;       /* in the output */
    uint64_t size;          /* its bytes there */
    struct tensor *tied_to; /* it takes no bytes, since that one has its values */
};

/* Starts zeroed, but for `prefix`. */
struct model {
    const char *prefix; /* to take off the names, or NULL */

    struct origins origins;
    struct tensor *tensors;
    size_t count;
    struct intern_table names; /* of the tensors, in their order */
    bool has_added_alias;
    uint64_t row_bytes, other_rows;
    const char *first_other; /* the part of the first row that is no tensor */

    struct buffer room;   /* for `tensors` */
    struct strings texts; /* owned */
};

/* A copy that lasts as long as the model. */
const char *model_text(struct model *model, const char *text, size_t length);
const char *model_strip(const struct model *model, const char *name);

/* Takes the tensor that a view describes, to be written as `format`. The view's texts must last. */
bool model_add(struct model *model, struct origin *origin, const struct tensor_view *view,
               const struct row *row, const char *format);
/* Gives a tensor another name, unless that is taken. The tensors may move. */
bool model_add_alias(struct model *model, const char *name, const struct tensor *tensor);
const struct tensor *model_find(const struct model *model, const char *name);
void model_free(struct model *model);

/* 8 for q8_0, 4 for q4_0, and 0 for any other type. */
unsigned block_bits(const char *type);

static inline bool tensor_is_converted(const struct tensor *tensor)
{
    return strcmp(tensor->type, tensor->dtype) != 0;
}

/* Puts a tensor's name or an address before the latest error, and returns false. */
static inline bool fail_in(const char *name)
{
    if (!error_is(ERROR_MEMORY))
        error_reword("%.300s: %s", name, error_cause());
    return false;
}

#endif

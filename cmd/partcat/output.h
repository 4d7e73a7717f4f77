/* The formats that can be written. Each makes a header, and says how the data follows it. */
#ifndef PARTCAT_OUTPUT_H
#define PARTCAT_OUTPUT_H

#include "values.h"

/* The caller sets the fields from `untie` to `header`, and frees the arrangement's `tensors`. */
struct output {
    bool untie;
    bool estimating;       /* so no values are read, and no notice is given */
    struct source *header; /* an empty spool */
    struct arrangement arrangement;
};

/* Each fails, naming it, if the format cannot hold a tensor. */
bool safetensors_plan(struct model *model, struct output *output);
bool gguf_plan(struct model *model, struct output *output);

#endif

/* A shard of torch.distributed.checkpoint: one zip of torch.save after another, each with a tensor
 * or some other object. Only the pickle `.metadata` beside it has their names. */
#ifndef PARTS_MODEL_DISTCP_H
#define PARTS_MODEL_DISTCP_H

#include "parts/parts.h"

/* For a container that starts as a zip does. */
bool is_distcp(struct container *container);

/* Starts zeroed. */
struct distcp_names {
    struct intern_table places; /* an offset, and then a file's name */
    struct intern_table keys;   /* of the state dictionary */
    struct buffer items;        /* for each place */
    struct buffer counts;       /* for each key, of its items, as size_t */
};

bool distcp_names_read(struct distcp_names *names, struct source *metadata);
void distcp_names_free(struct distcp_names *names);

/* Labels the items of a shard whose file has this name. A piece of a tensor gets the index at which
 * it starts, as in weight@64x0. */
bool distcp_label(const struct distcp_names *names, struct span file, struct listing *listing);

#endif

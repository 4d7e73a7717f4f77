/* PyTorch checkpoints. A pickle describes the tensors, each a view of a storage; the storages'
 * bytes are members of a zip, or follow the pickle in the older format. */
#ifndef PARTS_MODEL_TORCH_H
#define PARTS_MODEL_TORCH_H

#include "parts/encoding/pickle.h"
#include "parts/parts.h"

struct view {
    char *name, *shape;
    const char *dtype;
    size_t storage, order;
    uint64_t offset, bytes; /* within the storage */
};

struct storage {
    const char *dtype;  /* NULL for a class that we do not know */
    struct view *views; /* by offset, the longer first */
    size_t count;
};

/* Starts zeroed. */
struct checkpoint {
    struct intern_table keys; /* of the storages */
    struct buffer storages, views;
    bool big_endian;
};

/* Finds the tensors under `root`, and names each by `prefix` and the keys that lead to it. Failure
 * is left in the pickle's container. */
void checkpoint_read(struct checkpoint *checkpoint, struct pickle *pickle, struct value root,
                     const char *prefix);
void checkpoint_free(struct checkpoint *checkpoint);

static inline struct storage *checkpoint_storage(const struct checkpoint *checkpoint, size_t number)
{
    return (struct storage *)checkpoint->storages.data + number;
}

/* Adds the tensors of a storage that lies at `offset`, and what none of them uses. A tensor within
 * another is left out. */
void checkpoint_add_parts(const struct checkpoint *checkpoint, const struct storage *storage,
                          struct listing *listing, uint64_t offset, uint64_t bytes);

/* Gives a storage's part the type, the name and if it is the whole, the shape of its first tensor.
 */
void checkpoint_describe(const struct checkpoint *checkpoint, const struct storage *storage,
                         struct listing *listing, struct part *listed);

/* torch_zip.c */
const struct part *torch_zip_pickle(const struct listing *listing);
void torch_zip_describe(struct listing *listing);

#endif

/* PyTorch checkpoints. A pickle describes the tensors, each a view of a storage; the storages'
 * bytes are members of a zip, or follow the pickle in the older format. */
#ifndef PARTS_MODEL_TORCH_H
#define PARTS_MODEL_TORCH_H

#include "parts/encoding/pickle.h"
#include "parts/layout.h"

struct view {
    const char *name, *shape, *strides, *dtype, *obstacle; /* as in a part */
    size_t storage, order;
    uint32_t key_start;     /* as in a part */
    uint64_t offset, bytes; /* within the storage */
    char **texts;           /* owns the first three strings */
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
    uint64_t other_values; /* as in a listing */
    const char *notice;    /* for the user, or NULL */
};

/* Finds the tensors under `root`, and names each by `prefix` and the keys that lead to it. Failure
 * is left in the pickle's container. */
void checkpoint_read(struct checkpoint *checkpoint, struct pickle *pickle, struct value root,
                     const char *prefix);

/* Returns the storage's number, which it may have had already; SIZE_MAX on failure. */
size_t checkpoint_add_storage(struct checkpoint *checkpoint, const char *key, const char *dtype);

/* Takes the view's name, dtype, obstacle and storage. `first` counts values into that storage. */
bool checkpoint_add_view(struct checkpoint *checkpoint, struct view view, uint64_t first,
                         struct layout *layout);

/* Gives each storage its views, once all have been added. */
void checkpoint_sort(struct checkpoint *checkpoint);
void checkpoint_free(struct checkpoint *checkpoint);

static inline struct storage *checkpoint_storage(const struct checkpoint *checkpoint, size_t number)
{
    return (struct storage *)checkpoint->storages.data + number;
}

/* Adds the tensors of a storage that lies at `offset`, and what none of them uses. */
void checkpoint_add_parts(const struct checkpoint *checkpoint, const struct storage *storage,
                          struct listing *listing, uint64_t offset, uint64_t bytes);

/* For a storage that is a member of a zip. In a detailed listing its tensors replace it, or if it
 * is compressed, become its `held`. A member that stays gets the type and the name of its first
 * tensor, and its shape if that is the whole. */
void checkpoint_describe(const struct checkpoint *checkpoint, const struct storage *storage,
                         struct listing *listing, struct part *member);

/* torch_zip.c: the member by which a zip may be PyTorch's, or NULL. */
const struct part *torch_zip_marker(const struct listing *listing);
void torch_zip_describe(struct listing *listing);

/* Unpacks a member that describes the others. The container needs container_close in any case. */
bool torch_zip_open(struct listing *listing, struct part *member, struct container *container);

/* If such a member cannot be read, the others are still what they are. */
void torch_zip_note_fault(struct listing *listing, struct part *member,
                          const struct container *container);

/* pt2.c */
void pt2_describe(struct listing *listing, bool big_endian);

#endif

/* Levers that change or drop tensors. What they write must load as the operand did. */
#ifndef BYTECOST_REWRITE_H
#define BYTECOST_REWRITE_H

#include "levers.h"

/* What a lever does to one leaf. */
struct edit {
    uint64_t saving;    /* of its stored bytes */
    const char *format; /* as quantcost names it; NULL keeps the type */
    bool dropped;
    bool tied; /* it is dropped since the loader ties it to another */
};

struct rewrite {
    const char *tag; /* goes into the output's name */
    const struct edit *edits;
    const char
        *only; /* the one format, as `rewritten` names it, that can hold the result; or NULL */
    bool drops_state;    /* it makes a model of a training checkpoint */
    const char *assumes; /* the caveat of the bound, where there can be no command */
};

/* rewrite.c: fills in the lever's size and steps, and adds to its caveat. */
void lever_rewrite(const struct operand *operand, struct lever *lever,
                   const struct rewrite *rewrite);

/* The format of the models that take most of the operand, or NULL if there are none. */
const struct format *main_model_format(const struct operand *operand);

/* checkpoints.c: some tensors of a checkpoint, which load_state_dict takes together. */
struct state_dict {
    const char *prefix; /* the keys that lead to it, such as "state_dict." */
    struct rows *rows;
    uint64_t bytes;
};

enum { MOST_STATE_DICTS = 6 };

/* Sorts rows of the operand into their state dicts, and returns how many there
 * are; 0 if they cannot be told apart. `left_out` is set if stray tensors belong to none. */
size_t state_dicts_find(const struct operand *operand, const struct rows *rows, bool from_training,
                        struct state_dict found[MOST_STATE_DICTS], bool *left_out);

/* config.c: what transformers does with a model's file, by the config.json beside it. */
bool has_config(const struct operand *operand, const struct file *file);
bool has_transformers_config(const struct operand *operand, const struct file *file);

/* Whether the loader makes the tensor `name` the same as `original`, if the file lacks it. */
bool config_ties(const struct operand *operand, const struct file *file, const char *name,
                 const char *original);

/* Whether the model builds this constant itself. */
bool config_rebuilds(const struct operand *operand, const struct leaf *leaf);

/* Adds the steps that keep a folder's indexes and configurations true, once those for its models
 * are there, and adds what they change to the lever's size. */
void records_update(const struct operand *operand, struct lever *lever, const struct edit *edits);

#endif

/* How a lever is taken: each step writes one file of the output, and checks it. */
#ifndef BYTECOST_STEPS_H
#define BYTECOST_STEPS_H

#include "bytecost/operand.h"

struct step {
    /* Complains, and returns false if it fails. NULL if the step only leaves out `replaces`. */
    bool (*write)(const struct step *step, const char *path);
    const char *path;                        /* in the output folder; NULL for the output itself */
    const struct file *replaces;             /* in the copy of a folder; may be NULL */
    const char *(*rename)(const char *path); /* for other links to that file; NULL keeps them */

    /* What the functions below take. */
    const char *input;
    const struct rows *rows;
    const struct strings *words;
    const char *text;
    uint64_t bytes;
};

struct steps {
    struct step *items;
    size_t count, capacity;
    bool is_folder;   /* the output; if not, there is one step */
    bool copy_folder; /* the output also has every file of the operand that no step replaces */
};

void steps_add(struct steps *steps, struct step step);

/* partcat with the options `words` writes the `rows`, whose names lose the prefix `text`. */
bool write_model(const struct step *step, const char *path);

/* weightpack with the options `words` packs `input`, of at least `bytes`. `text` is a base or NULL.
 */
bool write_wpk(const struct step *step, const char *path);

/* The compressor that `text` calls, such as "gzip -6 -n", gets the `bytes` of `input`. */
bool write_compressed(const struct step *step, const char *path);

/* tilepack packs `input`. */
bool write_tpk(const struct step *step, const char *path);

/* These write the bytes of `input`, and `text` in place of them. */
bool write_copy(const struct step *step, const char *path);
bool write_text(const struct step *step, const char *path);

/* Every name that a tensor's row has: the several of views that interleave, and its aliases. */
const struct strings *tensor_names(const char *part, const char *aliases);

#endif

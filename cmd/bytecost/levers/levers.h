/* What would make an operand smaller. A lever is a promise: its command writes a thing of its size,
 * or else its caveat names what the user has to do. */
#ifndef BYTECOST_LEVERS_H
#define BYTECOST_LEVERS_H

#include "bytecost/operand.h"

struct lever {
    const char *kind, *detail;
    bool lossy, sampled;
    uint64_t size; /* the operand's, after this lever alone */
    double rms_pct;
    const char *command;        /* shows the figure */
    const char *apply, *output; /* both NULL if only the user's own tools can do it */
    const char *caveat;         /* or NULL */
};

enum { MOST_LEVERS = 24 };

struct levers {
    struct lever items[MOST_LEVERS]; /* the lossless ones first */
    size_t count;
    const struct lever *best; /* of the lossless ones, or NULL */

    bool has_update;
    struct lever update; /* weightpack against the base, whether or not it saves */
};

/* Each family starts its filters, so that they run side by side, and then adds its levers. `base`
 * may be NULL. */
void levers_find(struct operand *operand, const struct operand *base);

/* Whether it saves enough to be listed. */
bool lever_is_worthwhile(const struct operand *operand, const struct lever *lever);

/* Adds the lever if it is worthwhile, and says whether it did. */
bool levers_add(struct operand *operand, struct lever lever);

/* The operand's size less a saving. */
uint64_t size_after(const struct operand *operand, uint64_t saving);

/* A new name for what a command writes: the operand's own, or with `suffix` in place of its own. */
const char *output_name(const struct operand *operand, bool replace_suffix, const char *suffix);

/* A command that copies a folder operand, as far as it is listed. NULL if the copy would be larger,
 * since links would become files. */
const char *folder_copy_command(const struct operand *operand, const char *output);

/* `partls -R` on the operand, and then this filter. */
const char *listing_through(const struct operand *operand, const char *filter);

/* A change to tensors, as a filter between partls -R and partcat. */
struct rewrite {
    const char *filter;      /* NULL for none */
    const char *tag;         /* goes into the output's name */
    const struct rows *plan; /* the rows that the filter gives; NULL if partcat cannot do it */
    const uint64_t *savings; /* of each leaf, in stored bytes */
    bool gguf;               /* the plan suits GGUF files too */
    bool only_gguf;
    bool drops_state;     /* the leaves with a saving are optimizer state */
    const char *own_tool; /* the caveat where partcat cannot write it */
};

/* rewrite.c: fills in the lever's size, `apply`, `output` and the rest of its caveat. */
void lever_rewrite(const struct operand *operand, struct lever *lever,
                   const struct rewrite *rewrite);

/* The format of the models that take most of the operand. */
enum format main_model_format(const struct operand *operand);

/* dedupe.c, floats.c and compress.c. A start function may return NULL. */
struct job *dedupe_start(struct operand *operand);
void dedupe_finish(struct operand *operand, struct job *job);
struct float_jobs *floats_start(const struct operand *operand);
void narrow_finish(struct operand *operand, struct float_jobs *jobs);
void quantize_finish(struct operand *operand, const struct float_jobs *jobs);
struct compress_jobs *compress_start(struct operand *operand, const struct operand *base);
void compress_finish(struct operand *operand, struct compress_jobs *jobs);

/* drop.c */
bool leaf_is_optimizer_state(const struct leaf *leaf);
void drop_find(struct operand *operand);

/* images.c: tilepack on the operand's images. Returns false if that is no lever. */
bool images_measure(struct operand *operand, struct lever *lever);

/* windows.c: for parts without a type, from the entropy study. */
void densify_find(struct operand *operand);
void quantize_windows(struct operand *operand);

#endif

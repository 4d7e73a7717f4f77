/* What would make an operand smaller. A lever with steps is a promise: they write a thing of its
 * size. One without is a bound, and its caveat says what it assumes. */
#ifndef BYTECOST_LEVERS_H
#define BYTECOST_LEVERS_H

#include "bytecost/apply/steps.h"
#include "bytecost/operand.h"

#define LEVER_KINDS "drop|dedupe|narrow|reshape|densify|compress|quantize"

struct lever {
    const char *kind, *detail;
    bool lossy; /* something is gone that a program could have read, or its results may change */
    bool sampled;
    uint64_t size; /* the operand's, after this lever alone */
    double rms_pct;
    const char *command; /* shows the figure */
    const char *caveat;  /* or NULL */

    struct steps steps;
    const char *suffix;   /* that the output adds to the operand's name */
    bool replaces_suffix; /* in place of the operand's own */
    const char
        *call[2]; /* a shell command that does it all, before and after the output; optional */
    const char *apply, *output; /* filled in by levers_finish; NULL for a bound */
};

enum { MOST_LEVERS = 24 };

struct levers {
    struct lever items[MOST_LEVERS]; /* the lossless ones first */
    size_t count;
    const struct lever *best;      /* of the lossless ones, or NULL */
    const struct lever *best_drop; /* if it saves more than that; or NULL */

    /* What has been started; each may be NULL. */
    const char *wanted;
    struct compress_jobs *compress;
    struct job *dedupe;
    struct float_jobs *floats;

    bool has_update;
    struct lever update; /* weightpack against the base, whether or not it saves */
};

/* Starts the filters, which may run beside the entropy study; levers_finish needs that. `base` may
 * be NULL. So may `kind`; if not, other kinds of lever may be left out. */
void levers_start(struct operand *operand, const struct operand *base, const char *kind);
void levers_finish(struct operand *operand);

/* Whether it saves enough to be listed. */
bool lever_is_worthwhile(const struct operand *operand, const struct lever *lever);

/* Adds the lever if it is worthwhile, and says whether it did. */
bool levers_add(struct operand *operand, struct lever lever);

/* The levers of a kind whose detail is this, or else starts with it. Returns how many there are. */
size_t levers_match(const struct levers *levers, const char *kind, const char *detail,
                    const struct lever **found);

/* The operand's size less a saving. */
uint64_t size_after(const struct operand *operand, uint64_t saving);

/* The name of what a lever writes. `attempt` counts from 1, and a later one is part of the name. */
const char *output_name(const struct operand *operand, const struct lever *lever, unsigned attempt);

/* `partls -R` on the operand, and then this filter. */
const char *listing_through(const struct operand *operand, const char *filter);

/* Each family starts its filters, so that they run side by side, and then adds its levers. A start
 * function may return NULL. */
struct job *dedupe_start(struct operand *operand);
void dedupe_finish(struct operand *operand, struct job *job);
struct float_jobs *floats_start(const struct operand *operand, bool quantizing);
void narrow_finish(struct operand *operand, struct float_jobs *jobs);
void quantize_finish(struct operand *operand, const struct float_jobs *jobs);
struct compress_jobs *compress_start(struct operand *operand, const struct operand *base);
void compress_finish(struct operand *operand, struct compress_jobs *jobs);

/* drop.c and formats.c */
bool leaf_is_optimizer_state(const struct leaf *leaf);
void drop_find(struct operand *operand);
void drop_other_formats(struct operand *operand);

/* images.c: tilepack on the operand's images. Returns false if that is no lever. */
bool images_measure(struct operand *operand, struct lever *lever);

/* members.c: the bounds for a zip's members packed together, and for an image's layers compressed
 * anew. They return false after a failure. */
bool members_measure(const struct operand *operand, struct lever *lever);
bool layers_measure(const struct operand *operand, struct lever *lever);

/* windows.c: for parts without a type, from partfind and the entropy study. */
void reshape_find(struct operand *operand);
void densify_find(struct operand *operand);
void quantize_windows(struct operand *operand);

/* Whether the entropy study is of a part whose layout only its own program knows. */
bool has_free_layout(const struct operand *operand);

#endif

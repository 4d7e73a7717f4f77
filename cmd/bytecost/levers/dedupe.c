/* Storing repeats once. A copy is left out only if the loader puts it back; the others are bounds.
 */
#include "rewrite.h"

#define SHOWN_BY "dupcost --transposed -r - | sumby -g copy_of -k duplicate"

enum copy_kind {
    COPY_RESTORED, /* a tensor that the loader ties or builds */
    COPY_OF_TENSOR,
    COPY_TRANSPOSED,
    COPY_OF_OTHER,
    COPY_OF_CHUNKS,
    COPY_KINDS
};

struct copies {
    uint64_t saving;
    struct rows *rows; /* copy_of, stored */
    bool in_files;     /* they are parts of several files, so a name such as IDAT is not unique */
};

struct job *dedupe_start(struct operand *operand)
{
    return operand_can_use(operand, "dupcost", "what is stored twice, and which bytes changed")
               ? job_start(operand_rows(operand, leaf_is_measurable), "dupcost --transposed -r -")
               : NULL;
}

/* The tensors of one model that have the same values, type and shape. */
struct twins {
    bool one_model; /* whatever its shards are called */
    struct intern_table keys;
    const struct leaf **kept; /* for each key */
};

static const struct leaf **kept_twin(struct twins *twins, const struct leaf *leaf,
                                     const struct rows *found, size_t row)
{
    const char *key =
        keep_text("%s %s %s %s %s", cell_name(found, row, "hash"), leaf->dtype,
                  cell_name(found, row, "shape"), cell_name(found, row, "strides"),
                  twins->one_model ? path_beside(leaf->file->path, "") : model_of(leaf->file));

    return &twins->kept[set_add(&twins->keys, key)];
}

static bool is_tensor(const struct leaf *leaf)
{
    return leaf && leaf->role == ROLE_TYPED && leaf->file && leaf->bytes;
}

/* The first of each is kept, unless the loader would tie that to a later one. */
static void choose_kept(struct twins *twins, const struct operand *operand,
                        const struct rows *found)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, found, i);
        const struct leaf **kept = is_tensor(leaf) ? kept_twin(twins, leaf, found, i) : NULL;

        if (kept && (!*kept || config_ties(operand, leaf->file, (*kept)->part, leaf->part)))
            *kept = leaf;
    }
}

/* "11 copies of h.0.attn.bias, and more" */
static const char *describe(const struct copies *copies, const char *adjective)
{
    struct rows *groups = run(copies->rows, "sumby -g copy_of -c stored");
    uint64_t count = cell_size(groups, 0, "rows");

    return keep_text("%s %s%s %s %s%s", count_cell(count), adjective,
                     count == 1 ? "copy" : "copies",
                     copies->in_files && count > 1 ? "among the parts named" : "of",
                     cell_name(groups, 0, "copy_of"),
                     cell_number(groups, 0, "share_pct") < 95 ? ", and more" : "");
}

static void add_lever(struct operand *operand, const struct copies *copies, enum copy_kind kind,
                      const struct edit *edits)
{
    static const char *const caveats[COPY_KINDS] = {
        [COPY_RESTORED] = "transformers puts them back, by config.json",
        [COPY_OF_TENSOR] = "assumes a loader that ties or builds them; no config.json here says so",
        [COPY_TRANSPOSED] = "assumes an export with these weights tied, by a Transpose node",
        [COPY_OF_OTHER] = "assumes that one copy is kept, and the others link or refer to it",
        [COPY_OF_CHUNKS] = "assumes a format that refers back to them",
    };
    struct lever lever = {
        .kind = "dedupe",
        .detail = "copies of chunks",
        .size = size_after(operand, copies->saving),
        .command = listing_through(operand, SHOWN_BY),
        .caveat = caveats[kind],
    };

    if (!lever_is_worthwhile(operand, &lever))
        return;
    if (kind != COPY_OF_CHUNKS)
        lever.detail = describe(copies, kind == COPY_TRANSPOSED ? "transposed " : "");
    if (kind == COPY_RESTORED)
        lever_rewrite(operand, &lever,
                      &(struct rewrite){"dedupe", edits, .only = "safetensors",
                                        .assumes = "assumes that the model is saved without them"});
    levers_add(operand, lever);
}

/* A tensor with aliases stays, since the loader would not put those back. */
static struct edit edit_of(const struct operand *operand, const struct leaf *leaf,
                           const struct leaf *twin)
{
    bool tied = config_ties(operand, leaf->file, leaf->part, twin->part);

    return !leaf->aliases && (tied || config_rebuilds(operand, leaf))
               ? (struct edit){leaf->stored, .dropped = true, .tied = tied}
               : (struct edit){0};
}

void dedupe_finish(struct operand *operand, struct job *job)
{
    const struct rows *found = job_rows(job);
    struct twins twins = {operand->is_one_model,
                          .kept = keep_zeroed(found->count, sizeof *twins.kept)};
    struct edit *edits = keep_zeroed(operand->leaf_count, sizeof *edits);
    struct copies copies[COPY_KINDS];

    for (size_t i = 0; i < COPY_KINDS; i++)
        copies[i] = (struct copies){.rows = rows_create("copy_of stored")};
    choose_kept(&twins, operand, found);
    for (size_t i = 0; i < found->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, found, i);

        if (!leaf || leaf->role == ROLE_STRUCTURE || leaf->role == ROLE_UNUSED)
            continue;
        const struct leaf *twin = is_tensor(leaf) ? *kept_twin(&twins, leaf, found, i) : NULL;
        struct edit *edit = &edits[leaf - operand->leaves];
        const char *original = cell(found, i, "copy_of");

        if (twin == leaf && original && config_ties(operand, leaf->file, original, leaf->part))
            continue;
        if (twin == leaf)
            twin = NULL;
        if (twin) {
            original = twin->part;
            *edit = edit_of(operand, leaf, twin);
        }
        enum copy_kind kind = edit->dropped                            ? COPY_RESTORED
                              : twin                                   ? COPY_OF_TENSOR
                              : cell_is(found, i, "transposed", "yes") ? COPY_TRANSPOSED
                              : original                               ? COPY_OF_OTHER
                                                                       : COPY_OF_CHUNKS;
        /* What a compressed stream has spent on just the repeated chunks of a leaf is not known. */
        uint64_t saving = original                      ? leaf->stored
                          : leaf->stored == leaf->bytes ? cell_size(found, i, "duplicate")
                                                        : 0;

        copies[kind].saving += saving;
        copies[kind].in_files |=
            kind == COPY_OF_OTHER && operand->file_count > 1 && leaf->file && leaf->file->parts > 1;
        if (original)
            rows_add(copies[kind].rows, original, count_cell(saving));
    }
    intern_free(&twins.keys);
    for (enum copy_kind kind = 0; kind < COPY_KINDS; kind++)
        add_lever(operand, &copies[kind], kind, edits);
}

/* Storing repeats once. partcat can do that for tensors that one model has twice; for other copies
 * the lever says who can. */
#include "levers.h"

#define SHOWN_BY "dupcost --transposed -r - | sumby -g copy_of -k duplicate"

enum copy_kind { COPY_OF_TENSOR, COPY_TRANSPOSED, COPY_OF_OTHER, COPY_OF_CHUNKS, COPY_KINDS };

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

/* In a folder each model is written on its own, so only a copy within its file counts. The first
 * tensor with each key is at `firsts`. Returns the earlier tensor, or NULL. */
static const struct leaf *earlier_twin(const struct operand *operand, const struct rows *found,
                                       size_t row, struct intern_table *keys,
                                       const struct leaf **firsts)
{
    const struct leaf *leaf = operand_leaf(operand, found, row);
    const char *key = keep_text("%s %s %s %s %s", cell_name(found, row, "hash"), leaf->dtype,
                                cell_name(found, row, "shape"), cell_name(found, row, "strides"),
                                operand->is_folder ? leaf->file->path : "");
    size_t known = keys->count, number;

    need(intern(keys, key, strlen(key), &number));
    if (number == known)
        firsts[number] = leaf;
    return number < known && strcmp(firsts[number]->part, leaf->part) != 0 ? firsts[number] : NULL;
}

/* "11 copies of h.0.attn.bias, and more". `original` gets that name. */
static const char *describe(const struct copies *copies, const char *adjective,
                            const char **original)
{
    struct rows *groups = run(copies->rows, "sumby -g copy_of -c stored");
    uint64_t count = cell_size(groups, 0, "rows");

    *original = cell_name(groups, 0, "copy_of");
    return keep_text("%s %s%s %s %s%s", count_cell(count), adjective,
                     count == 1 ? "copy" : "copies",
                     copies->in_files && count > 1 ? "among the parts named" : "of", *original,
                     cell_number(groups, 0, "share_pct") < 95 ? ", and more" : "");
}

static bool is_mask(const char *name)
{
    return ends_with(name, "attn.bias") || ends_with(name, "attention.bias") ||
           strstr(name, "mask");
}

static void dedupe_tensors(struct operand *operand, const struct copies *copies,
                           struct rewrite *rewrite)
{
    struct lever lever = {
        .kind = "dedupe",
        .size = size_after(operand, copies->saving),
        .command = listing_through(operand, SHOWN_BY),
    };
    const char *original;

    if (!lever_is_worthwhile(operand, &lever))
        return;
    lever.detail = describe(copies, "", &original);
    rewrite->own_tool = is_mask(original)
                            ? "leave these constant masks out: the model can rebuild them"
                            : "tie these tensors before exporting the model";
    lever_rewrite(operand, &lever, rewrite);
    if (lever.apply)
        lever.caveat =
            join(is_mask(original) ? "these are constant masks, which the model can rebuild"
                                   : "the loader must tie the copies",
                 "; ", lever.caveat);
    levers_add(operand, lever);
}

static void dedupe_others(struct operand *operand, const struct copies *copies, enum copy_kind kind)
{
    static const char *const caveats[COPY_KINDS] = {
        [COPY_TRANSPOSED] =
            "export the model with these weights tied, by a Transpose node; or use weightpack",
        [COPY_OF_OTHER] = "keep one copy and link to it; or use weightpack",
        [COPY_OF_CHUNKS] = "needs a format that refers back to them, as weightpack's does",
    };
    struct lever lever = {
        .kind = "dedupe",
        .detail = "copies of chunks",
        .size = size_after(operand, copies->saving),
        .command = listing_through(operand, SHOWN_BY),
        .caveat = caveats[kind],
    };
    const char *original;

    if (kind != COPY_OF_CHUNKS && lever_is_worthwhile(operand, &lever))
        lever.detail = describe(copies, kind == COPY_TRANSPOSED ? "transposed " : "", &original);
    levers_add(operand, lever);
}

void dedupe_finish(struct operand *operand, struct job *job)
{
    const struct rows *found = job ? job_rows(job) : rows_create("");
    const struct leaf **firsts = keep_zeroed(found->count, sizeof *firsts);
    uint64_t *savings = keep_zeroed(operand->leaf_count, sizeof *savings);
    struct rows *plan = rows_like(operand->parts, "copy_of");
    struct copies copies[COPY_KINDS];
    struct intern_table keys = {0};

    for (size_t i = 0; i < COPY_KINDS; i++)
        copies[i] = (struct copies){.rows = rows_create("copy_of stored")};
    for (size_t i = 0; i < found->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, found, i);

        if (!leaf || leaf->role == ROLE_STRUCTURE || leaf->role == ROLE_UNUSED)
            continue;
        bool is_tensor = leaf->role == ROLE_TYPED && leaf->file && leaf->bytes;
        const struct leaf *twin = is_tensor ? earlier_twin(operand, found, i, &keys, firsts) : NULL;
        const char *original = twin ? twin->part : cell(found, i, "copy_of");
        enum copy_kind kind = twin                                     ? COPY_OF_TENSOR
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
        savings[leaf - operand->leaves] = twin ? saving : 0;
        rows_copy(plan, found, i);
        rows_set(plan, "copy_of", twin ? original : NULL);
    }
    intern_free(&keys);
    plan->command = listing_through(operand, "dupcost -r -");
    dedupe_tensors(
        operand, &copies[COPY_OF_TENSOR],
        &(struct rewrite){
            .filter = "dupcost -r -", .tag = "dedupe", .plan = plan, .savings = savings});
    for (enum copy_kind kind = COPY_TRANSPOSED; kind < COPY_KINDS; kind++)
        dedupe_others(operand, &copies[kind], kind);
}

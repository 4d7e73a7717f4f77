/* One model that a folder has in several formats, where a user needs one of them. */
#include "rewrite.h"

/* Of another format's tensors, this share must be copies: an export adds constants of its own. */
#define COPIED_SHARE 0.95

/* Files that go together: shards and their index, or a model and its data. */
struct group {
    uint64_t tensors, copied;
    bool differs; /* it has a weight that the kept format lacks, or has with other values */
};

/* The format that most loaders take, and that runs no code. */
static const char *format_to_keep(const struct operand *operand)
{
    static const char *const preferred[] = {"safetensors", "torch", "gguf", "onnx"};

    for (size_t i = 0; i < LENGTH(preferred); i++)
        for (size_t j = 0; j < operand->file_count; j++)
            if (file_is(&operand->files[j], preferred[i]) &&
                operand->files[j].stored >= operand->stored / 100)
                return preferred[i];
    return NULL;
}

/* partls does not open these. On the Hugging Face hub they are conversions of the model beside
 * them. */
static bool is_conversion(const struct operand *operand, const struct file *file, const char *kept)
{
    const char *name = path_name(file->path);

    if (!(starts_with(name, "tf_model") && strstr(name, ".h5")) &&
        !(starts_with(name, "flax_model") && strstr(name, ".msgpack")) &&
        strcmp(name, "rust_model.ot") != 0)
        return false;
    for (const struct file *other = operand->files; other < operand->files + operand->file_count;
         other++)
        if (file_is(other, kept) && strstr(path_name(other->path), "model") &&
            strcmp(path_beside(other->path, name), file->path) == 0)
            return true;
    return false;
}

/* The rows of dupcost for the tensors in the format to keep, and then for those in others. None if
 * the others are too small to be worth reading. */
static const struct rows *compare_tensors(const struct operand *operand, const char *kept)
{
    struct rows *ranges = rows_create("kept name part offset bytes dtype shape strides");
    uint64_t others = 0;

    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < operand->leaf_count; i++) {
            const struct leaf *leaf = &operand->leaves[i];

            if (leaf->role != ROLE_TYPED || !leaf->measurable || !leaf->file ||
                file_is(leaf->file, kept) == pass || leaf_is_optimizer_state(leaf))
                continue;
            rows_copy(ranges, operand->parts, i);
            rows_set(ranges, "kept", pass ? "no" : "yes");
            others += pass ? leaf->stored : 0;
        }
    return others > operand->stored / 100 && child_find("dupcost")
               ? run(ranges, "dupcost --transposed --remember kept=yes -r -")
               : rows_create("");
}

/* Only a format with a program has constants of its own, beyond scalars, indexes and masks. */
static bool is_own_weight(const struct operand *operand, const struct leaf *leaf)
{
    return leaf->file->format->rewritten && leaf->bytes > sizeof(double) &&
           strchr(leaf->dtype, 'f') && !config_rebuilds(operand, leaf);
}

void drop_other_formats(struct operand *operand)
{
    const char *kept = operand->file_count > 1 ? format_to_keep(operand) : NULL, *names = NULL;

    if (!kept)
        return;
    struct group *groups = keep_zeroed(operand->file_count, sizeof *groups);
    struct edit *edits = keep_zeroed(operand->leaf_count, sizeof *edits);
    struct intern_table *keys = set_create(), *kept_names = set_create(), *named = set_create();
    const struct rows *found = compare_tensors(operand, kept);

    for (size_t i = 0; i < found->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, found, i);
        struct group *group = &groups[set_add(keys, model_of(leaf->file))];
        bool is_copy = cell(found, i, "copy_of") || !leaf->bytes;

        if (cell_is(found, i, "kept", "yes")) {
            set_add(kept_names, leaf->part);
            continue;
        }
        group->tensors += leaf->bytes;
        group->copied += is_copy ? leaf->bytes : 0;
        group->differs |=
            !is_copy && (set_has(kept_names, leaf->part) || is_own_weight(operand, leaf));
    }
    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++) {
        const struct group *group = &groups[set_add(keys, model_of(file))];
        bool is_copy = group->copied && !group->differs &&
                       (double)group->copied >= COPIED_SHARE * (double)group->tensors;

        for (const struct leaf *leaf = file->first; leaf < file->end; leaf++)
            is_copy &= !leaf_is_optimizer_state(leaf);
        if (!is_copy && !is_conversion(operand, file, kept))
            continue;
        for (const struct leaf *leaf = file->first; leaf < file->end; leaf++)
            if (leaf->file == file)
                edits[leaf - operand->leaves] = (struct edit){leaf->stored, .dropped = true};
        size_t known = named->count;
        if (set_add(named, model_of(file)) == known)
            names = join(names, ", ", file->label);
    }
    if (!names)
        return;
    struct lever lever = {
        .kind = "drop",
        .detail = "other formats",
        .lossy = true,
        .command = listing_through(operand, "sumby -g within"),
        .caveat = keep_text("keeps the model as %s, and not as %s", kept, names),
    };
    lever_rewrite(operand, &lever,
                  &(struct rewrite){"one-format", edits,
                                    .assumes = keep_text("assumes that it %s", lever.caveat)});
    levers_add(operand, lever);
}

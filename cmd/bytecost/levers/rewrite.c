/* The steps that have partcat write a model anew, and the size of what they write. */
#include "rewrite.h"

#include <unistd.h>

/* partcat writes only tensors. A model may lose this much else, or a tenth of itself. */
enum { LOSABLE_BYTES = 64 << 10 };

/* In a folder, a file is touched only for this share of the whole. */
#define WORTH_REWRITING 0.0005

/* What is written in place of the operand, or of one file of a folder. */
struct draft {
    struct steps steps;
    uint64_t size;
    bool converts; /* to another format */
    bool loses;    /* what the lever does not mean to drop */
    bool splits;   /* into a file for each state dict */
};

const struct format *main_model_format(const struct operand *operand)
{
    const struct file *largest = NULL;

    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++)
        if (file_is_model(file) && (!largest || file->stored > largest->stored))
            largest = file;
    return largest ? largest->format : NULL;
}

/* The leaves of a file, or if that is NULL of the whole operand, as the edits leave them. */
struct share {
    struct rows *rows;
    uint64_t saving, kept_tensors, kept_state, dropped_tensors;
    bool untie; /* some alias is not one that the loader ties */
};

static struct share share_of(const struct operand *operand, const struct file *file,
                             const struct edit *edits)
{
    struct share share = {.rows = rows_like(operand->parts, "format")};
    const struct leaf *end = file ? file->end : operand->leaves + operand->leaf_count;

    for (const struct leaf *leaf = file ? file->first : operand->leaves; leaf < end; leaf++) {
        const struct edit *edit = &edits[leaf - operand->leaves];

        if (file && leaf->file != file)
            continue;
        share.saving += edit->saving;
        if (leaf->role == ROLE_TYPED)
            *(edit->dropped ? &share.dropped_tensors : &share.kept_tensors) += leaf->stored;
        if (edit->dropped)
            continue;
        share.kept_state += leaf_is_optimizer_state(leaf) ? leaf->stored : 0;
        rows_copy(share.rows, operand->parts, (size_t)(leaf - operand->leaves));
        rows_set(share.rows, "format", edit->format ? edit->format : "keep");
        const struct strings *names = leaf->aliases ? tensor_names(NULL, leaf->aliases) : NULL;
        for (size_t i = 0; names && i < names->count; i++)
            share.untie |= !config_ties(operand, leaf->file, names->items[i], leaf->part);
    }
    return share;
}

static bool converts(const struct format *format)
{
    return strcmp(format->name, format->rewritten) != 0;
}

/* Why partcat cannot write this file so that it loads; "" if that needs no word, NULL if it can. */
static const char *obstacle(const struct operand *operand, const struct file *file,
                            const struct rewrite *rewrite)
{
    const char *format = file->format->rewritten;

    if (!format || file->damaged || file->opaque > MAX(file->stored / 10, LOSABLE_BYTES) ||
        (rewrite->only && strcmp(rewrite->only, format) != 0))
        return "";
    if (!file->address)
        return "unpack it, and run bytecost on the model";
    if (file_is(file, "gguf") && operand->warnings.count && !operand->is_folder)
        return "run bytecost on the whole model";
    if (operand->is_folder && !file_is(file, "safetensors") &&
        strstr(path_name(file->path), "-of-"))
        return "for a command, run bytecost on the index or the first of the shards";
    return NULL;
}

/* Returns false if partcat refuses the rows, as it does a type that the format cannot hold. */
static bool add_model(struct draft *draft, struct step step, const char *format, bool untie)
{
    struct strings *words = list_create();

    list_add(words, keep_text("--format=%s", format));
    if (untie)
        list_add(words, "--untie");
    if (*step.text)
        list_add(words, keep_text("--strip=%s", step.text));
    step.write = write_model;
    step.words = words;
    struct job *job = job_start(step.rows, "partcat -e %l", words);
    uint64_t size = job_try(job) ? cell_size(job_printed(job), 0, "packed") : 0;
    draft->size += size;
    steps_add(&draft->steps, step);
    return size;
}

static const char *without_suffix(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');

    return dot ? keep_text("%.*s", (int)(dot - path), path) : path;
}

/* The name under which transformers looks for a checkpoint as safetensors. */
static const char *converted_name(const char *path)
{
    const char *name = path_name(path);

    name += starts_with(name, "pytorch_model") ? strlen("pytorch_") : 0;
    return path_beside(path, keep_text("%s.safetensors", without_suffix(name)));
}

/* That of one state dict among several, such as last.ema.safetensors. */
static const char *split_name(const char *path, const char *prefix)
{
    char *name = keep_text("%.100ssafetensors", *prefix ? prefix : "top-level.");

    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return path ? keep_text("%s.%s", without_suffix(path), name) : name + strspn(name, ".");
}

/* `file` is that of a folder, or NULL for the whole operand. Returns false if it cannot be done. */
static bool draft_model(struct draft *draft, const struct operand *operand, const struct file *file,
                        const struct rewrite *rewrite, struct share share)
{
    const struct format *format = file ? file->format : main_model_format(operand);
    struct state_dict dicts[MOST_STATE_DICTS] = {{"", share.rows, 0}};
    size_t count =
        strcmp(format->name, "torch") == 0 || rewrite->drops_state
            ? state_dicts_find(operand, share.rows, rewrite->drops_state, dicts, &draft->loses)
            : 1;
    bool good = count;

    draft->converts = converts(format);
    draft->splits = count > 1;
    for (size_t i = 0; good && i < count; i++) {
        struct step step = {
            .replaces = i ? NULL : file, .rows = dicts[i].rows, .text = dicts[i].prefix};

        if (file && draft->converts)
            step.rename = converted_name;
        if (draft->splits)
            step.path = split_name(file ? file->path : NULL, dicts[i].prefix);
        else if (file)
            step.path = step.rename ? step.rename(file->path) : file->path;
        good = add_model(draft, step, format->rewritten, share.untie && draft->converts);
    }
    return good;
}

static bool loses_in_conversion(const struct file *file)
{
    return file_is(file, "torch") ? file->has_settings
                                  : file_is_model(file) && converts(file->format) && file->opaque;
}

/* Without its other records, an optimizer's state is of no use. */
static bool must_stay_checkpoint(const struct format *format, struct share share)
{
    return share.kept_state && converts(format);
}

#define DROP_STATE_FIRST "for a command, drop the optimizer state first"

/* A file, or an index with its shards, becomes one file. Returns an obstacle, or NULL. */
static const char *draft_file(struct draft *draft, const struct operand *operand,
                              const struct rewrite *rewrite)
{
    const struct format *format = main_model_format(operand);
    struct share share = share_of(operand, NULL, rewrite->edits);

    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++) {
        const char *why = obstacle(operand, file, rewrite);

        if (why && (file_is_model(file) || file->damaged || file->stored > operand->stored / 10))
            return why;
        draft->loses |= loses_in_conversion(file);
    }
    if (!format || !share.kept_tensors)
        return "";
    if (must_stay_checkpoint(format, share))
        return DROP_STATE_FIRST;
    return draft_model(draft, operand, NULL, rewrite, share) ? NULL : "";
}

/* A new name must be free. Beside a config.json, it must be one that the loader looks for too. */
static bool has_usable_names(const struct operand *operand, const struct file *file,
                             const struct draft *own, struct intern_table *taken)
{
    const struct step *steps = own->steps.items;

    if (own->converts && has_config(operand, file) && !strstr(path_name(file->path), "_model."))
        return false;
    for (const struct step *step = steps; step < steps + own->steps.count; step++) {
        size_t known = taken->count;

        if (strcmp(step->path, file->path) != 0 &&
            (access(keep_text("%s/%s", operand->name, step->path), F_OK) == 0 ||
             set_add(taken, step->path) < known))
            return false;
    }
    return true;
}

/* Adds the steps for one file of a folder, if it gains. Returns an obstacle, or NULL. */
static const char *draft_member(struct draft *draft, const struct operand *operand,
                                const struct file *file, const struct rewrite *rewrite,
                                struct intern_table *taken)
{
    struct share share = share_of(operand, file, rewrite->edits);
    struct draft own = {0};

    /* What is left of an optimizer's own file is its counters and rates. */
    if (file->address &&
        (!share.rows->count ||
         (rewrite->drops_state && share.dropped_tensors &&
          share.kept_tensors < share.dropped_tensors / 1000) ||
         (share.dropped_tensors && !share.kept_tensors && file_is(file, "safetensors")))) {
        steps_add(&draft->steps, (struct step){.replaces = file});
        draft->size -= file->stored;
        return NULL;
    }
    if ((double)share.saving <= WORTH_REWRITING * (double)operand->stored)
        return NULL;
    const char *why = obstacle(operand, file, rewrite);
    if (why || must_stay_checkpoint(file->format, share))
        return why ? why : DROP_STATE_FIRST;
    if (draft_model(&own, operand, file, rewrite, share) && own.size < file->stored &&
        has_usable_names(operand, file, &own, taken)) {
        for (size_t i = 0; i < own.steps.count; i++)
            steps_add(&draft->steps, own.steps.items[i]);
        draft->size -= file->stored - own.size;
        draft->converts |= own.converts;
        draft->splits |= own.splits;
        draft->loses |= own.loses || loses_in_conversion(file);
    }
    return NULL;
}

/* The folder is copied, with each model that gains replaced. Where most of the saving lies in files
 * that cannot be, the bound says more. */
static const char *draft_folder(struct draft *draft, const struct operand *operand,
                                const struct rewrite *rewrite, uint64_t saving)
{
    struct intern_table *taken = set_create();
    const char *first = "";

    if (operand->is_cache)
        return "a cache names its files by their hashes, so run bytecost on one snapshot";
    draft->size = operand->stored;
    draft->steps.copy_folder = true;
    for (size_t i = 0; i < operand->file_count; i++) {
        const char *why = draft_member(draft, operand, &operand->files[i], rewrite, taken);

        first = why && !*first ? why : first;
    }
    return operand->stored - draft->size > saving / 4 ? NULL : first;
}

void lever_rewrite(const struct operand *operand, struct lever *lever,
                   const struct rewrite *rewrite)
{
    struct draft draft = {0};
    uint64_t saving = 0;

    for (size_t i = 0; i < operand->leaf_count; i++)
        saving += rewrite->edits[i].saving;
    lever->size = size_after(operand, saving);
    if (!lever_is_worthwhile(operand, lever))
        return;
    const char *why = !child_find("partcat") || !operand->listed_whole ? ""
                      : operand->is_folder ? draft_folder(&draft, operand, rewrite, saving)
                                           : draft_file(&draft, operand, rewrite);
    if (why) {
        lever->caveat = join(rewrite->assumes, "; ", why);
        return;
    }
    lever->steps = draft.steps;
    lever->steps.is_folder = operand->is_folder || draft.splits;
    lever->size = draft.size;
    lever->lossy |= draft.loses;
    lever->replaces_suffix = true;
    lever->suffix = join(keep_text(".%s", rewrite->tag), ".",
                         lever->steps.is_folder ? NULL : main_model_format(operand)->rewritten);
    if (operand->is_folder)
        records_update(operand, lever, rewrite->edits);
    if (draft.converts)
        lever->caveat = join(
            lever->caveat, "; ",
            keep_text("%s safetensors%s%s", operand->is_folder ? "checkpoints become" : "becomes",
                      draft.splits ? ", a file for each state dict" : "",
                      draft.loses ? ", without what is not a weight, such as labels" : ""));
}

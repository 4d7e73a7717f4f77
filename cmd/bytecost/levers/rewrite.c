/* The commands that have partcat write a model anew, and the size of what they write. */
#include <unistd.h>

#include "bytecost/run/shell.h"
#include "levers.h"

/* partcat writes only tensors. A model may lose this much else, or a tenth of itself. */
enum { LOSABLE_BYTES = 64 << 10 };

/* In a folder, a file is touched only for this share of the whole. */
#define WORTH_REWRITING 0.0005

enum format main_model_format(const struct operand *operand)
{
    uint64_t sizes[FORMAT_GGUF + 1] = {0};
    enum format most = FORMAT_OTHER_MODEL;

    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++)
        if (file_is_model(file) && (sizes[file->format] += file->stored) > sizes[most])
            most = file->format;
    return most;
}

static bool can_rewrite(const struct file *file, const struct rewrite *rewrite)
{
    return file->address && file->format >= FORMAT_NUMPY && !file->damaged &&
           file->opaque <= MAX(file->stored / 10, LOSABLE_BYTES) &&
           (file->format == FORMAT_GGUF ? rewrite->gguf : !rewrite->only_gguf);
}

/* `source` and `output` are words of a shell. */
static const char *pipeline(const char *source, const struct rewrite *rewrite, const char *flags,
                            const char *output)
{
    return keep_text("%s | partcat %s %s",
                     join(keep_text("partls -R %s", source), " | ", rewrite->filter), flags,
                     output);
}

/* Returns false if partcat refuses the rows, as it does a type that the format cannot hold. */
static bool measure(const struct rows *plan, bool gguf, uint64_t *size)
{
    struct job *job = job_start(plan, "partcat -e --format %s", gguf ? "gguf" : "safetensors");

    if (!job_try(job))
        return false;
    *size = cell_size(job_printed(job), 0, "packed");
    return *size;
}

/* A file, or an index with its shards, becomes one file. */
static bool rewrite_model(const struct operand *operand, struct lever *lever,
                          const struct rewrite *rewrite)
{
    enum format format = main_model_format(operand);
    bool gguf = format == FORMAT_GGUF;

    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++)
        if (file_is_model(file) ? !can_rewrite(file, rewrite)
                                : !file->address && file->stored > operand->stored / 10)
            return false;
    if (format < FORMAT_NUMPY || !measure(rewrite->plan, gguf, &lever->size))
        return false;
    lever->output = output_name(operand, true,
                                keep_text(".%s.%s", rewrite->tag, gguf ? "gguf" : "safetensors"));
    lever->apply = pipeline(shell_path(operand->name), rewrite, "-o", shell_path(lever->output));
    if (format < FORMAT_SAFETENSORS)
        lever->caveat = join(lever->caveat, "; ", "becomes safetensors, with only the tensors");
    return true;
}

/* What a rewrite means for one file of a folder. */
struct share {
    uint64_t saving, tensors, state; /* `tensors` and `state` are stored bytes */
    struct rows *plan;
};

static struct share *share_out(const struct operand *operand, const struct rewrite *rewrite)
{
    struct share *shares = keep_zeroed(operand->file_count, sizeof *shares);

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];
        struct share *share =
            leaf->file ? &shares[leaf->file - operand->files] : &(struct share){0};

        share->saving += rewrite->savings[i];
        share->tensors += leaf->role == ROLE_TYPED ? leaf->stored : 0;
        share->state += leaf_is_optimizer_state(leaf) ? leaf->stored : 0;
    }
    for (size_t i = 0; i < rewrite->plan->count; i++) {
        const struct leaf *leaf = operand_leaf(operand, rewrite->plan, i);
        struct share *share = leaf && leaf->file ? &shares[leaf->file - operand->files] : NULL;

        if (share && share->saving && !share->plan)
            share->plan = rows_like(rewrite->plan, "");
        if (share && share->plan)
            rows_copy(share->plan, rewrite->plan, i);
    }
    return shares;
}

/* The name of a checkpoint as safetensors, or NULL if that is taken or an index names the old one.
 */
static const char *converted_name(const struct operand *operand, const struct file *file,
                                  const struct strings *taken)
{
    const char *slash = strrchr(file->path, '/'), *own = slash ? slash + 1 : file->path;
    const char *stem = own + (starts_with(own, "pytorch_model") ? strlen("pytorch_") : 0);
    const char *dot = strrchr(stem, '.');
    const char *name = keep_text("%.*s%.*s.safetensors", (int)(own - file->path), file->path,
                                 dot ? (int)(dot - stem) : (int)strlen(stem), stem);

    return strstr(own, "-of-") || strings_find(taken, name) >= 0 ||
                   access(keep_text("%s/%s", operand->name, name), F_OK) == 0
               ? NULL
               : name;
}

static const char *in_folder(const char *folder, const char *path)
{
    return shell_path(keep_text("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", path));
}

/* The steps that follow the copy of a folder. */
struct steps {
    struct strings *in_place, *converted, *conversions, *removed;
    uint64_t size;
};

static void plan_file(const struct operand *operand, const struct file *file, struct share share,
                      const struct rewrite *rewrite, const char *output, struct steps *steps)
{
    bool all_state = share.state && share.state == share.tensors,
         converts = file->format < FORMAT_SAFETENSORS;
    const char *name = converts ? converted_name(operand, file, steps->converted) : file->path;
    uint64_t size;

    if (all_state && rewrite->drops_state) {
        list_add(steps->removed, in_folder(output, file->path));
        steps->size -= file->stored;
    }
    if (all_state || !name || !share.plan ||
        !measure(share.plan, file->format == FORMAT_GGUF, &size) || size >= file->stored)
        return;
    steps->size -= file->stored - size;
    list_add(converts ? steps->converted : steps->in_place, name);
    if (converts) {
        list_add(steps->conversions,
                 pipeline(shell_path(file->address), rewrite, "-o", in_folder(output, name)));
        list_add(steps->removed, in_folder(output, file->path));
    }
}

/* The folder is copied, and each model that gains is then replaced. */
static bool rewrite_folder(const struct operand *operand, struct lever *lever,
                           const struct rewrite *rewrite)
{
    const char *output = output_name(operand, false, keep_text(".%s", rewrite->tag));
    const char *command = folder_copy_command(operand, output);
    const struct share *shares = share_out(operand, rewrite);
    struct steps steps = {list_create(), list_create(), list_create(), list_create(),
                          operand->stored};

    for (size_t i = 0; command && i < operand->file_count; i++)
        if ((double)shares[i].saving > WORTH_REWRITING * (double)operand->stored &&
            can_rewrite(&operand->files[i], rewrite))
            plan_file(operand, &operand->files[i], shares[i], rewrite, output, &steps);
    /* Where most of the saving lies in files that partcat cannot write, the user should hear that.
     */
    if (operand->stored - steps.size < (operand->stored - lever->size) / 4)
        return false;
    const char *first = steps.in_place->count ? steps.in_place->items[0] : NULL;
    if (steps.in_place->count > 1)
        command =
            join(command, " && ",
                 shell_loop(steps.in_place,
                            pipeline(keep_text("%s\"$f\"", in_folder(operand->name, "")), rewrite,
                                     "-f -o", keep_text("%s\"$f\"", in_folder(output, "")))));
    else if (first)
        command = join(
            command, " && ",
            pipeline(in_folder(operand->name, first), rewrite, "-f -o", in_folder(output, first)));
    command = join(command, " && ", list_join(steps.conversions, " && "));
    if (steps.removed->count)
        command = keep_text("%s && rm %s", command, list_join(steps.removed, " "));
    if (steps.converted->count)
        lever->caveat =
            join(lever->caveat, "; ", "checkpoints become safetensors, with only the tensors");
    lever->size = steps.size;
    lever->apply = command;
    lever->output = output;
    return true;
}

static const char *what_to_do(const struct operand *operand, const struct rewrite *rewrite)
{
    if (operand->is_pipe && operand->format >= FORMAT_NUMPY)
        return "save it as a file, for partcat";
    if (operand->is_folder && !folder_copy_command(operand, "copy"))
        return "its links cannot be copied, so run bytecost on the model's file";
    bool packed_away = !operand->is_folder && operand->format < FORMAT_ONNX &&
                       main_model_format(operand) == FORMAT_OTHER_MODEL;
    return packed_away ? "unpack it, and run bytecost on the model" : rewrite->own_tool;
}

void lever_rewrite(const struct operand *operand, struct lever *lever,
                   const struct rewrite *rewrite)
{
    uint64_t saving = 0;

    for (size_t i = 0; i < operand->leaf_count; i++)
        saving += rewrite->savings[i];
    lever->size = size_after(operand, saving);
    if (!lever_is_worthwhile(operand, lever))
        return;
    if (!rewrite->plan || operand->is_pipe || !child_find("partcat") ||
        !(operand->is_folder ? rewrite_folder : rewrite_model)(operand, lever, rewrite))
        lever->caveat = join(rewrite->plan ? what_to_do(operand, rewrite) : rewrite->own_tool, "; ",
                             lever->caveat);
}

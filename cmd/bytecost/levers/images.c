/* tilepack on an image, or on the images of a folder. */
#include "bytecost/run/shell.h"
#include "levers.h"

/* Of more image files than this, only as many bytes are packed, from files at even steps. */
enum { SAMPLE_BYTES = 128 << 20, FILES_PER_RUN = 200 };

static bool is_image(const struct file *file)
{
    return file->address && (file->format == FORMAT_PNG || file->format == FORMAT_NETPBM);
}

/* Any notice means that something other than the pixels would be lost, such as further frames. */
static bool pack(const struct strings *addresses, uint64_t *packed)
{
    for (size_t i = 0; i < addresses->count; i += FILES_PER_RUN) {
        struct strings some = {.items = addresses->items + i,
                               .count = MIN(addresses->count - i, FILES_PER_RUN)};
        struct job *job = job_start_into(counting_sink(packed), "tilepack --metadata -- %l", &some);

        if (!job_try(job) || job->messages.count)
            return false;
    }
    return true;
}

/* tilepack writes only the images, so where there are other files it writes into a copy. */
static void apply_to_folder(const struct operand *operand, struct lever *lever, bool has_others)
{
    const char *output = output_name(operand, false, ".packed"), *folder = shell_path(output);
    const char *copy = folder_copy_command(operand, output);
    const char *command =
        keep_text("tilepack --metadata -o %s %s", folder, shell_path(operand->name));

    for (size_t i = 0; i < operand->file_count; i++)
        copy = ends_with(operand->files[i].path, ".tpk") ? NULL : copy;
    if (!copy) {
        lever->caveat = join("run tilepack -o on the images", "; ", lever->caveat);
        return;
    }
    lever->output = output;
    lever->apply = has_others ? keep_text("%s && %s && find %s -name '*.tpk' -exec sh -c "
                                          "'for f; do rm \"${f%%.tpk}\"; done' sh {} +",
                                          copy, command, folder)
                              : command;
}

bool images_measure(struct operand *operand, struct lever *lever)
{
    const struct file *end = operand->files + operand->file_count;
    struct strings *addresses = list_create();
    uint64_t all = 0, tried = 0, packed = 0;
    double passed = 0;

    for (const struct file *file = operand->files; file < end; file++)
        all += is_image(file) ? file->stored : 0;
    if (!all || all < operand->stored / 100)
        return false;
    for (const struct file *file = operand->files; file < end; file++)
        if (is_image(file) &&
            (passed += (double)SAMPLE_BYTES / (double)all) > (double)addresses->count) {
            list_add(addresses, file->address);
            tried += file->stored;
        }
    if (!pack(addresses, &packed))
        return false;
    const char *path = operand->is_pipe ? "-" : shell_path(operand->name);
    *lever = (struct lever){
        .kind = "compress",
        .detail = "tilepack",
        .sampled = tried < all,
        .size = operand->stored - all + (uint64_t)((double)packed * (double)all / (double)tried),
        .command =
            operand->is_folder
                ? keep_text("find %s -name '*.p[bgpan][gm]' -exec tilepack --metadata {} + | wc -c",
                            path)
                : keep_text("tilepack --metadata %s | wc -c", path),
        .caveat = "needs tilepack to unpack; gives back the pixels and metadata, not the same file",
    };
    if (operand->is_folder) {
        apply_to_folder(operand, lever, all < operand->stored);
    } else {
        lever->output = output_name(operand, false, ".tpk");
        lever->apply = keep_text("tilepack --metadata -o %s %s", shell_path(lever->output), path);
    }
    return true;
}

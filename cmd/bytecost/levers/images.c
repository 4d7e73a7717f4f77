/* tilepack on an image, or on the images of a folder. */
#include "bytecost/run/shell.h"
#include "io/folder.h"
#include "levers.h"

/* Of more image files than this, only as many bytes are packed, from files at even steps. */
enum { SAMPLE_BYTES = 128 << 20, FILES_PER_RUN = 200 };

static bool is_image(const struct file *file)
{
    return file->address && file->format->is_image;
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

static const char *packed_name(const char *path)
{
    return keep_text("%s.tpk", path);
}

/* tilepack writes only the images of a folder, so where there are other files they are copied. */
static void add_steps(const struct operand *operand, struct lever *lever, bool has_others)
{
    bool in_folder = operand->is_folder;

    lever->steps = (struct steps){.is_folder = in_folder, .copy_folder = in_folder};
    for (const struct file *file = operand->files; file < operand->files + operand->file_count;
         file++) {
        if (!is_image(file))
            continue;
        if (in_folder && file_at(operand, packed_name(file->path))) {
            lever->steps.count = 0;
            lever->caveat = join("assumes that each .tpk here is replaced", "; ", lever->caveat);
            return;
        }
        steps_add(&lever->steps, (struct step){write_tpk, packed_name(file->path), file,
                                               packed_name, .input = file->address});
    }
    lever->suffix = in_folder ? ".packed" : ".tpk";
    if (!has_others && !is_folder(keep_text("%s/.git", operand->name))) {
        lever->call[0] = "tilepack --metadata -o";
        lever->call[1] = operand->is_pipe ? "-" : shell_path(operand->name);
    }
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
    add_steps(operand, lever, all < operand->stored);
    return true;
}

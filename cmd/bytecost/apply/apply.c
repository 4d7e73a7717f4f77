#include "apply.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "bytecost/render/render.h"
#include "bytecost/run/shell.h"
#include "cli/options.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "io/folder.h"
#include "io/spool.h"

bool apply_may_write(const char *output, const char *operand)
{
    struct stat status;

    return output_is_not_input(output, operand) &&
           (output_descriptor(output) >= 0 || lstat(output, &status) != 0 ||
            fail("%s exists, and --apply replaces nothing", output));
}

static const struct lever *choose(const struct operand *operand, const char *kind,
                                  const char *detail)
{
    const struct levers *levers = operand->levers;
    const struct lever *lever = NULL;
    size_t count = levers_match(levers, kind, detail, &lever);
    const char *known = NULL;

    for (const struct lever *one = levers->items; one < levers->items + levers->count; one++)
        if (strcmp(one->kind, kind) == 0)
            known = join(known, ", ", shell_word(join(kind, "=", one->detail)));
    if (count > 1)
        usage_error("--apply %s fits several levers: %s", join(kind, "=", detail), known);
    if (!count && known)
        error_set("has no lever %s=%s, only %s", kind, detail, known);
    else if (!count)
        error_set("%s would not save enough to be a lever", kind);
    else if (!lever->steps.count)
        error_set("%s %s is only a bound, with no command: %s", kind, lever->detail, lever->caveat);
    return count && lever->steps.count ? lever : NULL;
}

static bool watch_operand(struct watch *watch, const struct operand *operand)
{
    bool good = watch_add(watch, operand->name);

    for (size_t i = 0; good && i < operand->file_count; i++)
        if (operand->files[i].address && *operand->files[i].path)
            good = watch_add(watch, operand->files[i].address);
    return good;
}

/* The filters may have read a private copy in TMPDIR, and passed on the permissions of that. */
static bool write_one_file(const struct operand *operand, const struct step *step, const char *path,
                           const struct watch *watch)
{
    if (!step->write(step, path))
        return false;
    bool has_base = step->write == write_wpk && step->text;
    int fd = operand->is_folder || has_base ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        permissions_apply(&watch->permissions, fd, 0666 & ~process_umask());
        close(fd);
    }
    return true;
}

/* As the report counts it: once for a file with several names. */
static uint64_t size_of(const char *path)
{
    struct folder folder = {0};
    struct stat status;
    uint64_t size = 0;

    if (!is_folder(path))
        return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    need(folder_read(&folder, path, (struct folder_settings){0}));
    for (const struct folder_entry *entry = folder.entries; entry < folder.entries + folder.count;
         entry++)
        if (entry->kind == ENTRY_FILE && (!entry->original || entry->original == entry))
            size += (uint64_t)entry->status.st_size;
    folder_free(&folder);
    return size;
}

static bool put_in_place(const struct operand *operand, const char *staged, const char *output,
                         const struct watch *watch)
{
    bool good = watch_check(watch) && apply_may_write(output, operand->name);

    if (good && output_descriptor(output) >= 0)
        return write_copy(&(struct step){.input = staged}, output);
    if (good && rename(staged, output) != 0)
        good = fail("cannot write %s: %s", output, strerror(errno));
    if (!good)
        complain(operand->name);
    return good;
}

static void say_sizes(const struct operand *operand, const char *output, uint64_t size)
{
    const char *line = keep_text("%s -> %s: %s -> %s (%s -> %s bytes)", operand->name, output,
                                 size_text(operand->stored), size_text(size),
                                 count_cell(operand->stored), count_cell(size));

    if (output_descriptor(output) >= 0)
        notice(NULL, line);
    else
        renderer->lead(NULL, line, NULL);
}

/* Returns the path at which the output waits. */
static const char *prepare(const struct operand *operand, const struct lever *lever,
                           const char *output, struct watch *watch)
{
    bool to_descriptor = output_descriptor(output) >= 0;

    if (to_descriptor && lever->steps.is_folder) {
        error_set("this lever writes a folder, which cannot go to %s", output);
        return NULL;
    }
    const char *staging =
        apply_may_write(output, operand->name) && watch_operand(watch, operand)
            ? staging_create(to_descriptor ? spool_folder() : keep(folder_of(output)))
            : NULL;
    return staging ? keep_text("%s/output", staging) : NULL;
}

void apply(const struct operand *operand, const char *kind, const char *detail, const char *output)
{
    const struct lever *lever = choose(operand, kind, detail);

    if (lever && !output)
        output = output_name(operand, lever, 1);
    struct watch watch = {.output = output};
    const char *staged = lever ? prepare(operand, lever, output, &watch) : NULL;
    if (!staged) {
        complain(operand->name);
    } else if (lever->steps.is_folder
                   ? folder_write(operand, &lever->steps, staged)
                   : write_one_file(operand, lever->steps.items, staged, &watch)) {
        uint64_t size = size_of(staged);

        if (put_in_place(operand, staged, output, &watch))
            say_sizes(operand, output, size);
    }
    watch_free(&watch);
}

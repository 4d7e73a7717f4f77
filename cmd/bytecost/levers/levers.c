/* The list of levers, and the pieces that their commands share. */
#include "levers.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bytecost/run/shell.h"
#include "cli/outfile.h"
#include "io/address.h"
#include "io/folder.h"

/* The share of the operand that a lever must save. */
#define LEAST_LOSSLESS 0.005
#define LEAST_LOSSY 0.1

/* Leaves room for a suffix in a file's name. */
enum { LONGEST_STEM = 200 };

uint64_t size_after(const struct operand *operand, uint64_t saving)
{
    return operand->stored - MIN(saving, operand->stored);
}

bool lever_is_worthwhile(const struct operand *operand, const struct lever *lever)
{
    double saving = (double)operand->stored - (double)lever->size;

    return saving > 0 &&
           saving >= (lever->lossy ? LEAST_LOSSY : LEAST_LOSSLESS) * (double)operand->stored;
}

bool levers_add(struct operand *operand, struct lever lever)
{
    struct levers *levers = operand->levers;

    if (!lever_is_worthwhile(operand, &lever) || levers->count == MOST_LEVERS)
        return false;
    struct lever *own = &levers->items[levers->count++];
    *own = lever;
    if (!lever.lossy && (!levers->best || lever.size < levers->best->size))
        levers->best = own;
    return true;
}

/* Where the current folder lies in the operand, the output goes beside the operand. */
static char *output_stem(const struct operand *operand)
{
    char *real = operand->is_folder ? realpath(operand->name, NULL) : NULL;
    struct span last = address_last_name(operand->name);

    if (!real)
        return operand->is_pipe ? keep_text("input")
                                : keep_text("%.*s", (int)MIN(last.size, LONGEST_STEM), last.bytes);
    keep(real);
    return outfile_spares(".", real) ? keep_text("%.*s", LONGEST_STEM, basename(real)) : real;
}

const char *output_name(const struct operand *operand, bool replace_suffix, const char *suffix)
{
    static struct intern_table given;
    char *stem = output_stem(operand), *dot = strrchr(stem, '.');
    struct stat status;

    if (replace_suffix && !operand->is_folder && dot && dot > stem)
        *dot = '\0';
    for (unsigned attempt = 1;; attempt++) {
        const char *name = attempt == 1 ? keep_text("%s%s", stem, suffix)
                                        : keep_text("%s-%u%s", stem, attempt, suffix);
        size_t known = given.count, number;

        need(intern(&given, name, strlen(name), &number));
        if (number == known && lstat(name, &status) != 0)
            return name;
    }
}

const char *folder_copy_command(const struct operand *operand, const char *output)
{
    const char *to = shell_path(output);
    const char *command = keep_text("cp -RL %s %s", shell_path(operand->name), to);
    struct folder folder;
    struct stat status;
    uint64_t size = 0;
    bool plain = folder_read(&folder, operand->name, (struct folder_settings){.left_out = ".git"});
    bool writable = stat(operand->name, &status) == 0 && status.st_mode & S_IWUSR;

    for (const struct folder_entry *entry = folder.entries; entry < folder.entries + folder.count;
         entry++) {
        plain &= entry->kind == ENTRY_FILE || entry->kind == ENTRY_FOLDER;
        writable &= (entry->status.st_mode & S_IWUSR) != 0;
        size += entry->kind == ENTRY_FILE ? (uint64_t)entry->status.st_size : 0;
    }
    folder_free(&folder);
    if (!plain || size > operand->stored + operand->stored / 1000)
        return NULL;
    if (!writable)
        command = keep_text("%s && chmod -R u+w %s", command, to);
    if (access(keep_text("%s/.git", operand->name), F_OK) == 0)
        command = keep_text("%s && rm -rf %s", command, shell_path(keep_text("%s/.git", output)));
    return command;
}

const char *listing_through(const struct operand *operand, const char *filter)
{
    return join(keep_text("partls -R %s", shell_path(operand->name)), " | ", filter);
}

void levers_find(struct operand *operand, const struct operand *base)
{
    operand->levers = keep_zeroed(1, sizeof *operand->levers);
    if (!operand->largest_source)
        return;
    struct compress_jobs *compress = compress_start(operand, base);
    struct job *dedupe = dedupe_start(operand);
    struct float_jobs *floats = floats_start(operand);

    drop_find(operand);
    dedupe_finish(operand, dedupe);
    narrow_finish(operand, floats);
    densify_find(operand);
    compress_finish(operand, compress);
    quantize_finish(operand, floats);
    quantize_windows(operand);
}

/* A folder as operand: each file below it, on all cores, and then the links between those. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "io/file.h"
#include "io/progress.h"
#include "job.h"
#include "links.h"
#include "tar/links.h"

#define SUFFIX ".tpk"

enum { SUFFIX_LENGTH = sizeof SUFFIX - 1, FILE_MEMORY = 128 << 20 /* of a thread, roughly */ };

struct result {
    enum { PASSED_OVER, DONE, FAILED } outcome;
    const struct folder_entry *target; /* if the entry is to be a link */
};

struct walk {
    struct job job; /* with one file's share of the budget */
    const char *input, *output;
    char *root; /* the input's real path */
    struct folder folder;
    struct result *results; /* one for each entry */
};

static bool is_wanted(const struct walk *walk, const struct folder_entry *entry)
{
    return job_reads_images(&walk->job) ||
           (ends_with(entry->path, SUFFIX) && !ends_with(entry->path, "/" SUFFIX));
}

static struct result *result_of(const struct walk *walk, const struct folder_entry *entry)
{
    return &walk->results[entry - walk->folder.entries];
}

static char *output_path(const struct walk *walk, const struct folder_entry *entry)
{
    bool packs = walk->job.action == ACTION_PACK;

    return text_format("%s%s%.*s%s", walk->output, ends_with(walk->output, "/") ? "" : "/",
                       (int)strlen(entry->name) - (packs ? 0 : SUFFIX_LENGTH), entry->name,
                       packs ? SUFFIX : "");
}

/* Makes the folder that has the first `length` bytes of `name`, no more open than that of the
 * input. If it exists and is more open, the file's own permissions must shut others out. */
static bool make_folder(const struct walk *walk, const char *name, int length,
                        struct permissions *file)
{
    char *from = text_format("%s/%.*s", walk->input, length, name);
    char *to = text_format("%s%s%.*s", walk->output, length ? "/" : "", length, name);
    struct permissions allowed = {0};
    struct stat input, made;
    bool good = from && to && (stat(from, &input) == 0 || fail("%s", strerror(errno)));

    if (good) {
        permissions_limit(&allowed, from, &input);
        good =
            ((mkdir(to, 0777 & ~allowed.denied) == 0 || errno == EEXIST) && stat(to, &made) == 0) ||
            fail("cannot make the folder %s: %s", to, strerror(errno));
    }
    if (good &&
        (made.st_mode & allowed.denied || (allowed.needs_group && made.st_gid != allowed.group)))
        permissions_limit(file, from, &input);
    free(from);
    free(to);
    return good;
}

/* -f replaces a symbolic link itself: writing through it would overwrite another image. */
static bool prepare_path(const struct walk *walk, const struct folder_entry *entry,
                         const char *path, struct permissions *permissions)
{
    char *above = folder_of(walk->output);
    struct stat status;
    bool good = above && output_is_not_input(path, walk->input) && folder_make(above) &&
                make_folder(walk, "", 0, permissions);

    for (const char *slash = entry->name; good && (slash = strchr(slash, '/')); slash++)
        good = make_folder(walk, entry->name, (int)(slash - entry->name), permissions);
    if (good && walk->job.force && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        unlink(path);
    free(above);
    return good;
}

static bool run_into_file(const struct walk *walk, struct job *job,
                          const struct folder_entry *entry, struct reader *reader)
{
    char *path = output_path(walk, entry);
    struct watch watch = {.output = path};
    struct outfile file;
    bool good = path && watch_add(&watch, entry->path) &&
                prepare_path(walk, entry, path, &watch.permissions) &&
                outfile_open(&file, path, job->force);

    if (good) {
        file.permissions = watch.permissions;
        job_set_output(job, path, file.sink);
        good = outfile_close(&file, job_run(job, reader) && watch_check(&watch));
    }
    watch_free(&watch);
    free(path);
    return good;
}

static bool run_file(const struct walk *walk, const struct folder_entry *entry)
{
    struct job job = walk->job;
    struct reader reader = {.source = file_open(entry->path)};

    if (!reader.source)
        return false;
    reader.end = reader.source->size;
    bool good = reader_allocate(&reader, READER_BLOCK);
    if (good && (!job_reads_images(&job) || image_is_next(&reader))) {
        result_of(walk, entry)->outcome = DONE;
        good = walk->output ? run_into_file(walk, &job, entry, &reader) : job_run(&job, &reader);
    }
    good = good && !reader.failed;
    reader_free(&reader);
    source_close(reader.source);
    return good;
}

/* A file that fails does not stop the others. */
static void report_failure(const struct walk *walk, const struct folder_entry *entry)
{
    result_of(walk, entry)->outcome = FAILED;
    complain(entry->path);
}

static bool run_entry(void *context, size_t number)
{
    const struct walk *walk = context;
    const struct folder_entry *entry = &walk->folder.entries[number];
    bool wanted = is_wanted(walk, entry), good = true;

    if (entry->kind == ENTRY_UNREADABLE || (wanted && entry->kind == ENTRY_BROKEN_LINK)) {
        good = fail("%s", strerror(entry->error));
    } else if (wanted && entry->kind == ENTRY_FILE) {
        const struct folder_entry *target =
            walk->output ? link_target(&walk->folder, walk->root, entry) : NULL;

        if (target && is_wanted(walk, target))
            walk->results[number].target = target;
        else
            good = run_file(walk, entry);
    }
    if (!good)
        report_failure(walk, entry);
    return true;
}

/* Where there can be no link, as on exFAT, the file is written again. That also reports an output
 * that exists. */
static bool run_link(const struct walk *walk, const struct folder_entry *entry)
{
    struct result *result = result_of(walk, entry);
    const struct folder_entry *file = entry;

    while (result_of(walk, file)->target)
        file = result_of(walk, file)->target;
    if ((result->outcome = result_of(walk, file)->outcome) != DONE)
        return result->outcome == PASSED_OVER || fail("is a link to %s, which failed", file->path);
    char *path = output_path(walk, entry), *target = output_path(walk, result->target);
    char *text = path && target ? links_relative(path, target) : NULL;
    bool good = text && prepare_path(walk, entry, path, &(struct permissions){0});

    if (good && walk->job.force)
        unlink(path);
    if (good && (entry->is_symbolic_link ? symlink(text, path) : link(target, path)) != 0)
        good = run_file(walk, entry);
    free(path);
    free(target);
    free(text);
    return good;
}

static bool check_output(const struct walk *walk)
{
    return !walk->output || (output_is_not_input(walk->output, walk->input) &&
                             (access(walk->output, F_OK) != 0 || is_folder(walk->output) ||
                              fail("the output %s is not a folder", walk->output)));
}

static bool report_others(const struct walk *walk, size_t files)
{
    bool images = job_reads_images(&walk->job);
    size_t others = files;
    char text[128];

    for (size_t i = 0; i < walk->folder.count; i++)
        others -= walk->results[i].outcome != PASSED_OVER;
    if (others == files)
        return fail(images ? "has no PNG or Netpbm images" : "has no " SUFFIX " files");
    snprintf(text, sizeof text, "passed over %zu file%s that %s not %s", others,
             others == 1 ? "" : "s", others == 1 ? "is" : "are",
             images ? "PNG or Netpbm" : "named *" SUFFIX);
    if (others)
        notice(walk->input, text);
    return true;
}

/* The threads go to files first, and any that are left to bands. Rows must come in order. */
static bool run_entries(struct walk *walk)
{
    struct tpk_options *options = &walk->job.options;
    uint64_t memory = walk->job.action == ACTION_PACK ? options->budget.memory : options->memory;
    size_t files = 0;

    for (size_t i = 0; i < walk->folder.count; i++)
        files += walk->folder.entries[i].kind != ENTRY_FOLDER;
    progress_expect(UNBOUNDED);
    uint64_t most = walk->job.action == ACTION_STATS || walk->job.action == ACTION_MAP
                        ? 1
                        : MAX(MIN(files, memory / FILE_MEMORY), 1);
    int threads = (int)MIN(most, (uint64_t)options->budget.threads);

    options->budget.threads /= threads;
    options->budget.memory /= (uint64_t)threads;
    if (!workers_each(walk->folder.count, threads, run_entry, walk))
        return false;
    for (size_t i = 0; i < walk->folder.count; i++)
        if (walk->results[i].target && !run_link(walk, &walk->folder.entries[i]))
            report_failure(walk, &walk->folder.entries[i]);
    return report_others(walk, files);
}

void job_run_folder(const struct job *job, const char *folder, const char *output)
{
    struct walk walk = {.job = *job, .input = folder, .output = output};

    walk.job.restores_png = job->output.layout == LAYOUT_NETPBM;
    if (!check_output(&walk) || !folder_read(&walk.folder, folder, (struct folder_settings){0}) ||
        !((walk.root = realpath(folder, NULL)) || fail("%s", strerror(errno))) ||
        !(walk.results = allocate(walk.folder.count, sizeof *walk.results)) || !run_entries(&walk))
        complain(folder);
    folder_free(&walk.folder);
    free(walk.results);
    free(walk.root);
}

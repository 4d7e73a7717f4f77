/* A folder as operand: each file below it, on all cores. */
#include "io/folder.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "io/file.h"
#include "io/progress.h"
#include "job.h"

#define SUFFIX ".tpk"

enum { SUFFIX_LENGTH = sizeof SUFFIX - 1, FILE_MEMORY = 128 << 20 /* of a thread, roughly */ };

struct walk {
    struct job job; /* with one file's share of the budget */
    const char *input, *output;
    struct folder folder;
    atomic_size_t others;

    pthread_mutex_t lock; /* guards this group */
    struct chunk_types dropped;
    size_t dropping;
};

static bool has_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');

    return suffix && strcmp(suffix, SUFFIX) == 0 && suffix[-1] != '/';
}

static bool make_parents(char *path)
{
    struct stat status;

    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool good = stat(path, &status) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST ||
                    fail("cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
        if (!good)
            return false;
    }
    return true;
}

static bool run_into_file(const struct walk *walk, struct job *job,
                          const struct folder_entry *entry, struct reader *reader)
{
    const char *slash = walk->output[strlen(walk->output) - 1] == '/' ? "" : "/";
    bool packs = job->action == ACTION_PACK;
    int length = (int)strlen(entry->name) - (packs ? 0 : SUFFIX_LENGTH);
    char *path =
        text_format("%s%s%.*s%s", walk->output, slash, length, entry->name, packs ? SUFFIX : "");
    struct outfile file;
    bool good = path && outfile_spares(path, walk->input) && outfile_spares(path, entry->path) &&
                make_parents(path) && outfile_open(&file, path, job->force);

    if (good) {
        job_set_output(job, path, file.sink);
        good = outfile_close(&file, job_run(job, reader));
    }
    free(path);
    return good;
}

static bool run_file(struct walk *walk, const struct folder_entry *entry)
{
    struct chunk_types dropped = {0};
    struct job job = walk->job;
    struct reader reader = {.source = file_open(entry->path)};

    if (!reader.source)
        return false;
    reader.end = reader.source->size;
    job.dropped = &dropped;
    bool good = reader_allocate(&reader, READER_BLOCK);
    if (good && job_reads_images(&job) && !image_is_next(&reader))
        walk->others += good = !reader.failed;
    else if (good)
        good = walk->output ? run_into_file(walk, &job, entry, &reader) : job_run(&job, &reader);
    reader_free(&reader);
    source_close(reader.source);

    pthread_mutex_lock(&walk->lock);
    chunk_types_merge(&walk->dropped, &dropped);
    walk->dropping += dropped.count > 0;
    pthread_mutex_unlock(&walk->lock);
    return good;
}

/* A file that fails does not stop the others. */
static bool run_entry(void *context, size_t number)
{
    struct walk *walk = context;
    const struct folder_entry *entry = &walk->folder.entries[number];
    bool wanted = job_reads_images(&walk->job) || has_suffix(entry->path), good = true;

    if (entry->kind == ENTRY_UNREADABLE || (wanted && entry->kind == ENTRY_BROKEN_LINK))
        good = fail("%s", strerror(entry->error));
    else if (wanted && entry->kind == ENTRY_FILE)
        good = run_file(walk, entry);
    else
        walk->others += entry->kind != ENTRY_FOLDER;
    if (!good)
        complain(entry->path);
    return true;
}

static bool check_output(const struct walk *walk)
{
    struct stat status;

    return !walk->output || (outfile_spares(walk->output, walk->input) &&
                             (stat(walk->output, &status) != 0 || S_ISDIR(status.st_mode) ||
                              fail("the output %s is not a folder", walk->output)));
}

static bool give_notices(const struct walk *walk, size_t files)
{
    bool images = job_reads_images(&walk->job);
    char text[128];

    if (walk->others == files)
        return fail(images ? "has no PNG or Netpbm images" : "has no " SUFFIX " files");
    snprintf(text, sizeof text, "passed over %zu file%s that %s not %s", (size_t)walk->others,
             walk->others == 1 ? "" : "s", walk->others == 1 ? "is" : "are",
             images ? "PNG or Netpbm" : "named *" SUFFIX);
    if (walk->others)
        notice(walk->input, text);
    snprintf(text, sizeof text, walk->dropping == 1 ? "%zu image's" : "%zu images'",
             walk->dropping);
    job_notice_dropped(walk->input, text, &walk->dropped);
    return true;
}

/* The threads go to files first, and any that are left to bands. Rows must come in order. */
static bool run_entries(struct walk *walk)
{
    struct tpk_options *options = &walk->job.options;
    uint64_t memory = walk->job.action == ACTION_PACK ? options->budget.memory : options->memory;
    size_t files = 0;

    for (size_t i = 0; i < walk->folder.count; i++) {
        const struct folder_entry *entry = &walk->folder.entries[i];

        files += entry->kind != ENTRY_FOLDER;
    }
    progress_expect(UNBOUNDED);
    uint64_t most = walk->job.action == ACTION_STATS || walk->job.action == ACTION_MAP
                        ? 1
                        : MAX(MIN(files, memory / FILE_MEMORY), 1);
    int threads = (int)MIN(most, (uint64_t)options->budget.threads);

    options->budget.threads /= threads;
    options->budget.memory /= (uint64_t)threads;
    return workers_each(walk->folder.count, threads, run_entry, walk) && give_notices(walk, files);
}

void job_run_folder(const struct job *job, const char *folder, const char *output)
{
    struct walk walk = {
        .job = *job, .input = folder, .output = output, .lock = PTHREAD_MUTEX_INITIALIZER};

    if (!check_output(&walk) || !folder_read(&walk.folder, folder, (struct folder_settings){0}) ||
        !run_entries(&walk))
        complain(folder);
    folder_free(&walk.folder);
}

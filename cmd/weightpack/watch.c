#include "watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "cli/outfile.h"
#include "io/address.h"
#include "io/folder.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

struct watched {
    char *path;
    uint64_t stamp;
};

struct survey {
    uint64_t stamp;            /* a hash of all that a write would change */
    const struct stat *sought; /* may be NULL */
    bool found;
};

static void add_file(struct survey *survey, const struct stat *status)
{
    const uint64_t facts[] = {
        survey->stamp,
        (uint64_t)status->st_ino,
        (uint64_t)status->st_size,
        (uint64_t)status->st_mtim.tv_sec,
        (uint64_t)status->st_mtim.tv_nsec,
        (uint64_t)status->st_ctim.tv_sec,
        (uint64_t)status->st_ctim.tv_nsec,
    };

    if (!S_ISREG(status->st_mode))
        return;
    survey->stamp = hash_bytes(facts, sizeof facts);
    survey->found |= survey->sought && survey->sought->st_dev == status->st_dev &&
                     survey->sought->st_ino == status->st_ino;
}

/* What is not there, such as a URL, has the stamp 0. */
static bool take_survey(struct survey *survey, const char *path)
{
    struct folder folder;
    struct stat status;

    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return true;
    add_file(survey, &status);
    if (!S_ISDIR(status.st_mode))
        return true;
    if (!folder_read(&folder, path, (struct folder_settings){0}))
        return false;
    for (size_t i = 0; i < folder.count; i++) {
        const struct folder_entry *entry = &folder.entries[i];

        survey->stamp = hash_add(survey->stamp, hash_bytes(entry->name, strlen(entry->name)));
        add_file(survey, &entry->status);
    }
    folder_free(&folder);
    return true;
}

bool watch_add(struct watch *watch, const char *address)
{
    bool to_file = watch->output && strcmp(watch->output, "-") != 0;
    struct stat output;
    bool exists = (to_file ? stat(watch->output, &output) : fstat(STDOUT_FILENO, &output)) == 0;
    struct survey survey = {.sought = exists ? &output : NULL};
    char *path = text_format("%.*s", (int)address_root(address), address);

    if (path && outfile_spares(watch->output, address) && take_survey(&survey, path) &&
        (!survey.found || fail("the output is one of this folder's files")) &&
        buffer_append(&watch->inputs, &(struct watched){path, survey.stamp},
                      sizeof(struct watched)))
        return true;
    free(path);
    return false;
}

bool watch_check(const struct watch *watch)
{
    const struct watched *inputs = watch->inputs.data;

    for (size_t i = 0; i < watch->inputs.size / sizeof *inputs; i++) {
        struct survey survey = {0};

        if (!take_survey(&survey, inputs[i].path))
            return false;
        if (survey.stamp != inputs[i].stamp)
            return fail("%s changed while it was being read", inputs[i].path);
    }
    return true;
}

bool path_holds(const char *address, const char *path)
{
    struct stat status;
    struct survey survey = {.sought = stat(path, &status) == 0 ? &status : NULL};
    char *root = text_format("%.*s", (int)address_root(address), address);
    bool holds = !root || !take_survey(&survey, root) || survey.found;

    free(root);
    return holds;
}

void watch_free(struct watch *watch)
{
    for (size_t i = 0; i < watch->inputs.size / sizeof(struct watched); i++)
        free(((struct watched *)watch->inputs.data)[i].path);
    buffer_free(&watch->inputs);
}

#include "wpk/bases/siblings.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/file.h"
#include "io/folder.h"
#include "wpk/bases/offer.h"

static bool list_paths(struct strings *paths, const char *folder)
{
    DIR *stream = opendir(*folder ? folder : ".");
    bool good = stream || errno != ENOMEM || fail_memory();

    for (const struct dirent *entry; good && stream && (entry = readdir(stream));) {
        if (!ends_with(entry->d_name, ".wpk"))
            continue;
        char *path = text_format("%s%s", folder, entry->d_name);
        if (!(good = path && strings_add(paths, path)))
            free(path);
    }
    if (stream)
        closedir(stream);
    return good;
}

static bool add_holder(struct siblings *siblings, uint64_t digest, size_t file)
{
    return !digest ||
           buffer_append(&siblings->holders, &(struct holder){digest, file}, sizeof(struct holder));
}

/* Nothing is opened that might block. */
static bool add_digests(struct siblings *siblings, size_t file)
{
    struct offer offer = {.path = siblings->paths.items[file]};
    struct wpk_reader reader = {0};
    struct stat status;

    if (stat(offer.path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    struct source *packed = file_open(offer.path);
    bool good = packed && wpk_reader_open(&reader, packed, false) &&
                offer_of_records(&offer, &reader) && add_holder(siblings, offer.whole_digest, file);
    for (size_t i = 0; good && offer.is_folder && i < files_count(&offer.files); i++)
        good = add_holder(siblings, files_at(&offer.files, i)->digest, file);
    files_free(&offer.files);
    wpk_reader_close(&reader);
    source_close(packed);
    return good || !error_is(ERROR_MEMORY);
}

static int by_version(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

static int by_digest(const void *first, const void *second)
{
    const struct holder *a = first, *b = second;

    if (a->digest != b->digest)
        return a->digest < b->digest ? -1 : 1;
    return (a->file > b->file) - (a->file < b->file);
}

bool siblings_read(struct siblings *siblings, const char *folder)
{
    bool good = list_paths(&siblings->paths, folder);

    siblings->is_read = true;
    if (siblings->paths.count)
        qsort(siblings->paths.items, siblings->paths.count, sizeof(char *), by_version);
    for (size_t i = 0; good && i < siblings->paths.count; i++)
        good = add_digests(siblings, i);
    if (siblings->holders.size)
        qsort(siblings->holders.data, siblings->holders.size / sizeof(struct holder),
              sizeof(struct holder), by_digest);
    return good;
}

void siblings_free(struct siblings *siblings)
{
    for (size_t i = 0; i < siblings->paths.count; i++)
        free(siblings->paths.items[i]);
    strings_free(&siblings->paths);
    buffer_free(&siblings->holders);
}

const struct holder *siblings_for(const struct siblings *siblings, const struct wpk_header *update,
                                  size_t *count)
{
    const struct holder *all = siblings->holders.data, *rarest = NULL;
    size_t total = siblings->holders.size / sizeof *all;

    *count = 0;
    for (size_t i = 0; i <= files_count(&update->base_files); i++) {
        uint64_t digest = i ? files_at(&update->base_files, i - 1)->digest : update->base_digest;
        size_t end = count_up_to(digest, all, total, sizeof *all);
        size_t start = count_up_to(digest - 1, all, end, sizeof *all);

        if (start < end && (!rarest || end - start < *count)) {
            rarest = all + start;
            *count = end - start;
        }
    }
    return rarest;
}

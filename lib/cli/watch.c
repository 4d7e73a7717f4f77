#include "cli/watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "io/address.h"
#include "io/file.h"
#include "io/folder.h"

struct watched {
    char *address;
    struct stat status;
};

static bool lies_in(const char *path, const struct stat *folder)
{
    char *place = duplicate(path);
    bool resolved = false, inside = false;

    /* Up to the first folder that exists, and from its real path on to the root. */
    while (place && !inside) {
        char *next = resolved ? NULL : realpath(place, NULL);
        struct stat status;

        resolved |= next != NULL;
        inside = stat(place, &status) == 0 && is_same_file(&status, folder);
        if (!next && (next = folder_of(place)) && strcmp(next, place) == 0) {
            free(next);
            next = NULL;
        }
        free(place);
        place = next;
    }
    free(place);
    return inside;
}

bool output_is_not_input(const char *output, const char *input)
{
    bool to_file = output && strcmp(output, "-") != 0;
    struct stat in, out;

    if (!address_status(input, &in))
        return true;
    if (S_ISDIR(in.st_mode))
        return !to_file || !lies_in(output, &in) ||
               fail("the output %s would lie in this folder", output);
    return !S_ISREG(in.st_mode) ||
           (to_file ? stat(output, &out) : fstat(STDOUT_FILENO, &out)) != 0 ||
           !is_same_file(&in, &out) || fail("is the output too");
}

static bool add(struct watch *watch, const char *address, bool is_secondary)
{
    struct watched file;

    if (!output_is_not_input(watch->output, address))
        return false;
    if (!address_status(address, &file.status))
        return true;
    (is_secondary ? permissions_limit : permissions_add)(&watch->permissions, address,
                                                         &file.status);
    if (S_ISDIR(file.status.st_mode) ? is_secondary || !watch->watches_folders
                                     : !S_ISREG(file.status.st_mode))
        return true;
    if ((file.address = duplicate(address)) && buffer_append(&watch->files, &file, sizeof file))
        return true;
    free(file.address);
    return false;
}

bool watch_add(struct watch *watch, const char *address)
{
    return add(watch, address, false);
}

bool watch_add_secondary(struct watch *watch, const char *address)
{
    return add(watch, address, true);
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return is_same_file(before, now) && before->st_size == now->st_size &&
           memcmp(&before->st_mtim, &now->st_mtim, sizeof now->st_mtim) == 0 &&
           memcmp(&before->st_ctim, &now->st_ctim, sizeof now->st_ctim) == 0;
}

bool watch_check(const struct watch *watch)
{
    const struct watched *files = watch->files.data;
    struct stat now;

    for (size_t i = 0; i < watch->files.size / sizeof *files; i++)
        if (!address_status(files[i].address, &now) || !is_unchanged(&files[i].status, &now))
            return fail("%.300s changed while it was being read", files[i].address);
    return true;
}

void watch_free(struct watch *watch)
{
    for (size_t i = 0; i < watch->files.size / sizeof(struct watched); i++)
        free(((struct watched *)watch->files.data)[i].address);
    buffer_free(&watch->files);
}

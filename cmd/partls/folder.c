#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/process.h"
#include "partls.h"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Where an entry goes: a link to a folder, a device or a pipe goes nowhere. */
static bool sort_entry(DIR *entries, const char *name, struct strings *files,
                       struct strings *folders, struct strings **list)
{
    struct stat status;

    *list = NULL;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, ".git") == 0)
        return true;
    if (fstatat(dirfd(entries), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return fail("%s: %s", name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        *list = folders;
    else if (S_ISLNK(status.st_mode) && fstatat(dirfd(entries), name, &status, 0) != 0)
        return fail("%s: is a link that leads nowhere", name);
    else if (S_ISREG(status.st_mode))
        *list = files;
    return true;
}

/* `within` is empty, or ends with a slash. */
static void read_folder(const char *path, const char *within, struct strings *files,
                        struct strings *folders)
{
    DIR *entries = opendir(path);

    for (struct dirent *entry; entries && (errno = 0, entry = readdir(entries));) {
        struct strings *list;
        char *name = NULL;

        if (!sort_entry(entries, entry->d_name, files, folders, &list) ||
            (list &&
             (!(name = text_format("%s%s%s", within, entry->d_name, list == folders ? "/" : "")) ||
              !strings_add(list, name)))) {
            free(name);
            complain(path);
        }
    }
    if (errno) {
        error_set("%s", strerror(errno));
        complain(path);
    }
    if (entries)
        closedir(entries);
}

void folder_list(const char *folder, struct strings *paths)
{
    struct strings folders = {0};

    read_folder(folder, "", paths, &folders);
    while (folders.count) {
        char *within = folders.items[--folders.count], *path = text_format("%s/%s", folder, within);

        if (path)
            read_folder(path, within, paths, &folders);
        else
            complain(folder);
        free(path);
        free(within);
    }
    strings_free(&folders);
    if (paths->count > 1)
        qsort(paths->items, paths->count, sizeof *paths->items, by_name);
}

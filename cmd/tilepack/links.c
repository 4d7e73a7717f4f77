#include "links.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct folder_entry *)entry)->name);
}

/* The real path of what a symbolic link names, without following that too. */
static char *follow_once(const char *path)
{
    char text[PATH_MAX] = "", real[PATH_MAX];

    if (readlink(path, text, sizeof text - 1) <= 0)
        return NULL;
    int kept = *text == '/' ? 0 : (int)(strrchr(path, '/') + 1 - path);
    char *named = text_format("%.*s%s", kept, path, text),
         *folder = named ? folder_of(named) : NULL;
    char *result =
        folder && realpath(folder, real) ? text_format("%s%s", real, strrchr(named, '/')) : NULL;

    free(named);
    free(folder);
    return result;
}

const struct folder_entry *link_target(const struct folder *folder, const char *root,
                                       const struct folder_entry *entry)
{
    char *path = entry->is_symbolic_link ? follow_once(entry->path) : NULL;
    const struct folder_entry *target = NULL;

    if (path && starts_with(path, root) && path[strlen(root)] == '/')
        target = bsearch(path + strlen(root) + 1, folder->entries, folder->count, sizeof *target,
                         compare_name);
    free(path);
    return target ? target : entry->original == entry ? NULL : entry->original;
}

char *link_text(const char *from, const char *to)
{
    size_t shared = 0;

    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    char *text = duplicate(to + shared);

    for (const char *slash = from + shared; text && (slash = strchr(slash, '/')); slash++) {
        char *inner = text;

        text = text_format("../%s", inner);
        free(inner);
    }
    return text;
}

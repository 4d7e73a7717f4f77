#include "links.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "tar/links.h"

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct folder_entry *)entry)->name);
}

const struct folder_entry *link_target(const struct folder *folder, const char *root,
                                       const struct folder_entry *entry)
{
    char text[PATH_MAX] = "", place[PATH_MAX];
    const char *path = entry->is_symbolic_link && readlink(entry->path, text, sizeof text - 1) > 0
                           ? links_first_step(entry->path, text, strlen(text), place)
                           : "";
    const struct folder_entry *target = NULL;

    if (starts_with(path, root) && path[strlen(root)] == '/')
        target = bsearch(path + strlen(root) + 1, folder->entries, folder->count, sizeof *target,
                         compare_name);
    return target ? target : entry->original == entry ? NULL : entry->original;
}

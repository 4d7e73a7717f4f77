/* Folders, and everything below one as a sorted list. */
#ifndef IO_FOLDER_H
#define IO_FOLDER_H

#include <sys/stat.h>

#include "base/buffer.h"

enum entry_kind {
    ENTRY_FILE, /* a regular file, or a link to one */
    ENTRY_FOLDER,
    ENTRY_LINK,        /* to anything but a regular file; it is not followed */
    ENTRY_BROKEN_LINK, /* leads nowhere */
    ENTRY_SPECIAL,     /* a device, a pipe or a socket */
    ENTRY_UNREADABLE,  /* could not be looked at, or is a folder that could not be listed whole */
};

struct folder_entry {
    char *path;       /* ready to open: the folder's own path, a slash if it had none, and `name` */
    const char *name; /* the end of `path`: relative to the folder, with no slash at its end */
    enum entry_kind kind;
    int error;          /* the errno of ENTRY_BROKEN_LINK and ENTRY_UNREADABLE */
    struct stat status; /* for a link to a regular file, that file's */
    bool is_symbolic_link;
    const struct folder_entry *original; /* of a file: the first entry for it that is no symbolic
                                          * link, which may be this one; NULL if it is not listed */
};

struct folder {
    struct folder_entry *entries;
    size_t count;
};

struct folder_settings {
    bool version_order;      /* sort by version_compare, not by strcmp */
    const char *left_out;    /* a name to pass over at any depth, like ".git"; may be NULL */
    struct strings excluded; /* shell patterns, for a name or for a path below the folder */
};

bool is_folder(const char *address);

/* The folder that a path lies in, for the caller to free. */
char *folder_of(const char *path);

/* As mkdir -p. */
bool folder_make(const char *path);

/* Fails only if the folder itself cannot be listed, or memory runs out; then the list is empty. */
bool folder_read(struct folder *folder, const char *path, struct folder_settings settings);
void folder_free(struct folder *folder);

/* As strcmp, but runs of digits compare as numbers, so `step-9` is before `step-10`, and what a
 * folder holds comes right after it. */
int version_compare(const char *a, const char *b);

#endif

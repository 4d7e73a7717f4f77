/* A folder as a pax tar that is read in place, and the members of such a tar. */
#ifndef WPK_TAR_H
#define WPK_TAR_H

#include "io/folder.h"
#include "io/source.h"

/* The folder's own name, for the caller to free: the last piece of its path, or of its real path if
 * that is "." or "..". */
char *tar_top_name(const char *folder);

/* The entries are in version order below that name, with their modes, whole seconds and owner 0.
 * Links to files are followed, and other links are kept. A special file is an error. */
struct source *tar_of_folder(const char *folder);

struct tar_file {
    char *name; /* with the folder's own name in front */
    uint64_t offset, size;
};

static inline const char *tar_relative_name(const struct tar_file *file)
{
    const char *slash = strchr(file->name, '/');

    return slash ? slash + 1 : file->name;
}

/* Appends a struct tar_file for each regular file of a tar that tar_of_folder has made. */
bool tar_list_files(struct source *tar, struct buffer *files);
void tar_files_free(struct buffer *files);

enum { TAR_BLOCK = 512 };

static inline uint64_t tar_padded(uint64_t size)
{
    return (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
}

/* tar_headers.c: appends the blocks that stand before an entry's bytes. `target`
 * is that of a link, or NULL. */
bool tar_append_header(struct buffer *out, const char *name, const struct stat *status,
                       const char *target);

#endif

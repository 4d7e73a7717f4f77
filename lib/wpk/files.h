/* Lists of files: those of a folder or of a base, and those that a .wpk file records. */
#ifndef WPK_FILES_H
#define WPK_FILES_H

#include "base/search.h"
#include "io/source.h"

struct listed_file {
    uint64_t offset, size; /* in a folder's tar, or in a base's contents */
    uint64_t digest;
    char *name;            /* its path below the folder; empty for a file by itself */
    struct source *source; /* has its bytes from `place` on; may be NULL */
    uint64_t place;
};

static inline size_t files_count(const struct buffer *files)
{
    return files->size / sizeof(struct listed_file);
}

static inline struct listed_file *files_at(const struct buffer *files, size_t number)
{
    return (struct listed_file *)files->data + number;
}

/* The number of the last file that starts at or before `offset`. There must be one. */
static inline size_t files_find(const struct buffer *files, uint64_t offset)
{
    return count_up_to(offset, files->data, files_count(files), sizeof(struct listed_file)) - 1;
}

/* The list takes a copy of the name, and a share of the source. */
bool files_add(struct buffer *files, struct listed_file file);
void files_free(struct buffer *files);

/* One file that is all of the source. */
bool files_of_source(struct buffer *files, struct source *source);

/* The regular files of a tar that we have made, and with `follow` the links that lead to one. */
bool files_of_tar(struct buffer *files, struct source *tar, bool follow);

/* The regular files of a folder and the links to any, in the order of its tar. */
bool files_of_folder(struct buffer *files, const char *path);

/* The seed of a folder's digest: a hash of its files' names and sizes. */
bool files_seed(const struct buffer *files, uint64_t *seed);

/* Whether a piece of this path starts with a dot. */
bool is_hidden_path(const char *name);

/* The list as a .wpk file has it. Empty files are left out. */
bool files_append(struct buffer *out, const struct buffer *files, bool with_names);

/* Takes such a list off the bytes. `end` gets where its last file ends. */
bool files_take(struct span *bytes, struct buffer *files, bool with_names, uint64_t *end);

#endif

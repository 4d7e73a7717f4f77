/* The pax tar that stands for a folder: making one from a list of members, and listing one that we
 * have made. */
#ifndef TAR_TAR_H
#define TAR_TAR_H

#include "base/intern.h"
#include "io/folder.h"
#include "io/source.h"

enum tar_type { TAR_FILE = '0', TAR_HARD_LINK, TAR_SYMBOLIC_LINK, TAR_FOLDER = '5' };

struct tar_member {
    uint64_t offset, size; /* of its bytes in the tar */
    char *name;            /* with the folder's own name in front, and no slash at its end */
    char *target;          /* of a link */
    enum tar_type type;
    mode_t mode;
    int64_t time;
    struct source *contents; /* of a file, in a tar that is being made */
};

/* Starts zeroed. */
struct tar_members {
    struct buffer items;
    struct intern_table names; /* numbered as the items are */
};

static inline struct tar_member *tar_member(const struct tar_members *members, size_t number)
{
    return (struct tar_member *)members->items.data + number;
}

static inline size_t tar_count(const struct tar_members *members)
{
    return members->items.size / sizeof(struct tar_member);
}

/* members.c. Takes over what the member points to, even if it fails, as it does for a name
 * that is NULL or there already. */
bool tar_add(struct tar_members *members, struct tar_member member);
void tar_members_free(struct tar_members *members);

/* The number of the member that a path leads to, through links of both kinds; SIZE_MAX if it leads
 * nowhere, out of the tar, or in a circle. The last piece is followed only if `follow` is set. */
size_t tar_find(const struct tar_members *members, const char *path, bool follow);

/* source.c: a source that takes over the members, of which there must be one, and reads their
 * contents in place. */
struct source *tar_create(const char *path, struct tar_members *members);

/* The folder's own name, for the caller to free: the last piece of its path, or of its real path if
 * that is "." or "..". */
char *tar_top_name(const char *folder);

/* headers.c */
bool tar_append_header(struct buffer *out, const struct tar_member *member);
bool tar_list(struct source *tar, struct tar_members *members);

enum { TAR_BLOCK = 512 };

static inline uint64_t tar_padded(uint64_t size)
{
    return (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
}

#endif

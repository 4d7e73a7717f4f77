/* Following links, among the members of a tar and on disk. */
#ifndef TAR_LINKS_H
#define TAR_LINKS_H

#include <limits.h>

#include "base/buffer.h"

struct link {
    const char *target; /* NULL if the member is no link */
    bool is_hard;       /* then the target starts at the top, not at the link's folder */
};

/* Gets a name with no empty piece, "." or "..". A name that no member has is no link. */
typedef struct link link_finder(const void *context, const char *name);

enum { LONGEST_PATH = 4096 };

/* Sets `name` to the path with every link on the way replaced by its target, and the last piece
 * too if `follow` is set. Returns false, with no cause, if it leads out of the tar or in a circle.
 */
bool links_resolve(link_finder *find, const void *context, const char *path, bool follow,
                   char name[LONGEST_PATH]);

/* The target that leads from the symbolic link `link` to `name`, for the caller to free. Both start
 * at the same folder. */
char *links_relative(const char *link, const char *name);

/* For the symbolic link on disk at `link`, which has a slash: what the first `length` bytes of its
 * target name, as a real path but for the last piece. Empty if its folder is not there. */
const char *links_first_step(const char *link, const char *target, size_t length,
                             char place[PATH_MAX]);

#endif

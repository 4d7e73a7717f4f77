/* A folder as the tar that is packed. */
#ifndef WEIGHTPACK_FOLDER_H
#define WEIGHTPACK_FOLDER_H

#include "cli/watch.h"
#include "io/source.h"

/* What to do with a link to a file outside, in the order of --links. */
enum outside_links { LINKS_REFUSE = -1, LINKS_FOLLOW, LINKS_KEEP };

struct folder_packing {
    enum outside_links links;
    struct strings excluded; /* shell patterns */
    struct watch *watch;     /* gets each file and folder that is packed */
};

/* The entries are in version order below the folder's own name, `top`. */
struct source *folder_as_tar(const char *path, const char *top, struct folder_packing packing);

#endif

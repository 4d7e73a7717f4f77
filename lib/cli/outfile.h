/* Where a tool writes its bytes: standard output, or a file that appears only once it is complete
 * and synced. Several may be open at once, each on its own thread. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

#include <stdio.h>

#include "cli/watch.h"
#include "io/sink.h"

struct outfile {
    struct sink sink; /* its failures name the file */
    const char *path; /* as it was given; NULL for standard output */
    bool force;
    struct permissions permissions; /* to be set before it is closed; see watch.h */

    FILE *stream;
    char *target;    /* the path, after any link; NULL for a device, a pipe or a descriptor */
    char *temporary; /* the name that it has meanwhile, if any */
};

/* The descriptor that a path such as /dev/stdout or /dev/fd/3 names, or -1. NULL and "-" are
 * standard output. */
int output_descriptor(const char *path);

/* `path` is NULL or "-" for standard output. A file that exists is refused, unless `force` is set.
 * Then it keeps its permissions, as far as the inputs allow. The struct must stay where it is. */
bool outfile_open(struct outfile *file, const char *path, bool force);

/* Gives the file its name if it is `complete`, and otherwise leaves no trace of it. Returns whether
 * it is in place. */
bool outfile_close(struct outfile *file, bool complete);

#endif

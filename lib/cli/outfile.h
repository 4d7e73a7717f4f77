/* Where a tool writes its bytes: standard output, or a file that appears only once it is complete
 * and synced. Several may be open at once, each on its own thread. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

#include <stdio.h>

#include "io/sink.h"

struct outfile {
    struct sink sink; /* its failures name the file */
    const char *path; /* as it was given; NULL for standard output */
    bool force;

    FILE *stream;
    char *target;    /* the path, after any link; NULL for a device or a pipe */
    char *temporary; /* the name that it has meanwhile, if any */
};

/* Fails if writing to `path` would change the file at this address, or add to the folder. The cause
 * is worded to follow the input's name. `path` is as for outfile_open, and need not exist. */
bool outfile_spares(const char *path, const char *input);

/* `path` is NULL or "-" for standard output. A file that exists is refused, unless `force` is set.
 * The struct must stay where it is. */
bool outfile_open(struct outfile *file, const char *path, bool force);

/* Gives the file its name if it is `complete`, and otherwise leaves no trace of it. Returns whether
 * it is in place. */
bool outfile_close(struct outfile *file, bool complete);

#endif

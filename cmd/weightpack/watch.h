/* Guards for the files that are read: that they do not change meanwhile, and are not the output. */
#ifndef WEIGHTPACK_WATCH_H
#define WEIGHTPACK_WATCH_H

#include "base/buffer.h"

/* Starts zeroed, but for `output`. */
struct watch {
    const char *output; /* as for outfile_open */
    struct buffer inputs;
};

/* Call before the address is opened. It notes the size and the times of the file, or of every file
 * of a folder. It fails if the output is one of those, or would lie in the folder. */
bool watch_add(struct watch *watch, const char *address);

/* Fails if any has changed since. */
bool watch_check(const struct watch *watch);

void watch_free(struct watch *watch);

/* Whether the file at `path` is the one at the address, or one of that folder's, under any name. If
 * the folder cannot be read, it is taken to be. */
bool path_holds(const char *address, const char *path);

#endif

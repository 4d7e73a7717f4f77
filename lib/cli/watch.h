/* Guards for the inputs of a tool that writes a file: they are not the output, they do not change
 * while they are read, and the output is no more open than they are. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "base/buffer.h"
#include "io/permissions.h"

/* Starts zeroed, but for the first two. */
struct watch {
    const char *output;             /* as for outfile_open */
    bool watches_folders;           /* so that a file which turns up in one is a change */
    struct permissions permissions; /* for the output */
    struct buffer files;
};

/* Fails if writing to `output` would change the file at this address, or add to the folder. The
 * cause is worded to follow the input's name. The output need not exist. */
bool output_is_not_input(const char *output, const char *input);

/* Call before the address is opened. Of a folder, add each file that is read too. */
bool watch_add(struct watch *watch, const char *address);

/* The same for an input that may only take permissions away, such as a base. */
bool watch_add_secondary(struct watch *watch, const char *address);

/* Fails if a file has changed since it was added. */
bool watch_check(const struct watch *watch);
void watch_free(struct watch *watch);

#endif

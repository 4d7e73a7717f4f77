/* The permissions of an output, which is never more open than its inputs. */
#ifndef IO_PERMISSIONS_H
#define IO_PERMISSIONS_H

#include <stdbool.h>
#include <sys/stat.h>

/* Starts zeroed, which leaves them to the umask. */
struct permissions {
    unsigned inputs;
    struct stat first; /* the status of the first of those */
    mode_t denied;     /* the bits of group and others that some input does not allow */
    bool needs_group;  /* some input is open to its group and not to others */
    gid_t group;
    bool keep_time; /* the output gets the time of a single input too */
};

/* Adds an input. A single regular file passes on its very bits. Pipes and devices set no limit. */
void permissions_add(struct permissions *permissions, const char *path, const struct stat *status);

/* Only takes away what this file or folder does not allow. */
void permissions_limit(struct permissions *permissions, const char *path,
                       const struct stat *status);

/* Sets them on a finished file, as far as its file system has them. Without a single input they
 * start from `usual`. */
void permissions_apply(const struct permissions *permissions, int fd, mode_t usual);

#endif

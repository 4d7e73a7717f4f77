/* Copies of inputs that cannot be read twice, as a pipe, or only at a cost, as a compressed member.
 * They have no name in TMPDIR, so nothing can be left there; the filters get them as /dev/fd/N.
 * Only job.c sees those paths: the rest of the report keeps to the real addresses. */
#ifndef BYTECOST_COPIES_H
#define BYTECOST_COPIES_H

#include "io/source.h"

/* From now on the spool, which this takes over, stands for the address and for the parts in it. */
bool copies_add(const char *address, struct source *spool);

/* Both return their argument if it has no copy. */
const char *copies_path(const char *address);
const char *copies_address(const char *path);

/* Closes the copies after the first `kept`. */
size_t copies_count(void);
void copies_drop(size_t kept);

#endif

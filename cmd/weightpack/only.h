/* --only: some files and folders of a packed folder, as a tar that is whole by itself. */
#ifndef WEIGHTPACK_ONLY_H
#define WEIGHTPACK_ONLY_H

#include "io/source.h"

/* Reads the headers of `whole`. The new tar reads the files from it as they are wanted. Sorts the
 * paths. */
struct source *tar_of_only(struct source *whole, struct strings *paths);

#endif

/* Running partls -R, which alone knows the folders, shards and data files of a model. */
#ifndef PARTFIND_LISTING_H
#define PARTFIND_LISTING_H

#include "io/source.h"

/* partls is looked for beside this program, and then in PATH. */
void listing_set_program(const char *path);

/* The table that it prints, or NULL. It writes its own messages to standard error. */
struct source *listing_of(const char *address);

#endif

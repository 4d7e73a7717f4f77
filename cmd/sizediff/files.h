/* The files that the parts of two tables lie in, and which old one has become which new one. */
#ifndef SIZEDIFF_FILES_H
#define SIZEDIFF_FILES_H

#include "base/intern.h"

enum { OLD, NEW, SIDES };

/* Starts zeroed. */
struct files {
    struct intern_table paths[SIDES]; /* `within` cells with their NULs; "" is the operand */
    size_t *partners[SIDES];          /* the number on the other side, or SIZE_MAX */
};

/* Pairs equal paths, and then those that differ only in their numbers. */
bool files_pair(struct files *files);

/* The new path of a file, if it has one. */
const char *files_latest_path(const struct files *files, int side, size_t number);
void files_forget(struct files *files);

enum folding { FOLD_NOTHING, FOLD_FOLDERS, FOLD_LAST_NUMBER, FOLD_ALL, FOLDINGS };

/* Replaces `key` with the path, in which those numbers are each one 0. 1.2.3 is one number. */
bool path_fold(const char *path, enum folding folding, struct buffer *key);

#endif

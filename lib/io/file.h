/* Files and pipes as sources. */
#ifndef IO_FILE_H
#define IO_FILE_H

#include "io/source.h"

/* "-" is standard input. Refuses a directory and a Git LFS pointer. */
struct source *file_open(const char *path);

/* Fails, saying so, if these bytes are the whole of a Git LFS pointer. */
bool refuse_lfs_pointer(struct span head);

/* pread, for exactly `size` bytes. */
bool read_fully(int fd, uint64_t offset, void *bytes, size_t size);

#endif

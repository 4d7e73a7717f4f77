/* Files and pipes as sources. */
#ifndef IO_FILE_H
#define IO_FILE_H

#include <sys/stat.h>

#include "io/source.h"

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* "-" is standard input. Refuses a directory, a Git LFS pointer, and a pipe that has been opened
 * before. Any number of files may be open: past the limit on descriptors, they share one. */
struct source *file_open(const char *path);

/* From now on file_open takes a Git LFS pointer like any file. */
void file_allow_lfs_pointers(void);

/* A regular file of a folder, as stat has described it. It is not read until its bytes are wanted,
 * and only a large one holds a descriptor meanwhile. */
struct source *file_open_listed(const char *path, const struct stat *status);

/* A file that is open already and may still grow, to take slices of. It takes over the descriptor.
 */
struct source *file_adopt(int fd);

/* Fails, saying so, if these bytes are the whole of a Git LFS pointer. */
bool refuse_lfs_pointer(struct span head);

/* Gives a pipe a larger buffer, where the system can. */
void pipe_widen(int fd);

/* pread, for exactly `size` bytes. */
bool read_fully(int fd, uint64_t offset, void *bytes, size_t size);

/* write, as the function of a sink whose context points to a descriptor. */
bool write_fully(void *fd, struct span bytes);

#endif

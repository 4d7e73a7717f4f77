#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"

enum {
    POINTER_LIMIT = 1024, /* a Git LFS pointer is smaller than this, by its specification */
    PIPE_SIZE = 1 << 20,  /* the most that Linux grants by default */
};

static bool read_file(struct source *source, uint64_t offset, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(source->fd, bytes + done, size - done, (off_t)(source->base + offset + done));

        if (got == 0)
            return fail("the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return fail("%s", strerror(errno));
        done += (size_t)MAX(got, 0);
    }
    return true;
}

/* Reads on until the pipe's position is `end` or it has ended. Bytes before `offset` are dropped.
 */
static bool read_pipe(struct source *source, uint64_t offset, uint8_t *bytes, uint64_t end)
{
    uint8_t dropped[16 << 10];

    if (offset < source->position)
        return fail("cannot go back in a pipe");
    while (source->position < MIN(end, source->size)) {
        uint64_t at = source->position;
        ssize_t got = at < offset ? read(source->fd, dropped, MIN(offset - at, sizeof dropped))
                                  : read(source->fd, bytes + (at - offset), end - at);

        if (got > 0)
            source->position += (size_t)got;
        else if (got == 0)
            source->size = at;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return fail("%s", strerror(errno));
    }
    return true;
}

bool source_read(struct source *source, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    uint64_t held_end = source->held_at + source->held.size, at = offset;
    uint8_t *to = bytes;

    for (uint64_t end = offset + size, stop; at < MIN(end, source->size); at = stop) {
        stop = MIN(end, source->size);
        if (at >= source->held_at && at < held_end) {
            stop = MIN(stop, held_end);
            memcpy(to + (at - offset), (uint8_t *)source->held.data + (at - source->held_at),
                   stop - at);
        } else if (source->seekable) {
            stop = at < source->held_at ? MIN(stop, source->held_at) : stop;
            if (!read_file(source, at, to + (at - offset), stop - at))
                return false;
        } else {
            if (!read_pipe(source, at, to + (at - offset), stop))
                return false;
            stop = MAX(at, MIN(stop, source->size));
        }
    }
    *got = at - offset;
    return true;
}

/* Files under /proc and /sys misstate their size. They, and whatever else cannot deliver its last
 * byte, are read as pipes. */
static bool find_size(struct source *source)
{
    struct stat status;
    char last;

    if (fstat(source->fd, &status) != 0)
        return fail("%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail("is a directory; name the files in it");
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
        off_t start = lseek(source->fd, 0, SEEK_CUR), end = lseek(source->fd, 0, SEEK_END);

        source->seekable = start >= 0 && end > start && pread(source->fd, &last, 1, end - 1) == 1;
        if (source->seekable) {
            source->base = (uint64_t)start;
            source->size = (uint64_t)(end - start);
        } else {
            lseek(source->fd, start, SEEK_SET);
        }
    }
#ifdef F_SETPIPE_SZ
    if (S_ISFIFO(status.st_mode))
        fcntl(source->fd, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return true;
}

bool source_check_pointer(struct span head)
{
    static const char signature[] = "version https://git-lfs.github.com/spec/";

    return head.size >= POINTER_LIMIT || !span_starts_with(head, signature, strlen(signature)) ||
           !memmem(head.bytes, head.size, "\noid ", strlen("\noid ")) ||
           fail("is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`");
}

static bool check_head(struct source *source)
{
    uint8_t head[POINTER_LIMIT];
    size_t size;

    if (source->seekable && source->size >= POINTER_LIMIT)
        return true;
    return source_read(source, 0, head, sizeof head, &size) &&
           source_check_pointer((struct span){head, size}) &&
           buffer_append(&source->held, head, size);
}

bool is_url(const char *path)
{
    return strncasecmp(path, "http://", 7) == 0 || strncasecmp(path, "https://", 8) == 0;
}

struct source *source_create(const char *path)
{
    struct source *source = allocate(1, sizeof *source);

    if (!source)
        return NULL;
    *source = (struct source){.path = duplicate(path), .fd = -1, .users = 1};
    if (source->path)
        return source;
    free(source);
    return NULL;
}

struct source *source_open(const char *path)
{
    struct source *source = source_create(path);

    if (!source)
        return NULL;
    source->size = UNBOUNDED;
    source->fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY);
    if (source->fd < 0 && is_url(path))
        error_set("is a URL, which only partls reads; pipe a part in with `partls -x`");
    else if (source->fd < 0)
        error_set("%s", strerror(errno));
    else if (find_size(source) && check_head(source))
        return source;
    source_close(source);
    return NULL;
}

struct source *source_share(struct source *source)
{
    source->users++;
    return source;
}

void source_close(struct source *source)
{
    if (!source || --source->users > 0)
        return;
    if (source->fd >= 0)
        close(source->fd);
    buffer_free(&source->held);
    free(source->path);
    free(source);
}

#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "io/file.h"
#include "io/progress.h"

struct spool {
    struct source source;
    int fd;
    uint64_t spilled;   /* the bytes in the file */
    struct buffer tail; /* those after them */
    size_t tail_limit;
};

static bool read_spool(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct spool *spool = (struct spool *)source;
    size_t from_file = offset < spool->spilled ? (size_t)MIN(size, spool->spilled - offset) : 0;

    if (from_file < size)
        memcpy((char *)bytes + from_file,
               (char *)spool->tail.data + (offset + from_file - spool->spilled), size - from_file);
    return read_fully(spool->fd, offset, bytes, from_file);
}

static void close_spool(struct source *source)
{
    struct spool *spool = (struct spool *)source;

    if (spool->fd >= 0)
        close(spool->fd);
    buffer_free(&spool->tail);
}

static int open_nameless(const char *directory)
{
    char path[4096];
    sigset_t all, old;
    int fd;

#ifdef O_TMPFILE
    fd = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
#endif
    snprintf(path, sizeof path, "%s/bytecost.XXXXXX", directory);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    fd = mkstemp(path);
    if (fd >= 0)
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return fd;
}

const char *spool_folder(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

bool temporary_write(int *fd, uint64_t offset, struct span bytes)
{
    const char *directory = spool_folder();

    if (*fd < 0)
        *fd = open_nameless(directory);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t put =
            *fd < 0 ? -1
                    : pwrite(*fd, bytes.bytes + done, bytes.size - done, (off_t)(offset + done));

        if (put < 0 && errno != EINTR)
            return fail("cannot write a temporary file in %s: %s; set TMPDIR to another place",
                        directory, strerror(errno));
        done += (size_t)MAX(put, 0);
    }
    return true;
}

static bool spill_tail(struct spool *spool)
{
    if (!temporary_write(&spool->fd, spool->spilled, buffer_span(&spool->tail)))
        return false;
    spool->spilled += spool->tail.size;
    spool->tail.size = 0;
    return true;
}

static int spool_descriptor(struct source *source, uint64_t *base)
{
    struct spool *spool = (struct spool *)source;

    *base = 0;
    return spill_tail(spool) ? fcntl(spool->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

struct source *spool_create(size_t memory)
{
    static const struct source_ops ops = {read_spool, .close = close_spool,
                                          .descriptor = spool_descriptor};
    struct spool *spool = source_create(&ops, sizeof *spool, "temporary file");

    if (!spool)
        return NULL;
    spool->source.seekable = true;
    spool->fd = -1;
    spool->tail_limit = memory;
    return &spool->source;
}

bool spool_append(struct source *source, const void *bytes, size_t size)
{
    struct spool *spool = (struct spool *)source;

    if (spool->tail.size && spool->tail.size + size > spool->tail_limit && !spill_tail(spool))
        return false;
    if (!buffer_append(&spool->tail, bytes, size))
        return false;
    source->size += size;
    return true;
}

static bool append_span(void *spool, struct span bytes)
{
    return spool_append(spool, bytes.bytes, bytes.size);
}

struct sink spool_sink(struct source *spool)
{
    return (struct sink){append_span, spool};
}

struct source *spool_if_pipe(struct source *source, size_t memory)
{
    if (source->seekable)
        return source_share(source);
    struct reader reader = {.source = source, .end = source->size};
    struct source *spool = spool_create(memory);

    progress_expect(UNBOUNDED);
    if (spool && reader_drain(&reader, spool_sink(spool)) && source_rename(spool, source->path))
        return spool;
    source_close(spool);
    return NULL;
}

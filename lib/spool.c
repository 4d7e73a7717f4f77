#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "error.h"

struct source *spool_create(size_t memory)
{
    struct source *spool = source_create("temporary file");

    if (spool) {
        spool->seekable = true;
        spool->held_limit = memory;
    }
    return spool;
}

static int open_nameless(const char *directory)
{
    char path[4096];
    sigset_t all, old;
    int fd;

#ifdef O_TMPFILE
    fd = open(directory, O_TMPFILE | O_RDWR | O_EXCL, 0600);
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

static bool spill(struct source *spool, const uint8_t *bytes, size_t size)
{
    const char *directory = getenv("TMPDIR");

    if (!directory || !*directory)
        directory = "/tmp";
    if (spool->fd < 0)
        spool->fd = open_nameless(directory);
    for (size_t done = 0; done < size;) {
        ssize_t put = spool->fd < 0 ? -1
                                    : pwrite(spool->fd, bytes + done, size - done,
                                             (off_t)(spool->held_at + done));

        if (put < 0 && errno != EINTR)
            return fail("cannot write a temporary file in %s: %s; set TMPDIR to another place",
                        directory, strerror(errno));
        done += (size_t)MAX(put, 0);
    }
    spool->held_at += size;
    return true;
}

bool spool_append(struct source *spool, const void *bytes, size_t size)
{
    if (spool->held.size && spool->held.size + size > spool->held_limit) {
        if (!spill(spool, spool->held.data, spool->held.size))
            return false;
        spool->held.size = 0;
    }
    if (!buffer_append(&spool->held, bytes, size))
        return false;
    spool->size += size;
    return true;
}

bool spool_sink(void *spool, struct span bytes)
{
    return spool_append(spool, bytes.bytes, bytes.size);
}

bool spool_fill(struct source *spool, struct reader *reader)
{
    return reader_drain(reader, spool_sink, spool);
}

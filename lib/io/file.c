#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/intern.h"
#include "base/machine.h"

enum {
    POINTER_LIMIT = 1024, /* a Git LFS pointer is smaller than this, by its specification */
    PIPE_SIZE = 1 << 20,  /* the most that Linux grants by default */
    WORTH_DESCRIPTOR = 1 << 20,
};

static bool lfs_pointers_allowed;

struct identity {
    uint64_t device, inode;
};

struct file {
    struct source source;
    int fd; /* -1 once a pipe has ended, or if a file is opened anew for each read */
    struct identity identity;
    uint64_t base;      /* where offset 0 lies in a seekable file */
    uint64_t position;  /* how much of a pipe has been read */
    struct buffer head; /* of a pipe: the bytes that were read to check it */
};

bool read_fully(int fd, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

        if (got == 0)
            return fail("the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return fail("%s", strerror(errno));
        done += (size_t)MAX(got, 0);
    }
    return true;
}

bool write_fully(void *fd, struct span bytes)
{
    for (ssize_t put; bytes.size; span_skip(&bytes, (size_t)MAX(put, 0)))
        if ((put = write(*(int *)fd, bytes.bytes, bytes.size)) < 0 && errno != EINTR)
            return fail("%s", strerror(errno));
    return true;
}

static struct identity identity_of(const struct stat *status)
{
    return (struct identity){(uint64_t)status->st_dev, (uint64_t)status->st_ino};
}

static bool reopen_and_read(const struct file *file, uint64_t offset, void *bytes, size_t size)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    struct stat status;

    pthread_mutex_lock(&one_at_a_time);
    int fd = open(file->source.path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    bool good = (fd >= 0 && fstat(fd, &status) == 0) || fail("%s", strerror(errno));
    if (good && (identity_of(&status).device != file->identity.device ||
                 identity_of(&status).inode != file->identity.inode))
        good = fail("the file was replaced while it was being read");
    good = good && read_fully(fd, offset, bytes, size);
    if (fd >= 0)
        close(fd);
    pthread_mutex_unlock(&one_at_a_time);
    return good;
}

static bool read_file(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct file *file = (struct file *)source;

    return file->fd < 0 ? reopen_and_read(file, file->base + offset, bytes, size)
                        : read_fully(file->fd, file->base + offset, bytes, size);
}

/* Bytes before `offset` are dropped. */
static bool read_pipe(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    struct file *pipe = (struct file *)source;
    uint64_t end = offset + size;
    uint8_t dropped[16 << 10];

    if (offset < pipe->head.size)
        memcpy(bytes, (char *)pipe->head.data + offset, MIN(size, pipe->head.size - offset));
    if (end > pipe->head.size && MAX(offset, pipe->head.size) < pipe->position)
        return fail("cannot go back in a pipe");
    while (pipe->position < MIN(end, source->size)) {
        uint64_t at = pipe->position;
        ssize_t got = at < offset ? read(pipe->fd, dropped, MIN(offset - at, sizeof dropped))
                                  : read(pipe->fd, (char *)bytes + (at - offset), end - at);

        if (got > 0)
            pipe->position += (size_t)got;
        else if (got == 0)
            source->size = at;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = pipe->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return fail("%s", strerror(errno));
    }
    return true;
}

static void close_file(struct source *source)
{
    struct file *file = (struct file *)source;

    if (file->fd >= 0)
        close(file->fd);
    buffer_free(&file->head);
}

static int file_descriptor(struct source *source, uint64_t *base)
{
    const struct file *file = (struct file *)source;

    *base = file->base;
    return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}

static const struct source_ops file_ops = {read_file, .close = close_file,
                                           .descriptor = file_descriptor};
static const struct source_ops pipe_ops = {.read = read_pipe, .close = close_file};

/* A second reader of a pipe would get nothing, or some of the first one's bytes. */
static bool claim_pipe(const char *path)
{
    static struct intern_table claimed;
    size_t known = claimed.count, number;
    struct stat status;

    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return true;
    struct identity identity = identity_of(&status);
    return intern(&claimed, &identity, sizeof identity, &number) &&
           (number == known || fail("is a pipe that is named twice, and can be read only once"));
}

void pipe_widen(int fd)
{
#ifdef F_SETPIPE_SZ
    fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
#else
    (void)fd;
#endif
}

/* Finding the size moves the position, so that of standard input is remembered. */
static off_t start_of(const struct file *file)
{
    static off_t standard = -1;

    if (strcmp(file->source.path, "-") != 0)
        return lseek(file->fd, 0, SEEK_CUR);
    return standard = standard < 0 ? lseek(file->fd, 0, SEEK_CUR) : standard;
}

/* Files under /proc and /sys misstate their size. They, and whatever else cannot deliver its last
 * byte, are read as pipes. */
static bool find_size(struct file *file)
{
    struct stat status;
    char last;

    if (fstat(file->fd, &status) != 0)
        return fail("%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail("is a directory; name the files in it, or list them with `partls -R`");
    file->identity = identity_of(&status);
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
        off_t start = start_of(file), end = lseek(file->fd, 0, SEEK_END);

        if (start >= 0 && end > start && pread(file->fd, &last, 1, end - 1) == 1) {
            file->source.ops = &file_ops;
            file->source.seekable = true;
            file->source.size = (uint64_t)(end - start);
            file->base = (uint64_t)start;
        } else {
            lseek(file->fd, start, SEEK_SET);
        }
    }
    if (S_ISFIFO(status.st_mode))
        pipe_widen(file->fd);
    return true;
}

bool refuse_lfs_pointer(struct span head)
{
    static const char signature[] = "version https://git-lfs.github.com/spec/";

    return head.size >= POINTER_LIMIT || !span_starts_with(head, signature, strlen(signature)) ||
           !memmem(head.bytes, head.size, "\noid ", strlen("\noid ")) ||
           fail("is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`");
}

void file_allow_lfs_pointers(void)
{
    lfs_pointers_allowed = true;
}

static bool check_head(struct file *file)
{
    uint8_t head[POINTER_LIMIT];
    size_t size;

    if (file->source.seekable && file->source.size >= POINTER_LIMIT)
        return true;
    return source_read(&file->source, 0, head, sizeof head, &size) &&
           (lfs_pointers_allowed || refuse_lfs_pointer((struct span){head, size})) &&
           (file->source.seekable || buffer_append(&file->head, head, size));
}

static void release_descriptor(struct file *file)
{
    if (file->source.seekable ? strcmp(file->source.path, "-") != 0 && !machine_can_spare(file->fd)
                              : file->source.size != UNBOUNDED) {
        close(file->fd);
        file->fd = -1;
    }
}

struct source *file_open(const char *path)
{
    struct file *file = claim_pipe(path) ? source_create(&pipe_ops, sizeof *file, path) : NULL;

    if (!file)
        return NULL;
    file->source.size = UNBOUNDED;
    file->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0) {
        error_set("%s", strerror(errno));
    } else if (find_size(file) && check_head(file)) {
        release_descriptor(file);
        return &file->source;
    }
    source_close(&file->source);
    return NULL;
}

struct source *file_open_listed(const char *path, const struct stat *status)
{
    struct file *file = source_create(&file_ops, sizeof *file, path);

    if (!file)
        return NULL;
    file->source.seekable = true;
    file->source.size = (uint64_t)status->st_size;
    file->identity = identity_of(status);
    file->fd = status->st_size < WORTH_DESCRIPTOR
                   ? -1
                   : open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (file->fd >= 0)
        release_descriptor(file);
    return &file->source;
}

struct source *file_adopt(int fd)
{
    struct file *file = source_create(&file_ops, sizeof *file, "-");

    if (!file) {
        close(fd);
        return NULL;
    }
    file->fd = fd;
    file->source.seekable = true;
    file->source.size = INT64_MAX;
    return &file->source;
}

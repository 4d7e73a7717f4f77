#include "io/served.h"

#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/text.h"
#include "io/file.h"
#include "io/headers.h"
#include "io/message.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *program = "";
static int server = -1;
static bool headers_sent;

/* The one stream that may be under way. */
static struct {
    const struct source *source;
    int pipe;
    uint64_t offset, end;
} stream;

/* Many parts lie in one file, and share its descriptor. */
static struct recent_file {
    struct source *source;
    struct stat status;
} recent[4];

void served_set_program(const char *path)
{
    program = path;
}

/* The socket is its standard output, so that "-" and /dev/fd mean to it what they do to us. */
static int spawn(const char *path, int socket)
{
    char *arguments[] = {"partls", "--serve", NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    pid_t child;

    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    error = error ? error : posix_spawnp(&child, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool start_server(void)
{
    const char *slash = strrchr(program, '/');
    int ends[2];

    if (!message_connect(ends))
        return false;
    char *beside = text_format("%.*spartls", slash ? (int)(slash + 1 - program) : 0, program);
    int error = !beside ? ENOMEM : spawn(access(beside, X_OK) == 0 ? beside : "partls", ends[1]);
    free(beside);
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        server = ends[0];
    return !error || fail("is an address, and partls, which opens those, cannot be started: %s",
                          strerror(error));
}

/* They go through the socket, since a command line can be read by all. */
static bool send_headers(void)
{
    const struct strings *lines = headers_by_url();

    for (size_t i = 0; lines && i < lines->count; i++)
        if (!message_send(server,
                          (struct message){MESSAGE_HEADER, .fd = -1, .text = lines->items[i]}))
            return false;
    return headers_sent = lines;
}

/* Returns whether all of it was sent. Closing the pipe stops one that is not. */
static bool end_stream(void)
{
    struct message reply;

    if (!stream.source)
        return true;
    close(stream.pipe);
    stream.source = NULL;
    return message_receive_reply(server, &reply);
}

static bool ask(enum message_kind kind, const char *address, uint64_t offset, uint64_t size,
                struct message *reply)
{
    end_stream();
    return (server >= 0 || start_server()) &&
           (headers_sent || !is_url(address) || send_headers()) &&
           message_send(server, (struct message){kind, offset, size, -1, (char *)address}) &&
           message_receive_reply(server, reply);
}

static bool start_stream(const struct source *source, uint64_t offset, uint64_t least_end)
{
    uint64_t end = source->claimed > offset ? MAX(source->claimed, least_end) : source->size;
    struct message reply;

    if (!ask(MESSAGE_STREAM, source->path, offset, end - offset, &reply))
        return false;
    stream.source = source;
    stream.pipe = reply.fd;
    stream.offset = offset;
    stream.end = end;
    return true;
}

static bool read_streamed(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    uint64_t end = offset + size;

    pthread_mutex_lock(&lock);
    bool good = (stream.source == source && stream.offset == offset && end <= stream.end) ||
                start_stream(source, offset, end);
    while (good && stream.offset < end) {
        ssize_t got = read(stream.pipe, (char *)bytes + (stream.offset - offset),
                           (size_t)(end - stream.offset));

        if (got > 0)
            stream.offset += (size_t)got;
        else if (got == 0 || errno != EINTR)
            good = end_stream() && fail("its bytes end early");
    }
    pthread_mutex_unlock(&lock);
    return good;
}

static void close_streamed(struct source *source)
{
    pthread_mutex_lock(&lock);
    if (stream.source == source)
        stream.offset =
            UNBOUNDED; /* so that a new source at the same place does not go on with it */
    pthread_mutex_unlock(&lock);
}

/* Takes over the descriptor. Returns NULL if the process cannot spare another. */
static struct source *file_of(int fd)
{
    static size_t turn;
    struct stat status;
    bool good = fstat(fd, &status) == 0;

    for (struct recent_file *file = recent; good && file < recent + LENGTH(recent); file++)
        if (file->source && is_same_file(&file->status, &status)) {
            close(fd);
            return file->source;
        }
    if (!good || !machine_can_spare(fd)) {
        close(fd);
        return NULL;
    }
    struct recent_file *oldest = &recent[turn++ % LENGTH(recent)];
    source_close(oldest->source);
    *oldest = (struct recent_file){file_adopt(fd), status};
    return oldest->source;
}

static struct source *source_of(const char *address, const struct message *reply)
{
    static const struct source_ops ops = {read_streamed, .close = close_streamed};
    struct source *file = reply->fd < 0 ? NULL : file_of(reply->fd);

    if (file)
        return source_slice(file, reply->offset, reply->size, address);
    struct source *source = source_create(&ops, sizeof *source, address);
    if (source) {
        source->size = reply->size;
        source->remote = true;
    }
    return source;
}

struct source *served_open(const char *address)
{
    struct message reply;

    pthread_mutex_lock(&lock);
    struct source *source =
        ask(MESSAGE_OPEN, address, 0, 0, &reply) ? source_of(address, &reply) : NULL;
    pthread_mutex_unlock(&lock);
    return source;
}

static bool read_to_end(int fd, struct buffer *bytes)
{
    char block[16 << 10];

    for (ssize_t got; (got = read(fd, block, sizeof block));)
        if (got < 0 ? errno != EINTR && !fail("%s", strerror(errno))
                    : !buffer_append(bytes, block, (size_t)got))
            return false;
    return true;
}

static bool ask_for_all(enum message_kind kind, const char *address, struct buffer *answer)
{
    struct message reply;

    pthread_mutex_lock(&lock);
    bool good = ask(kind, address, 0, 0, &reply);
    if (good) {
        bool whole = read_to_end(reply.fd, answer);
        /* If we stop reading, the reply only says that the pipe is broken. */
        struct error error = *error_latest();

        close(reply.fd);
        good = message_receive_reply(server, &reply);
        good = whole ? good : error_restore(&error);
    }
    pthread_mutex_unlock(&lock);
    return good;
}

bool served_tensors(const char *address, struct buffer *answer)
{
    return ask_for_all(MESSAGE_TENSORS, address, answer);
}

bool served_leaves(const char *address, struct buffer *table)
{
    return ask_for_all(MESSAGE_LEAVES, address, table);
}

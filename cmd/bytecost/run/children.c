#include "children.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "base/signals.h"
#include "io/file.h"
#include "io/progress.h"
#include "memory.h"

enum { MOST_CHILDREN = 64, MOST_CHANNELS = 3 * MOST_CHILDREN, QUIET_MS = 1000, CANNOT_RUN = 127 };

#define ERASE_LINE "\033[K"

static const char *own_folder;
static volatile pid_t children[MOST_CHILDREN];
static struct channel *channels;
static bool shows_progress;

static void need_system(bool good)
{
    need(good || fail("cannot run a filter: %s", strerror(errno)));
}

/* Each child leads a process group, so that its own helpers end with it. */
void children_end(void)
{
    for (size_t i = 0; i < MOST_CHILDREN; i++)
        if (children[i] && kill(-children[i], SIGKILL) == 0)
            waitpid(children[i], NULL, 0);
}

static void erase_progress(void)
{
    if (shows_progress)
        (void)!write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1);
}

void children_setup(const char *program)
{
    const char *slash = strrchr(program, '/'), *terminal = getenv("TERM");

    own_folder = slash ? keep_text("%.*s", (int)(slash + 1 - program), program) : NULL;
    shows_progress = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    progress_stop();
    signal(SIGCHLD, SIG_DFL);
    on_fatal_signal(erase_progress);
    on_fatal_signal(children_end);
    atexit(children_end);
}

const char *child_find(const char *name)
{
    const char *search = getenv("PATH");
    struct strings *folders = list_create();

    if (own_folder)
        list_add(folders, own_folder);
    need(strings_split(folders, keep_text("%s", search ? search : ""), ':'));
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = keep_text("%s/%s", *folders->items[i] ? folders->items[i] : ".", name);

        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

/* Our pipes lie above the streams that they become, so that no dup2 closes another. */
void pipe_create(int ends[2])
{
    int low[2];

    need_system(pipe(low) == 0);
    for (int i = 0; i < 2; i++) {
        need_system((ends[i] = fcntl(low[i], F_DUPFD_CLOEXEC, CHILD_STREAMS)) >= 0);
        close(low[i]);
    }
    pipe_widen(ends[0]);
}

static _Noreturn void become(char *const *arguments, const int streams[CHILD_STREAMS],
                             const sigset_t *mask)
{
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    for (size_t i = 0; i < MOST_CHILDREN; i++)
        children[i] = 0;
    for (int i = 0; i < CHILD_STREAMS; i++)
        if (streams[i] >= 0)
            dup2(streams[i], i);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execv(arguments[0], arguments);
    _exit(CANNOT_RUN);
}

/* No signal is taken until the child is on the list. */
pid_t child_start(char *const *arguments, const int streams[CHILD_STREAMS])
{
    sigset_t all, old;
    size_t slot = 0;

    while (slot < MOST_CHILDREN && children[slot])
        slot++;
    need(slot < MOST_CHILDREN || fail("too many filters at once"));
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    pid_t child = fork();
    need_system(child >= 0);
    if (!child)
        become(arguments, streams, &old);
    setpgid(child, child);
    children[slot] = child;
    sigprocmask(SIG_SETMASK, &old, NULL);
    for (int i = 0; i < CHILD_STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return child;
}

int child_wait(pid_t child)
{
    int status = 0;

    while (waitpid(child, &status, 0) < 0)
        need_system(errno == EINTR);
    for (size_t i = 0; i < MOST_CHILDREN; i++)
        if (children[i] == child)
            children[i] = 0;
    return status;
}

/* Returns the other end. */
static int open_channel(struct channel *channel, int own_end)
{
    int ends[2];

    pipe_create(ends);
    channel->fd = ends[own_end];
    channel->next = channels;
    channels = channel;
    need_system(fcntl(channel->fd, F_SETFL, O_NONBLOCK) == 0);
    return ends[!own_end];
}

int channel_read_from(struct channel *channel, struct sink sink)
{
    *channel = (struct channel){.sink = sink};
    return open_channel(channel, 0);
}

int channel_write_to(struct channel *channel, struct span bytes)
{
    *channel = (struct channel){.unsent = bytes};
    return open_channel(channel, 1);
}

/* A filter that has failed stops reading, and its status will tell. */
static bool send_more(struct channel *channel)
{
    struct sigaction old;

    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &old);
    ssize_t sent = write(channel->fd, channel->unsent.bytes, channel->unsent.size);
    bool open = sent >= 0 || errno == EAGAIN || errno == EINTR;
    sigaction(SIGPIPE, &old, NULL);
    if (sent > 0)
        span_skip(&channel->unsent, (size_t)sent);
    return open && channel->unsent.size;
}

static bool receive_more(struct channel *channel)
{
    static uint8_t block[256 << 10];
    ssize_t got = read(channel->fd, block, sizeof block);

    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR);
    if (!sink_write(channel->sink, block, (size_t)got))
        channel->cause = keep_text("%s", error_cause());
    return !channel->cause;
}

/* The cursor goes back to the start of the line, where the next text overwrites it. */
static bool show_progress(void)
{
    struct strings *filters = list_create();

    if (!shows_progress || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return false;
    for (const struct channel *channel = channels; channel; channel = channel->next)
        if (channel->filter && strings_find(filters, channel->filter) < 0)
            list_add(filters, channel->filter);
    fprintf(stderr, "bytecost: running %.50s" ERASE_LINE "\r", list_join(filters, ", "));
    return fflush(stderr) == 0;
}

void channel_wait(const struct channel *channel)
{
    struct pollfd polled[MOST_CHANNELS];
    bool shown = false;

    while (channel->fd >= 0) {
        nfds_t count = 0;

        for (const struct channel *one = channels; one; one = one->next)
            polled[count++] =
                (struct pollfd){one->fd, .events = one->sink.write ? POLLIN : POLLOUT};
        int ready = poll(polled, count, QUIET_MS);
        need_system(ready >= 0 || errno == EINTR);
        shown |= !ready && show_progress();
        count = 0;
        for (struct channel **link = &channels, *one; ready > 0 && (one = *link);) {
            if (!polled[count++].revents || (one->sink.write ? receive_more : send_more)(one)) {
                link = &one->next;
                continue;
            }
            close(one->fd);
            one->fd = -1;
            *link = one->next;
        }
    }
    if (shown) {
        fputs(ERASE_LINE, stderr);
        fflush(stderr);
    }
}

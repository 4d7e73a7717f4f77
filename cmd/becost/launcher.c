/* A child's peak memory includes that of the process that it was forked from, and becost grows
 * large. So a launcher is forked off early, and forks a monitor for each round trip. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "io/message.h"
#include "monitor.h"

static int launcher = -1;

/* A request has the monitor's end of a socket. */
static _Noreturn void launch(int socket, double timeout)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};

    for (size_t i = 0; i < LENGTH(ignored); i++)
        signal(ignored[i], SIG_IGN);
    for (int fd = STDIN_FILENO, nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
         fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    for (struct message request; message_receive(socket, &request); close(request.fd)) {
        free(request.text);
        if (fork() != 0)
            continue;
        close(socket);
        monitor_run(request.fd, timeout);
        _exit(0);
    }
    _exit(0);
}

bool commands_start(double timeout)
{
    int ends[2];

    if (!message_connect(ends))
        return false;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        launch(ends[1], timeout);
    }
    launcher = ends[0];
    close(ends[1]);
    return child > 0 || fail("cannot start a process: %s", strerror(errno));
}

static bool send_bytes(void *socket, struct span bytes)
{
    for (ssize_t sent; bytes.size; span_skip(&bytes, (size_t)MAX(sent, 0)))
        if ((sent = send(*(int *)socket, bytes.bytes, bytes.size, MSG_NOSIGNAL)) < 0 &&
            errno != EINTR)
            return false;
    return true;
}

/* The bytes have a socket of their own. If the monitor stops taking them, its reply says why. */
static bool send_job(int socket, const struct command *command, struct stored input)
{
    struct reader reader = {input.source, input.offset, input.offset + input.bytes, .quiet = true};
    int ends[2];

    if (!message_connect(ends))
        return false;
    bool good = message_send(socket, (struct message){.text = command->encode, .fd = -1}) &&
                message_send(socket, (struct message){.text = command->decode, .fd = -1}) &&
                message_send(socket, (struct message){.size = input.bytes, .fd = ends[1]});
    close(ends[1]);
    good = good && (reader_drain(&reader, (struct sink){send_bytes, &ends[0]}) || !reader.failed);
    close(ends[0]);
    return good;
}

static bool receive_cost(int socket, struct cost *cost)
{
    return message_receive_reply(socket, &(struct message){0}) &&
           (recv(socket, cost, sizeof *cost, MSG_WAITALL) == sizeof *cost ||
            fail("a helper process has ended unexpectedly"));
}

bool command_run(const struct backend *backend, struct stored input, struct cost *cost)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int ends[2];

    if (!message_connect(ends))
        return false;
    pthread_mutex_lock(&lock);
    bool good = message_send(launcher, (struct message){.fd = ends[1]});
    pthread_mutex_unlock(&lock);
    close(ends[1]);
    good = good && send_job(ends[0], backend->hint, input) && receive_cost(ends[0], cost);
    close(ends[0]);
    return good;
}

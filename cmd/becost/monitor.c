#include "monitor.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "io/file.h"
#include "io/message.h"
#include "io/spool.h"

enum { BLOCK = 32 << 10, LONGEST_WAIT_MS = 20 };

#ifdef __APPLE__
enum { MAXRSS_UNIT = 1 };
#else
enum { MAXRSS_UNIT = 1024 };
#endif

struct monitor {
    int socket;
    double timeout;
    uint64_t size;
    struct source *original;
    char folder[PATH_MAX - 16], plain[PATH_MAX], packed[PATH_MAX], decoded[PATH_MAX], log[PATH_MAX];
};

/* Whether the command has $NAME or ${NAME}. */
static bool uses_variable(const char *command, const char *name)
{
    for (const char *at = command; (at = strchr(at, '$'));) {
        at += 1 + (at[1] == '{');
        if (strncmp(at, name, strlen(name)) == 0 && !isalnum((unsigned char)at[strlen(name)]) &&
            at[strlen(name)] != '_')
            return true;
    }
    return false;
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags | O_CLOEXEC, 0600);

    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(126);
}

/* It gets a process group, so that all of it can be ended, and cannot fill the disk. */
static _Noreturn void execute(const struct monitor *monitor, const char *command, const char *in,
                              const char *out)
{
    static const int restored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
    rlim_t most = (rlim_t)(16 * monitor->size + (1 << 30));

    setpgid(0, 0);
    for (size_t i = 0; i < LENGTH(restored); i++)
        signal(restored[i], SIG_DFL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    redirect(STDIN_FILENO, uses_variable(command, "in") ? "/dev/null" : in, O_RDONLY);
    redirect(STDOUT_FILENO, uses_variable(command, "out") ? "/dev/null" : out, O_WRONLY | O_CREAT);
    redirect(STDERR_FILENO, monitor->log, O_WRONLY | O_CREAT | O_TRUNC);
    if (setenv("in", in, 1) == 0 && setenv("out", out, 1) == 0 &&
        setenv("TMPDIR", monitor->folder, 1) == 0)
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(126);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Leaves the child to be reaped, so that its group cannot be another's yet. */
static bool await_end(const struct monitor *monitor, pid_t child)
{
    double start = now();

    for (int pause = 1; now() - start < monitor->timeout; pause = MIN(pause + 1, LONGEST_WAIT_MS)) {
        siginfo_t ended = {0};

        if (poll(&(struct pollfd){monitor->socket, .events = POLLIN}, 1, pause) > 0)
            return false;
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return true;
    }
    return fail("timed out after %g seconds; --timeout gives it longer", monitor->timeout);
}

static bool explain_status(const struct monitor *monitor, int status)
{
    FILE *log = fopen(monitor->log, "r");
    char line[200], last[200] = "";

    while (log && fgets(line, sizeof line, log))
        if (*line != '\n')
            snprintf(last, sizeof last, ": %.*s", (int)MIN(strcspn(line, "\n"), sizeof last - 3),
                     line);
    if (log)
        fclose(log);
    return WIFEXITED(status) ? fail("ended with status %d%s", WEXITSTATUS(status), last)
                             : fail("was ended by signal %d%s", WTERMSIG(status), last);
}

static uint64_t cpu_nanoseconds(const struct rusage *usage)
{
    return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000000 +
           (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

static bool run(const struct monitor *monitor, const char *command, const char *in, const char *out,
                struct rusage *usage)
{
    pid_t child = fork();
    struct stat made;
    int status = 0;

    if (child < 0)
        return fail("cannot be started: %s", strerror(errno));
    if (child == 0)
        execute(monitor, command, in, out);
    setpgid(child, child);
    bool ended = await_end(monitor, child);
    kill(-child, SIGKILL);
    wait4(child, &status, 0, usage);
    unlink(in);
    return ended && (!status || explain_status(monitor, status)) &&
           ((stat(out, &made) == 0 && S_ISREG(made.st_mode)) || fail("did not write $out"));
}

/* The commands get a file. A second copy, which they cannot change, is kept for comparing. */
static bool receive_input(struct monitor *monitor, int from)
{
    int plain = open(monitor->plain, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool good =
        (plain >= 0 || fail("%s", strerror(errno))) && (monitor->original = spool_create(BLOCK));
    uint8_t block[BLOCK];

    for (ssize_t got; good && monitor->original->size < monitor->size;)
        good = (got = read(from, block, sizeof block)) > 0 &&
               spool_append(monitor->original, block, (size_t)got) &&
               write_fully(&plain, (struct span){block, (size_t)got});
    close(plain);
    return good;
}

static bool compare(const struct monitor *monitor)
{
    FILE *decoded = fopen(monitor->decoded, "rb");
    uint8_t own[BLOCK], expected[BLOCK];
    bool good = decoded || fail("its output cannot be read: %s", strerror(errno));

    for (uint64_t at = 0; good && at <= monitor->size; at += BLOCK) {
        size_t got = fread(own, 1, BLOCK, decoded), size, same = 0;

        good = source_read(monitor->original, at, expected, BLOCK, &size);
        while (good && same < MIN(got, size) && own[same] == expected[same])
            same++;
        good = good &&
               ((got == size && same == size) ||
                fail("is not lossless: the decoded bytes differ from the input after byte %" PRIu64,
                     at + same));
    }
    if (decoded)
        fclose(decoded);
    return good;
}

static bool round_trip(struct monitor *monitor, const struct command *command, int from,
                       struct cost *cost)
{
    struct rusage encoding = {0}, decoding = {0};
    struct stat packed;

    snprintf(monitor->plain, PATH_MAX, "%s/plain", monitor->folder);
    snprintf(monitor->packed, PATH_MAX, "%s/packed", monitor->folder);
    snprintf(monitor->decoded, PATH_MAX, "%s/decoded", monitor->folder);
    snprintf(monitor->log, PATH_MAX, "%s/log", monitor->folder);
    if (!receive_input(monitor, from))
        return fail_reworded("cannot be given its input: %s", error_cause());
    if (!run(monitor, command->encode, monitor->plain, monitor->packed, &encoding) ||
        stat(monitor->packed, &packed) != 0)
        return fail_reworded("the encoder %s", error_cause());
    if (!run(monitor, command->decode, monitor->packed, monitor->decoded, &decoding))
        return fail_reworded("the decoder %s", error_cause());
    *cost = (struct cost){.packed = (uint64_t)packed.st_size,
                          .encode_ns = cpu_nanoseconds(&encoding),
                          .decode_ns = cpu_nanoseconds(&decoding),
                          .decode_memory = (uint64_t)decoding.ru_maxrss * MAXRSS_UNIT};
    return compare(monitor);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* The folder is gone before becost hears of the result. */
void monitor_run(int socket, double timeout)
{
    static struct monitor monitor;
    struct message encode, decode, request;
    struct cost cost;

    signal(SIGCHLD, SIG_DFL);
    if (!message_receive(socket, &encode) || !message_receive(socket, &decode) ||
        !message_receive(socket, &request))
        return;
    monitor = (struct monitor){socket, timeout, .size = request.size};
    snprintf(monitor.folder, sizeof monitor.folder, "%s/becost.XXXXXX", spool_folder());
    bool made = mkdtemp(monitor.folder) ||
                fail("cannot make a folder in %s: %s; set TMPDIR to another place", spool_folder(),
                     strerror(errno));
    bool good = made && round_trip(&monitor,
                                   &(struct command){.encode = encode.text, .decode = decode.text},
                                   request.fd, &cost);
    close(request.fd);
    if (made)
        nftw(monitor.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    if (message_reply(socket, good, (struct message){.fd = -1}) && good)
        send(socket, &cost, sizeof cost, MSG_NOSIGNAL);
}

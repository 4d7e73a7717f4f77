#include "cli/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "io/progress.h"

static const char *tool_name;
static bool terminal;
static mode_t file_mask;
static atomic_int status, output_errno;

void process_start(const char *tool)
{
    static char output_buffer[64 << 10], message_buffer[BUFSIZ];

    /* A file opened later must not take the place of a closed standard stream. Filling the place
     * with a file open the wrong way round keeps its use an error. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    umask(file_mask = umask(0));
    tool_name = tool;
    terminal = isatty(STDOUT_FILENO);
    setvbuf(stdout, output_buffer, terminal ? _IOLBF : _IOFBF, sizeof output_buffer);
    setvbuf(stderr, message_buffer, _IOLBF, sizeof message_buffer);
    progress_start(tool);
}

mode_t process_umask(void)
{
    return file_mask;
}

void notice(const char *file, const char *text)
{
    progress_hide();
    flockfile(stderr);
    fprintf(stderr, "%s: ", tool_name);
    if (file) {
        escape_write(stderr, file, true);
        fputs(": ", stderr);
    }
    escape_write(stderr, text, true);
    fputc('\n', stderr);
    funlockfile(stderr);
    progress_allow();
}

/* One failure may stop many windows, backends or pairs. */
static bool is_repeat(const char *file, const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t recent[128];
    static size_t count;
    uint64_t hash =
        hash_add(hash_bytes(text, strlen(text)), file ? hash_bytes(file, strlen(file)) : 0);
    bool repeat = false;

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MIN(count, LENGTH(recent)); i++)
        repeat |= recent[i] == hash;
    if (!repeat)
        recent[count++ % LENGTH(recent)] = hash;
    pthread_mutex_unlock(&lock);
    return repeat;
}

void complain(const char *file)
{
    status = STATUS_FAILED;
    if (!output_failed() && !is_repeat(file, error_cause()))
        notice(file, error_cause());
}

int process_finish(void)
{
    progress_stop();
    fflush(stdout);
    if (output_check() && close(STDOUT_FILENO) != 0)
        output_errno = errno;
    if (output_failed() && output_errno != EPIPE)
        notice("standard output", strerror(output_errno));
    return output_failed() ? STATUS_FAILED : status;
}

static bool write_output(void *unused, struct span bytes)
{
    (void)unused;
    if (bytes.size)
        fwrite(bytes.bytes, 1, bytes.size, stdout);
    return output_check();
}

const struct sink standard_output = {write_output, NULL};

bool output_check(void)
{
    if (!output_failed() && ferror(stdout))
        output_errno = errno ? errno : EIO;
    return !output_failed();
}

bool output_failed(void)
{
    return output_errno != 0;
}

bool output_is_terminal(void)
{
    return terminal;
}

#include "listing.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "io/address.h"
#include "io/file.h"
#include "io/headers.h"
#include "io/spool.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

static const char *program = "";

void listing_set_program(const char *path)
{
    program = path;
}

/* They go through a nameless file, since a command line can be read by all. */
static bool write_headers(int *fd)
{
    const struct strings *lines = headers_by_url();
    struct buffer text = {0};
    bool good = lines;

    for (size_t i = 0; good && i < lines->count; i++)
        good = buffer_append(&text, lines->items[i], strlen(lines->items[i])) &&
               buffer_append(&text, "\n", 1);
    good = good && (!text.size || temporary_write(fd, 0, buffer_span(&text)));
    buffer_free(&text);
    unsetenv("BYTECOST_HEADERS"); /* those are among the lines */
    return good;
}

/* `headers` is a descriptor, or -1. */
static bool spawn(const char *address, int headers, int output, pid_t *child)
{
    const char *slash = strrchr(program, '/');
    char *beside = text_format("%.*spartls", slash ? (int)(slash + 1 - program) : 0, program);
    char *plain[] = {"partls", "-R", "--", (char *)address, NULL};
    char *with_headers[] = {"partls", "-R", "-H", "@-", "--", (char *)address, NULL};
    posix_spawn_file_actions_t actions;
    int error = beside ? posix_spawn_file_actions_init(&actions) : ENOMEM;

    if (!error) {
        error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        if (!error && headers >= 0)
            error = posix_spawn_file_actions_adddup2(&actions, headers, STDIN_FILENO);
        if (!error)
            error = posix_spawnp(child, access(beside, X_OK) == 0 ? beside : "partls", &actions,
                                 NULL, headers >= 0 ? with_headers : plain, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    free(beside);
    return !error ||
           fail("partls, which lists its tensors, cannot be started: %s", strerror(error));
}

static bool run_partls(const char *address, int headers, int *output)
{
    pid_t child;
    int status;

    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
    return temporary_write(output, 0, (struct span){(const uint8_t *)"\n", 1}) &&
           spawn(address, headers, *output, &child) &&
           ((waitpid(child, &status, 0) == child && status == 0) ||
            fail("its tensors cannot be listed"));
}

struct source *listing_of(const char *address)
{
    struct source *table = NULL;
    struct stat status;
    int headers = -1, output = -1;

    if ((*address == '-' && address_root(address) == 1) ||
        (address_status(address, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        error_set("is not a regular file or a folder; save the model as a file first");
    else if ((!is_url(address) || write_headers(&headers)) &&
             run_partls(address, headers, &output)) {
        off_t size = lseek(output, 0, SEEK_END);
        struct source *file = file_adopt(output);

        table = file ? source_slice(file, 0, (uint64_t)MAX(size, 0), address) : NULL;
        source_close(file);
        output = -1;
    }
    if (headers >= 0)
        close(headers);
    if (output >= 0)
        close(output);
    return table;
}

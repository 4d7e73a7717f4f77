/* The folder in which an output waits until it is checked. A signal handler cannot walk a tree, and
 * SIGKILL has none, so a child process removes it once its pipe from this one closes. */
#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "apply.h"
#include "base/signals.h"

enum { OPEN_FOLDERS = 16 };

static pid_t remover;
static int lifeline;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_now(void)
{
    children_end();
    close(lifeline);
    waitpid(remover, NULL, 0);
}

const char *staging_create(const char *parent)
{
    char *folder = keep_text("%s/.bytecost.XXXXXX", parent), byte;
    sigset_t all, old;
    int ends[2];

    pipe_create(ends);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    bool made = mkdtemp(folder);
    if (made && (remover = fork()) == 0) {
        setpgid(0, 0);
        close(ends[1]);
        (void)!read(ends[0], &byte, 1);
        _exit(nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0);
    }
    if (remover > 0) {
        lifeline = ends[1];
        on_fatal_signal(remove_now);
        atexit(remove_now);
    } else {
        error_set("cannot write in %s: %s", parent, strerror(errno));
        if (made)
            rmdir(folder);
    }
    close(ends[0]);
    sigprocmask(SIG_SETMASK, &old, NULL);
    return remover > 0 ? folder : NULL;
}

/* Where the system can, the file has no name until it is complete, so that not even SIGKILL leaves
 * anything behind. Elsewhere it has a temporary name, which a signal handler removes. */
#include "cli/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/process.h"
#include "io/address.h"

enum { MOST_TEMPORARIES = 1024 };

/* Whoever takes a name out of here owns it. */
static _Atomic(char *) temporaries[MOST_TEMPORARIES];

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For the caller to free. */
static char *folder_of(const char *path)
{
    char *copy = duplicate(path), *folder = copy ? duplicate(dirname(copy)) : NULL;

    free(copy);
    return folder;
}

static bool lies_in(const char *path, const struct stat *folder)
{
    char *place = duplicate(path);
    bool resolved = false, inside = false;

    /* Up to the first folder that exists, and from its real path on to the root. */
    while (place && !inside) {
        char *next = resolved ? NULL : realpath(place, NULL);
        struct stat status;

        resolved |= next != NULL;
        inside = stat(place, &status) == 0 && is_same_file(&status, folder);
        if (!next && (next = folder_of(place)) && strcmp(next, place) == 0) {
            free(next);
            next = NULL;
        }
        free(place);
        place = next;
    }
    free(place);
    return inside;
}

bool outfile_spares(const char *path, const char *input)
{
    char *root = text_format("%.*s", (int)address_root(input), input);
    struct stat in, out;

    if (!root)
        return false;
    bool local = (strcmp(root, "-") == 0 ? fstat(STDIN_FILENO, &in) : stat(root, &in)) == 0;
    free(root);
    if (local && S_ISDIR(in.st_mode))
        return is_standard_output(path) || !lies_in(path, &in) ||
               fail("the output %s would lie in this folder", path);
    return !local || !S_ISREG(in.st_mode) ||
           (is_standard_output(path) ? fstat(STDOUT_FILENO, &out) : stat(path, &out)) != 0 ||
           !is_same_file(&in, &out) || fail("is the output too");
}

static void remove_temporaries(int number)
{
    for (size_t i = 0; i < MOST_TEMPORARIES; i++) {
        const char *name = atomic_exchange(&temporaries[i], NULL);

        if (name)
            unlink(name);
    }
    raise(number);
}

static bool swap_temporary(char *old, char *new)
{
    for (size_t i = 0; i < MOST_TEMPORARIES; i++) {
        char *expected = old;

        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new))
            return true;
    }
    return false;
}

/* The name is registered before there is such a file, so that no signal comes between. */
static bool name_temporary(struct outfile *file, const char *folder)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    static atomic_uint count;
    struct sigaction handling = {.sa_handler = remove_temporaries, .sa_flags = (int)SA_RESETHAND},
                     old;

    sigfillset(&handling.sa_mask);
    for (size_t i = 0; i < LENGTH(signals); i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &handling, NULL);
    file->temporary = text_format("%s/.bytecost.%ld.%u", folder, (long)getpid(), count++);
    if (file->temporary && swap_temporary(NULL, file->temporary))
        return true;
    errno = file->temporary ? EMFILE : ENOMEM;
    free(file->temporary);
    file->temporary = NULL;
    return false;
}

static int create(struct outfile *file, const char *folder)
{
#ifdef O_TMPFILE
    int fd = access("/proc/self/fd", F_OK) == 0
                 ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
                 : -1;
    if (fd >= 0)
        return fd;
#endif
    return name_temporary(file, folder)
               ? open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
               : -1;
}

static bool fail_with_errno(const struct outfile *file)
{
    return errno == EEXIST ? fail("%s exists; -f replaces it", file->path)
                           : fail("cannot write %s: %s", file->path, strerror(errno));
}

static bool write_file(void *context, struct span bytes)
{
    const struct outfile *file = context;

    return !bytes.size || fwrite(bytes.bytes, 1, bytes.size, file->stream) == bytes.size ||
           fail_with_errno(file);
}

/* A file that is replaced keeps its permissions. */
static int open_regular(struct outfile *file, const struct stat *replaced)
{
    file->target = replaced ? realpath(file->path, NULL) : duplicate(file->path);
    char *folder = file->target ? folder_of(file->target) : NULL;
    int fd = folder ? create(file, folder) : -1;

    if (fd >= 0 && replaced)
        fchmod(fd, replaced->st_mode & 0777);
    free(folder);
    return fd;
}

bool outfile_open(struct outfile *file, const char *path, bool force)
{
    struct stat status;

    *file = (struct outfile){.sink = standard_output};
    if (is_standard_output(path))
        return true;
    *file = (struct outfile){.sink = {write_file, file}, .path = path, .force = force};
    bool exists = stat(path, &status) == 0, is_special = exists && !S_ISREG(status.st_mode);
    if (!exists && errno != ENOENT)
        return fail_with_errno(file);
    if (!force && !is_special && lstat(path, &status) == 0) {
        errno = EEXIST;
        return fail_with_errno(file);
    }
    int fd =
        is_special ? open(path, O_WRONLY | O_CLOEXEC) : open_regular(file, exists ? &status : NULL);
    if (fd >= 0 && (file->stream = fdopen(fd, "w")))
        return true;
    fail_with_errno(file);
    if (fd >= 0)
        close(fd);
    return outfile_close(file, false);
}

/* Without -f, a file that has turned up meanwhile is not replaced either. */
static bool give_name(struct outfile *file, const char *folder)
{
    char unnamed[32];
    struct stat status;

    if (!file->temporary) {
        snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", fileno(file->stream));
        if (linkat(AT_FDCWD, unnamed, AT_FDCWD, file->target, AT_SYMLINK_FOLLOW) == 0)
            return true;
        if (errno != EEXIST || !file->force || !name_temporary(file, folder) ||
            linkat(AT_FDCWD, unnamed, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
    } else if (!file->force && lstat(file->target, &status) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(file->temporary, file->target) == 0;
}

/* Not every file system can sync a folder, so that may fail. */
static bool put_in_place(struct outfile *file)
{
    char *folder = folder_of(file->target);
    bool good = folder && ((fsync(fileno(file->stream)) == 0 && give_name(file, folder)) ||
                           fail_with_errno(file));
    int fd = good ? open(folder, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
    return good;
}

bool outfile_close(struct outfile *file, bool complete)
{
    if (!file->path)
        return complete;
    bool good = complete && (fflush(file->stream) == 0 || fail_with_errno(file)) &&
                (!file->target || put_in_place(file));

    if (file->stream)
        fclose(file->stream);
    if (file->temporary && !good)
        unlink(file->temporary);
    if (file->temporary && swap_temporary(file->temporary, NULL))
        free(file->temporary);
    free(file->target);
    *file = (struct outfile){0};
    return good;
}

/* Where the system can, the file has no name until it is complete, so that not even SIGKILL leaves
 * anything behind. Elsewhere it has a temporary name, which a signal handler removes. */
#include "cli/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"
#include "cli/process.h"
#include "io/file.h"
#include "io/folder.h"

enum { MOST_TEMPORARIES = 1024, MOST_LINKS = 40 };

/* Whoever takes a name out of here owns it. */
static _Atomic(char *) temporaries[MOST_TEMPORARIES];

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

/* Follows links by hand, to stop in /dev/fd. */
int output_descriptor(const char *path)
{
    char place[2 * PATH_MAX], target[PATH_MAX];
    struct stat descriptors, folder;

    if (is_standard_output(path))
        return STDOUT_FILENO;
    snprintf(place, PATH_MAX, "%s%s", *path == '/' ? "" : "./", path);
    for (int links = 0; links < MOST_LINKS && strlen(place) < PATH_MAX; links++) {
        char *name = strrchr(place, '/') + 1, *end;
        ssize_t size = readlink(place, target, sizeof target - 1);
        long number = strtol(name, &end, 10);
        bool is_number = end > name && !*end && number >= 0 && number <= INT_MAX;

        *name = '\0';
        if (is_number && stat(place, &folder) == 0 && stat("/dev/fd", &descriptors) == 0 &&
            is_same_file(&folder, &descriptors))
            return (int)number;
        if (size <= 0)
            break;
        target[size] = '\0';
        memcpy(*target == '/' ? place : name, target, (size_t)size + 1);
    }
    return -1;
}

static void remove_temporaries(void)
{
    for (size_t i = 0; i < MOST_TEMPORARIES; i++) {
        const char *name = atomic_exchange(&temporaries[i], NULL);

        if (name)
            unlink(name);
    }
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
    static atomic_uint count;

    on_fatal_signal(remove_temporaries);
    file->temporary = text_format("%s/.bytecost.%ld.%u", folder, (long)getpid(), count++);
    if (file->temporary && swap_temporary(NULL, file->temporary))
        return true;
    errno = file->temporary ? EMFILE : ENOMEM;
    free(file->temporary);
    file->temporary = NULL;
    return false;
}

/* Until it is complete, only its owner may open it. */
static int create(struct outfile *file, const char *folder)
{
#ifdef O_TMPFILE
    int fd = access("/proc/self/fd", F_OK) == 0
                 ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600)
                 : -1;
    if (fd >= 0)
        return fd;
#endif
    return name_temporary(file, folder)
               ? open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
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

static int open_regular(struct outfile *file, bool exists)
{
    file->target = exists ? realpath(file->path, NULL) : duplicate(file->path);
    char *folder = file->target ? folder_of(file->target) : NULL;
    int fd = folder ? create(file, folder) : -1;

    free(folder);
    return fd;
}

static int open_path(struct outfile *file)
{
    int named = output_descriptor(file->path);
    struct stat status;

    if (named >= 0)
        return fcntl(named, F_DUPFD_CLOEXEC, 0);
    bool exists = stat(file->path, &status) == 0;
    if (!exists && errno != ENOENT)
        return -1;
    if (exists && !S_ISREG(status.st_mode))
        return open(file->path, O_WRONLY | O_CLOEXEC);
    if (file->force || lstat(file->path, &status) != 0)
        return open_regular(file, exists);
    errno = EEXIST;
    return -1;
}

bool outfile_open(struct outfile *file, const char *path, bool force)
{
    *file = (struct outfile){.sink = standard_output};
    if (is_standard_output(path))
        return true;
    *file = (struct outfile){.sink = {write_file, file}, .path = path, .force = force};
    int fd = open_path(file);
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

static void set_permissions(struct outfile *file)
{
    struct stat replaced;
    bool replaces = stat(file->target, &replaced) == 0;

    if (replaces)
        permissions_limit(&file->permissions, file->target, &replaced);
    permissions_apply(&file->permissions, fileno(file->stream),
                      replaces ? replaced.st_mode & 0777 : 0666 & ~process_umask());
}

/* Not every file system can sync a folder, so that may fail. */
static bool put_in_place(struct outfile *file)
{
    char *folder = folder_of(file->target);

    set_permissions(file);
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

/* An output that is a folder: the files of the steps, perhaps in a copy of the operand. */
#include "io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "apply.h"
#include "cli/process.h"
#include "io/address.h"
#include "io/permissions.h"

/* Returns false. */
static bool complain_of_errno(const char *name)
{
    error_set("cannot be copied: %s", strerror(errno));
    complain(name);
    return false;
}

/* It is no more open than `like`, and its owner may always fill it. */
static bool make_folder(const char *path, const char *like)
{
    struct permissions permissions = {0};
    struct stat status;
    int fd = mkdir(path, S_IRWXU) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return complain_of_errno(like);
    if (address_status(like, &status))
        permissions_limit(&permissions, like, &status);
    permissions_apply(&permissions, fd, (0777 & ~process_umask()) | S_IRWXU);
    close(fd);
    return true;
}

/* The step that has written a file, or left it out, by the device and inode of the original. */
struct written {
    struct intern_table files;
    struct step *steps;
};

/* The step has neither `write` nor `replaces` if the file is new to the table. */
static struct step *step_for(struct written *written, const struct stat *status)
{
    uint64_t key[] = {(uint64_t)status->st_dev, (uint64_t)status->st_ino};
    size_t number;

    need(intern(&written->files, key, sizeof key, &number));
    return &written->steps[number];
}

/* A file with several names is written once, and the others are hard links to it. */
static bool copy_file(const struct folder_entry *entry, const char *folder, struct written *written)
{
    struct step *step = step_for(written, &entry->status);
    const char *name = step->rename ? step->rename(entry->name) : entry->name;
    const char *path = keep_text("%s/%s", folder, name);

    if (!step->write && !step->replaces) {
        *step = (struct step){write_copy, keep_text("%s", name), .input = entry->path};
        return write_copy(step, path);
    }
    return !step->write || (step->replaces && strcmp(entry->name, step->replaces->path) == 0) ||
           link(keep_text("%s/%s", folder, step->path), path) == 0 ||
           complain_of_errno(entry->path);
}

static bool copy_link(const struct folder_entry *entry, const char *folder)
{
    char target[PATH_MAX] = "";

    return (readlink(entry->path, target, sizeof target - 1) > 0 &&
            symlink(target, keep_text("%s/%s", folder, entry->name)) == 0) ||
           complain_of_errno(entry->path);
}

/* Pipes, sockets and devices are no part of the operand. */
static bool copy_entry(const struct folder_entry *entry, const char *folder,
                       struct written *written)
{
    errno = entry->error;
    switch (entry->kind) {
    case ENTRY_FILE:
        return copy_file(entry, folder, written);
    case ENTRY_LINK:
    case ENTRY_BROKEN_LINK:
        return copy_link(entry, folder);
    case ENTRY_UNREADABLE:
        return complain_of_errno(entry->path);
    default:
        return true;
    }
}

static bool take_step(const struct step *step, const char *folder, struct written *written)
{
    const char *path = step->write ? keep_text("%s/%s", folder, step->path) : NULL;
    struct stat status;

    if (step->replaces && stat(step->replaces->address, &status) == 0)
        *step_for(written, &status) = *step;
    if (path && !folder_make(path_beside(path, "."))) {
        complain(step->path);
        return false;
    }
    return !path || step->write(step, path);
}

bool folder_write(const struct operand *operand, const struct steps *steps, const char *folder)
{
    struct folder copied = {0};

    if (steps->copy_folder &&
        !folder_read(&copied, operand->name, (struct folder_settings){.left_out = ".git"})) {
        complain(operand->name);
        return false;
    }
    struct written written = {.steps =
                                  keep_zeroed(copied.count + steps->count, sizeof(struct step))};
    bool good = make_folder(folder, operand->name);

    for (const struct folder_entry *entry = copied.entries;
         good && entry < copied.entries + copied.count; entry++)
        good = entry->kind != ENTRY_FOLDER ||
               make_folder(keep_text("%s/%s", folder, entry->name), entry->path);
    for (size_t i = 0; good && i < steps->count; i++)
        good = take_step(&steps->items[i], folder, &written);
    for (size_t i = 0; good && i < copied.count; i++)
        good = copy_entry(&copied.entries[i], folder, &written);
    folder_free(&copied);
    intern_free(&written.files);
    return good;
}

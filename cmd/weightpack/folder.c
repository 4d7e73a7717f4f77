/* Most of this decides what becomes of a symbolic link. A `place` is an absolute path with no link
 * in it, but perhaps for its last piece. */
#include "folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "io/file.h"
#include "tar/links.h"
#include "tar/tar.h"

struct walk {
    struct folder_packing packing;
    const char *top;
    char place[PATH_MAX]; /* of the folder; empty for the root */
    struct folder folder;
    struct tar_members members;
    struct intern_table files; /* by device and inode */
    struct buffer first_names; /* of each of those, the name of its member */
};

/* The name below the folder; empty for the folder itself, and NULL for a place outside. */
static const char *name_inside(const struct walk *walk, const char *place)
{
    size_t length = strlen(walk->place);

    if (!*place || strncmp(place, walk->place, length) != 0 ||
        (place[length] && place[length] != '/'))
        return NULL;
    return place + length + (place[length] == '/');
}

static int compare_name(const void *name, const void *entry)
{
    return version_compare(name, ((const struct folder_entry *)entry)->name);
}

static bool is_packed(const struct walk *walk, const char *place)
{
    const char *name = name_inside(walk, place);

    return name && (!*name || bsearch(name, walk->folder.entries, walk->folder.count,
                                      sizeof *walk->folder.entries, compare_name));
}

/* Whether a target works unchanged wherever the folder is unpacked. */
static bool passes_only_packed(const struct walk *walk, const char *link, const char *target)
{
    char place[PATH_MAX];
    bool good = *target != '/';

    for (size_t end = 1; good && target[end - 1]; end++)
        if (!target[end] || target[end] == '/')
            good = is_packed(walk, links_first_step(link, target, end, place));
    return good;
}

/* In a Hugging Face cache, KIND--NAME/snapshots/ has links to the files of KIND--NAME/blobs/. */
static bool is_own_blob(const struct walk *walk, const char *place)
{
    const char *blobs =
        strrchr(place, '/') - MIN(strlen("/blobs"), (size_t)(strrchr(place, '/') - place));
    size_t repository = (size_t)(blobs - place);
    const char *name = blobs, *snapshots = walk->place + repository;

    while (name > place && name[-1] != '/')
        name--;
    return starts_with(blobs, "/blobs/") && memmem(name, (size_t)(blobs - name), "--", 2) &&
           strncmp(walk->place, place, repository) == 0 &&
           (starts_with(snapshots, "/snapshots/") || strcmp(snapshots, "/snapshots") == 0);
}

static bool add_member(struct walk *walk, const struct folder_entry *entry,
                       const struct stat *status, struct tar_member member)
{
    member.name = text_format("%s%s%s", walk->top, *entry->name ? "/" : "", entry->name);
    member.time = status->st_mtime;
    /* The owner is not kept, and a set-id bit would hand its rights to whoever unpacks. */
    member.mode = status->st_mode & (S_ISVTX | 0777);
    return tar_add(&walk->members, member);
}

/* The status is taken once it is watched, so that no change falls between. */
static bool watch_entry(const struct walk *walk, const struct folder_entry *entry,
                        struct stat *status)
{
    return watch_add(walk->packing.watch, entry->path) &&
           (stat(entry->path, status) == 0 || fail("%s", strerror(errno)));
}

/* A file's bytes go with its first name, and its other names are hard links. */
static bool add_file(struct walk *walk, const struct folder_entry *entry)
{
    struct tar_member member = {.type = TAR_HARD_LINK};
    struct stat status;
    size_t known = walk->files.count, number;

    if (!watch_entry(walk, entry, &status) ||
        !intern(&walk->files, (uint64_t[]){(uint64_t)status.st_dev, (uint64_t)status.st_ino},
                2 * sizeof(uint64_t), &number))
        return false;
    if (number < known)
        return (member.target = duplicate(((char **)walk->first_names.data)[number])) &&
               add_member(walk, entry, &status, member);
    member =
        (struct tar_member){.type = TAR_FILE, .contents = file_open_listed(entry->path, &status)};
    return member.contents && add_member(walk, entry, &status, member) &&
           buffer_append(&walk->first_names,
                         &tar_member(&walk->members, tar_count(&walk->members) - 1)->name,
                         sizeof(char *));
}

/* Takes over the target, which may be NULL after a failure. */
static bool keep_link(struct walk *walk, const struct folder_entry *entry, char *target)
{
    struct stat status;

    if (target && (lstat(entry->path, &status) == 0 || fail("%s", strerror(errno))))
        return add_member(walk, entry, &status,
                          (struct tar_member){.type = TAR_SYMBOLIC_LINK, .target = target});
    free(target);
    return false;
}

static bool add_outside_file(struct walk *walk, const struct folder_entry *entry,
                             const char *target, const char *place)
{
    if (walk->packing.links == LINKS_KEEP)
        return keep_link(walk, entry, duplicate(target));
    if (walk->packing.links == LINKS_FOLLOW || is_own_blob(walk, place))
        return add_file(walk, entry);
    return fail("is a link to %.300s, outside the folder; `--links follow` stores that file, and "
                "`--links keep` the link",
                place);
}

static bool add_link(struct walk *walk, const struct folder_entry *entry)
{
    char target[PATH_MAX] = "", first_place[PATH_MAX], last_place[PATH_MAX];

    if (readlink(entry->path, target, sizeof target - 1) < 0)
        return fail("%s", strerror(errno));
    const char *first = links_first_step(entry->path, target, strlen(target), first_place);
    const char *last = realpath(entry->path, last_place) ? last_place : "";
    bool is_left_out = name_inside(walk, last) && !is_packed(walk, last);

    if (is_left_out && entry->kind != ENTRY_FILE)
        return true; /* another name of an excluded folder */
    if (passes_only_packed(walk, entry->path, target))
        return keep_link(walk, entry, duplicate(target));
    if (is_packed(walk, first) || is_packed(walk, last) ||
        (!*last && *target == '/' && name_inside(walk, first)))
        return keep_link(
            walk, entry,
            links_relative(entry->name,
                           name_inside(walk, is_packed(walk, first) || !*last ? first : last)));
    if (entry->kind != ENTRY_FILE)
        return keep_link(walk, entry, duplicate(target));
    return is_left_out ? add_file(walk, entry) : add_outside_file(walk, entry, target, last);
}

static bool add_entry(struct walk *walk, const struct folder_entry *entry)
{
    struct stat status;

    if (entry->is_symbolic_link)
        return add_link(walk, entry);
    switch (entry->kind) {
    case ENTRY_FILE:
        return add_file(walk, entry);
    case ENTRY_FOLDER:
        return watch_entry(walk, entry, &status) &&
               add_member(walk, entry, &status, (struct tar_member){.type = TAR_FOLDER});
    case ENTRY_SPECIAL:
        return fail(
            "is a special file (a device, a pipe or a socket); leave it out with --exclude");
    default:
        return fail("%s", strerror(entry->error));
    }
}

struct source *folder_as_tar(const char *path, const char *top, struct folder_packing packing)
{
    struct walk walk = {.packing = packing, .top = top};
    struct folder_settings settings = {.version_order = true, .excluded = packing.excluded};
    bool good =
        (realpath(path, walk.place) || fail("%s", strerror(errno))) &&
        add_entry(&walk,
                  &(struct folder_entry){.path = (char *)path, .name = "", .kind = ENTRY_FOLDER}) &&
        folder_read(&walk.folder, path, settings);

    if (strcmp(walk.place, "/") == 0)
        *walk.place = '\0';
    for (size_t i = 0; good && i < walk.folder.count; i++)
        good = add_entry(&walk, &walk.folder.entries[i]) ||
               fail_reworded("%s: %s", walk.folder.entries[i].name, error_cause());
    struct source *tar = good ? tar_create(path, &walk.members) : NULL;
    tar_members_free(&walk.members);
    intern_free(&walk.files);
    buffer_free(&walk.first_names);
    folder_free(&walk.folder);
    return tar;
}

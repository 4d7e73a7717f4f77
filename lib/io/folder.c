#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>

#include "base/intern.h"
#include "base/text.h"

static const char DIGITS[] = "0123456789";

bool is_folder(const char *address)
{
    struct stat status;

    return strcmp(address, "-") != 0 && stat(address, &status) == 0 && S_ISDIR(status.st_mode);
}

char *folder_of(const char *path)
{
    char *copy = duplicate(path), *folder = copy ? duplicate(dirname(copy)) : NULL;

    free(copy);
    return folder;
}

bool folder_make(const char *path)
{
    char *start = text_format("%s/", path);
    bool good = start;

    for (char *slash = start; good && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        int error = mkdir(start, 0777) == 0 ? 0 : errno;
        good = !error || is_folder(start) ||
               fail("cannot make the folder %s: %s", start, strerror(error));
    }
    free(start);
    return good;
}

static int sign(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

/* Compares two runs of digits. Of equal numbers, the one with fewer leading zeros is first. */
static int compare_numbers(const char *a, const char *b)
{
    size_t a_zeros = strspn(a, "0"), a_length = strspn(a + a_zeros, DIGITS);
    size_t b_zeros = strspn(b, "0"), b_length = strspn(b + b_zeros, DIGITS);
    int order = sign(a_length, b_length);

    if (!order)
        order = memcmp(a + a_zeros, b + b_zeros, a_length);
    return order ? order : sign(a_zeros, b_zeros);
}

/* The end of the text, then the slash, then all other bytes. */
static size_t rank(char letter)
{
    return letter == '\0' ? 0 : letter == '/' ? 1 : (size_t)(unsigned char)letter + 1;
}

int version_compare(const char *a, const char *b)
{
    for (;;) {
        size_t digits = strspn(a, DIGITS);
        int order = digits && strspn(b, DIGITS) ? compare_numbers(a, b) : sign(rank(*a), rank(*b));

        if (order || !*a)
            return order;
        a += MAX(digits, 1);
        b += MAX(digits, 1);
    }
}

static int by_version(const void *a, const void *b)
{
    return version_compare(((const struct folder_entry *)a)->name,
                           ((const struct folder_entry *)b)->name);
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

static enum entry_kind look_at(struct folder_entry *entry)
{
    struct stat *status = &entry->status, target;

    if (lstat(entry->path, status) != 0)
        return ENTRY_UNREADABLE;
    if (S_ISDIR(status->st_mode))
        return ENTRY_FOLDER;
    if (!(entry->is_symbolic_link = S_ISLNK(status->st_mode)))
        return S_ISREG(status->st_mode) ? ENTRY_FILE : ENTRY_SPECIAL;
    if (stat(entry->path, &target) != 0)
        return ENTRY_BROKEN_LINK;
    if (!S_ISREG(target.st_mode))
        return ENTRY_LINK;
    *status = target;
    return ENTRY_FILE;
}

struct walk {
    struct buffer entries;
    size_t name_offset; /* where an entry's name starts in its path */
    const char *left_out;
    struct strings excluded;
};

static bool is_excluded(const struct walk *walk, const char *name, const char *path)
{
    for (size_t i = 0; i < walk->excluded.count; i++)
        if (fnmatch(walk->excluded.items[i], name, 0) == 0 ||
            fnmatch(walk->excluded.items[i], path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static bool add_entry(struct walk *walk, const char *parent, const char *name)
{
    struct folder_entry entry = {
        .path = text_format("%s%s%s", parent, ends_with(parent, "/") ? "" : "/", name)};

    if (!entry.path)
        return false;
    entry.name = entry.path + walk->name_offset;
    if (is_excluded(walk, name, entry.name)) {
        free(entry.path);
        return true;
    }
    entry.kind = look_at(&entry);
    entry.error = entry.kind == ENTRY_UNREADABLE || entry.kind == ENTRY_BROKEN_LINK ? errno : 0;
    if (buffer_append(&walk->entries, &entry, sizeof entry))
        return true;
    free(entry.path);
    return false;
}

/* Adds what lies directly in `parent`. Returns an errno, or 0. */
static int add_entries(struct walk *walk, const char *parent)
{
    DIR *stream = opendir(parent);

    if (!stream)
        return errno;
    for (const struct dirent *found; errno = 0, (found = readdir(stream));) {
        const char *name = found->d_name;
        bool is_wanted = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                         (!walk->left_out || strcmp(name, walk->left_out) != 0);

        if (is_wanted && !add_entry(walk, parent, name)) {
            errno = ENOMEM;
            break;
        }
    }
    int error = errno;
    closedir(stream);
    return error;
}

static struct folder_entry *entry_at(const struct walk *walk, size_t index)
{
    return (struct folder_entry *)walk->entries.data + index;
}

/* A symbolic link may come before its file, so those are looked up in a second pass. */
static bool find_originals(struct folder *folder)
{
    const struct folder_entry **originals = allocate(folder->count, sizeof *originals);
    struct intern_table files = {0};
    bool good = originals;

    for (size_t i = 0, number; good && i < 2 * folder->count; i++) {
        struct folder_entry *entry = &folder->entries[i % folder->count];
        uint64_t key[] = {(uint64_t)entry->status.st_dev, (uint64_t)entry->status.st_ino};

        if (entry->kind != ENTRY_FILE || entry->is_symbolic_link != (i >= folder->count) ||
            !(good = intern(&files, key, sizeof key, &number)))
            continue;
        if (!originals[number] && !entry->is_symbolic_link)
            originals[number] = entry;
        entry->original = originals[number];
    }
    intern_free(&files);
    free(originals);
    return good;
}

bool folder_read(struct folder *folder, const char *path, struct folder_settings settings)
{
    struct walk walk = {.name_offset = strlen(path) + !ends_with(path, "/"),
                        .left_out = settings.left_out,
                        .excluded = settings.excluded};
    int error = add_entries(&walk, path);

    /* Breadth first: the list grows as it is gone through, and only one folder is open. */
    for (size_t i = 0; !error && i < walk.entries.size / sizeof *folder->entries; i++) {
        int inner = entry_at(&walk, i)->kind == ENTRY_FOLDER
                        ? add_entries(&walk, entry_at(&walk, i)->path)
                        : 0;
        if (inner == ENOMEM) {
            error = inner;
        } else if (inner) {
            entry_at(&walk, i)->kind = ENTRY_UNREADABLE;
            entry_at(&walk, i)->error = inner;
        }
    }
    *folder = (struct folder){.entries = walk.entries.data,
                              .count = walk.entries.size / sizeof *folder->entries};
    if (error) {
        folder_free(folder);
        return error == ENOMEM ? fail_memory() : fail("%s", strerror(error));
    }
    if (folder->count > 1)
        qsort(folder->entries, folder->count, sizeof *folder->entries,
              settings.version_order ? by_version : by_bytes);
    if (find_originals(folder))
        return true;
    folder_free(folder);
    return false;
}

void folder_free(struct folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        free(folder->entries[i].path);
    free(folder->entries);
    *folder = (struct folder){0};
}

/* The tar is never stored. A read makes the headers that it meets, and reads the files. */
#include "wpk/tar.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/search.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folder.h"

enum { END_MARKER = 2 * TAR_BLOCK };

struct member {
    uint64_t offset, data_offset; /* of its headers, and of what follows them */
    const struct folder_entry *entry;
    char *target;        /* of a link */
    struct source *file; /* of a regular file */
};

struct tar {
    struct source source;
    char *top_name;
    struct folder_entry top;
    struct folder folder;
    struct member *members; /* the folder itself, and then its entries */
};

char *tar_top_name(const char *folder)
{
    size_t end = strlen(folder), start;

    while (end && folder[end - 1] == '/')
        end--;
    for (start = end; start && folder[start - 1] != '/';)
        start--;
    if (end - start > 2 || strspn(folder + start, ".") < end - start)
        return text_format("%.*s", (int)(end - start), folder + start);
    char *real = realpath(folder, NULL), *name = NULL;
    if (real)
        name = duplicate(strcmp(real, "/") == 0 ? "root" : strrchr(real, '/') + 1);
    else
        error_set("%s", strerror(errno));
    free(real);
    return name;
}

static bool make_header(const struct tar *tar, const struct member *member, struct buffer *header)
{
    const struct folder_entry *entry = member->entry;
    char *name = text_format("%s/%s%s", tar->top_name, entry->name,
                             entry->kind == ENTRY_FOLDER && *entry->name ? "/" : "");
    bool good = name && tar_append_header(header, name, &entry->status, member->target);

    free(name);
    return good;
}

/* Reads from one stretch: a member's headers, its bytes, or the zeros before `end`. Lowers `size`
 * to what it has read. */
static bool read_stretch(const struct tar *tar, const struct member *member, uint64_t end,
                         uint64_t offset, uint8_t *bytes, size_t *size)
{
    uint64_t data_end = member->data_offset + (member->file ? member->file->size : 0);

    if (offset >= data_end) {
        memset(bytes, 0, *size = (size_t)MIN(*size, end - offset));
        return true;
    }
    if (offset >= member->data_offset)
        return source_read_all(member->file, offset - member->data_offset, bytes,
                               *size = (size_t)MIN(*size, data_end - offset)) ||
               fail_reworded("%s: %s", member->entry->name, error_cause());
    struct buffer header = {0};
    bool good = make_header(tar, member, &header);
    if (good)
        memcpy(bytes, (uint8_t *)header.data + (offset - member->offset),
               *size = (size_t)MIN(*size, member->data_offset - offset));
    buffer_free(&header);
    return good;
}

static bool read_tar(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct tar *tar = (struct tar *)source;
    size_t count = tar->folder.count + 1;

    for (size_t done = 0, piece; done < size; done += piece) {
        size_t next = count_up_to(offset + done, tar->members, count, sizeof *tar->members);

        piece = size - done;
        if (!read_stretch(tar, &tar->members[next - 1],
                          next < count ? tar->members[next].offset : source->size, offset + done,
                          (uint8_t *)bytes + done, &piece))
            return false;
    }
    return true;
}

static void close_tar(struct source *source)
{
    struct tar *tar = (struct tar *)source;

    for (size_t i = 0; tar->members && i <= tar->folder.count; i++) {
        free(tar->members[i].target);
        source_close(tar->members[i].file);
    }
    free(tar->members);
    free(tar->top_name);
    folder_free(&tar->folder);
}

static bool open_member(struct member *member)
{
    const struct folder_entry *entry = member->entry;
    char target[PATH_MAX];
    ssize_t size;

    switch (entry->kind) {
    case ENTRY_FOLDER:
        return true;
    case ENTRY_FILE:
        return (member->file = file_open_listed(entry->path, &entry->status));
    case ENTRY_LINK:
    case ENTRY_BROKEN_LINK:
        if ((size = readlink(entry->path, target, sizeof target)) < 0)
            return fail("%s", strerror(errno));
        return (member->target = text_format("%.*s", (int)size, target));
    case ENTRY_SPECIAL:
        return fail("is a special file (a device, a pipe or a socket), which cannot be packed");
    default:
        return fail("%s", strerror(entry->error));
    }
}

static bool lay_out(struct tar *tar)
{
    struct buffer header = {0};
    uint64_t offset = 0;
    bool good = (tar->members = allocate(tar->folder.count + 1, sizeof *tar->members));

    for (size_t i = 0; good && i <= tar->folder.count; i++) {
        struct member *member = &tar->members[i];

        member->entry = i ? &tar->folder.entries[i - 1] : &tar->top;
        header.size = 0;
        good =
            (open_member(member) || fail_reworded("%s: %s", member->entry->name, error_cause())) &&
            make_header(tar, member, &header);
        member->offset = offset;
        member->data_offset = offset + header.size;
        offset = member->data_offset + tar_padded(member->file ? member->file->size : 0);
    }
    tar->source.size = offset + END_MARKER;
    buffer_free(&header);
    return good;
}

struct source *tar_of_folder(const char *folder)
{
    static const struct source_ops ops = {.read = read_tar, .close = close_tar};
    struct tar *tar = source_create(&ops, sizeof *tar, folder);

    if (!tar)
        return NULL;
    tar->source.seekable = true;
    tar->top = (struct folder_entry){.name = "", .kind = ENTRY_FOLDER};
    if ((stat(folder, &tar->top.status) == 0 || fail("%s", strerror(errno))) &&
        (tar->top_name = tar_top_name(folder)) &&
        folder_read(&tar->folder, folder, (struct folder_settings){.version_order = true}) &&
        lay_out(tar))
        return &tar->source;
    source_close(&tar->source);
    return NULL;
}

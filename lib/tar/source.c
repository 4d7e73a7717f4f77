/* The tar is never stored. A read makes the headers that it meets, and reads the files. */
#include "tar/tar.h"

#include <errno.h>
#include <stdlib.h>

#include "base/search.h"
#include "base/text.h"

enum { END_MARKER = 2 * TAR_BLOCK };

struct tar {
    struct source source;
    struct tar_members members;
    uint64_t *starts; /* of each member's headers */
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

/* Reads from one stretch: a member's headers, its bytes, or the zeros before `end`. Lowers `size`
 * to what it has read. */
static bool read_stretch(const struct tar_member *member, uint64_t start, uint64_t end,
                         uint64_t offset, uint8_t *bytes, size_t *size)
{
    uint64_t data_end = member->offset + member->size;

    if (offset >= data_end) {
        memset(bytes, 0, *size = (size_t)MIN(*size, end - offset));
        return true;
    }
    if (offset >= member->offset)
        return source_read_all(member->contents, offset - member->offset, bytes,
                               *size = (size_t)MIN(*size, data_end - offset)) ||
               fail_reworded("%s: %s", member->name, error_cause());
    struct buffer header = {0};
    bool good = tar_append_header(&header, member);
    if (good)
        memcpy(bytes, (uint8_t *)header.data + (offset - start),
               *size = (size_t)MIN(*size, member->offset - offset));
    buffer_free(&header);
    return good;
}

static bool read_tar(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct tar *tar = (struct tar *)source;
    size_t count = tar_count(&tar->members);

    for (size_t done = 0, piece; done < size; done += piece) {
        size_t next = count_up_to(offset + done, tar->starts, count, sizeof *tar->starts);

        piece = size - done;
        if (!read_stretch(tar_member(&tar->members, next - 1), tar->starts[next - 1],
                          next < count ? tar->starts[next] : source->size, offset + done,
                          (uint8_t *)bytes + done, &piece))
            return false;
    }
    return true;
}

static void close_tar(struct source *source)
{
    struct tar *tar = (struct tar *)source;

    tar_members_free(&tar->members);
    free(tar->starts);
}

static bool lay_out(struct tar *tar)
{
    struct buffer header = {0};
    uint64_t offset = 0;
    bool good = (tar->starts = allocate(tar_count(&tar->members), sizeof *tar->starts));

    for (size_t i = 0; good && i < tar_count(&tar->members); i++) {
        struct tar_member *member = tar_member(&tar->members, i);

        member->size = member->contents ? member->contents->size : 0;
        header.size = 0;
        good = tar_append_header(&header, member);
        tar->starts[i] = offset;
        member->offset = offset + header.size;
        offset = member->offset + tar_padded(member->size);
    }
    tar->source.size = offset + END_MARKER;
    buffer_free(&header);
    return good;
}

struct source *tar_create(const char *path, struct tar_members *members)
{
    static const struct source_ops ops = {.read = read_tar, .close = close_tar};
    struct tar *tar = source_create(&ops, sizeof *tar, path);

    if (!tar)
        return NULL;
    tar->source.seekable = true;
    tar->members = *members;
    *members = (struct tar_members){0};
    if (lay_out(tar))
        return &tar->source;
    source_close(&tar->source);
    return NULL;
}

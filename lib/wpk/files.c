#include "wpk/files.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/varint.h"
#include "io/file.h"
#include "tar/tar.h"
#include "wpk/contents.h"
#include "wpk/format.h"

bool files_add(struct buffer *files, struct listed_file file)
{
    if (!(file.name = duplicate(file.name)) || !buffer_append(files, &file, sizeof file)) {
        free(file.name);
        return false;
    }
    return !file.source || source_share(file.source);
}

void files_free(struct buffer *files)
{
    for (size_t i = 0; i < files_count(files); i++) {
        free(files_at(files, i)->name);
        source_close(files_at(files, i)->source);
    }
    buffer_free(files);
}

bool files_of_source(struct buffer *files, struct source *source)
{
    return files_add(files,
                     (struct listed_file){.size = source->size, .name = "", .source = source});
}

bool files_of_tar(struct buffer *files, struct source *tar, bool follow)
{
    struct tar_members members = {0};
    bool good = tar_list(tar, &members);

    for (size_t i = 0; good && i < tar_count(&members); i++) {
        char *name = tar_member(&members, i)->name, *slash = strchr(name, '/');
        size_t found =
            follow && tar_member(&members, i)->target ? tar_find(&members, name, true) : i;
        const struct tar_member *file = found == SIZE_MAX ? NULL : tar_member(&members, found);

        if (file && file->type == TAR_FILE)
            good = files_add(files, (struct listed_file){.offset = file->offset,
                                                         .size = file->size,
                                                         .name = slash ? slash + 1 : name,
                                                         .source = tar,
                                                         .place = file->offset});
    }
    tar_members_free(&members);
    return good;
}

bool files_of_folder(struct buffer *files, const char *path)
{
    struct folder folder;
    bool good = folder_read(&folder, path, (struct folder_settings){.version_order = true});

    for (size_t i = 0; good && i < folder.count; i++) {
        const struct folder_entry *entry = &folder.entries[i];

        if (entry->kind != ENTRY_FILE)
            continue;
        struct source *file = file_open_listed(entry->path, &entry->status);
        good = file && files_add(files, (struct listed_file){.size = file->size,
                                                             .name = (char *)entry->name,
                                                             .source = file});
        source_close(file);
    }
    folder_free(&folder);
    return good;
}

bool files_seed(const struct buffer *files, uint64_t *seed)
{
    XXH3_state_t *state = digest_create(0);

    if (!state)
        return false;
    for (size_t i = 0; i < files_count(files); i++) {
        const struct listed_file *file = files_at(files, i);
        uint8_t size[8];

        store_le(size, sizeof size, file->size);
        XXH3_64bits_update(state, file->name, strlen(file->name) + 1);
        XXH3_64bits_update(state, size, sizeof size);
    }
    *seed = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return true;
}

bool is_hidden_path(const char *name)
{
    return *name == '.' || strstr(name, "/.");
}

/* Front coding: how much it shares with the name before, and the rest. */
static bool append_name(struct buffer *out, const char *name, const char *before)
{
    uint8_t shared = 0;

    while (shared < UINT8_MAX && name[shared] && name[shared] == before[shared])
        shared++;
    return buffer_append(out, &shared, 1) &&
           buffer_append(out, name + shared, strlen(name + shared) + 1);
}

bool files_append(struct buffer *out, const struct buffer *files, bool with_names)
{
    struct listed_file last = {.name = ""};

    for (size_t i = 0; i < files_count(files); i++) {
        const struct listed_file *file = files_at(files, i);

        if (!file->size)
            continue;
        if (!varint_append(out, file->size) ||
            !varint_append(out, file->offset - last.offset - last.size) ||
            !append_fixed(out, DIGEST_SIZE, file->digest) ||
            (with_names && !append_name(out, file->name, last.name)))
            return false;
        last = *file;
    }
    return varint_append(out, 0);
}

static bool fail_invalid(void)
{
    return fail_damaged("a list of files is invalid");
}

/* `name` has the one before. */
static bool take_name(struct span *bytes, struct buffer *name)
{
    uint64_t shared;

    if (!take_fixed(bytes, 1, &shared) || shared >= name->size ||
        !memchr(bytes->bytes, '\0', bytes->size))
        return fail_invalid();
    size_t rest = strlen((const char *)bytes->bytes) + 1;
    name->size = (size_t)shared;
    span_skip(bytes, rest);
    return buffer_append(name, bytes->bytes - rest, rest);
}

static bool take_files(struct span *bytes, struct buffer *files, bool with_names,
                       struct buffer *name, uint64_t *end)
{
    for (uint64_t size, gap, digest; varint_take(bytes, &size); *end += gap + size) {
        if (!size)
            return true;
        if (!varint_take(bytes, &gap) || gap > INT64_MAX - *end || size > INT64_MAX - *end - gap ||
            !take_fixed(bytes, DIGEST_SIZE, &digest))
            break;
        if ((with_names && !take_name(bytes, name)) ||
            !files_add(files, (struct listed_file){.offset = *end + gap,
                                                   .size = size,
                                                   .digest = digest,
                                                   .name = name->data}))
            return false;
    }
    return fail_invalid();
}

bool files_take(struct span *bytes, struct buffer *files, bool with_names, uint64_t *end)
{
    struct buffer name = {0};

    *end = 0;
    bool good = buffer_append(&name, "", 1) && take_files(bytes, files, with_names, &name, end);
    buffer_free(&name);
    return good;
}

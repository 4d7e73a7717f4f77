#include "wpk/contents.h"

#include <stdlib.h>

#include "base/error.h"
#include "io/progress.h"
#include "io/reader.h"

XXH3_state_t *digest_create(uint64_t seed)
{
    XXH3_state_t *state = XXH3_createState();

    if (state)
        XXH3_64bits_reset_withSeed(state, seed);
    else
        error_set_memory();
    return state;
}

static bool add_to_digest(void *state, struct span bytes)
{
    XXH3_64bits_update(state, bytes.bytes, bytes.size);
    return true;
}

bool digest_range(struct source *source, uint64_t offset, uint64_t size, uint64_t seed,
                  uint64_t *digest)
{
    XXH3_state_t *state = digest_create(seed);
    struct reader reader = {.source = source, .offset = offset, .end = offset + size};

    progress_expect(size);
    bool good = state && reader_drain(&reader, (struct sink){add_to_digest, state});
    *digest = good ? XXH3_64bits_digest(state) : 0;
    XXH3_freeState(state);
    return good;
}

struct contents {
    struct source source;
    struct buffer files;
};

/* Damage to a base is none to the file that needs it. A packed base that fails for another reason
 * has the fault from a base of its own, which is named already. */
static bool fail_in_base(const struct source *base)
{
    return !error_is(ERROR_MEMORY) && (error_is(ERROR_DAMAGE) || !base->in_blocks) &&
           fail("its base %s: %s", base->path, error_cause());
}

static bool read_contents(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct buffer *files = &((struct contents *)source)->files;

    for (size_t done = 0, piece; done < size; done += piece, offset += piece) {
        bool is_early = !files->size || offset < files_at(files, 0)->offset;
        const struct listed_file *file =
            is_early ? NULL : files_at(files, files_find(files, offset));

        if (!file || offset - file->offset >= file->size)
            return fail("refers to bytes that its base does not have");
        piece = (size_t)MIN(size - done, file->offset + file->size - offset);
        if (!source_read_all(file->source, file->place + offset - file->offset,
                             (char *)bytes + done, piece))
            return fail_in_base(file->source);
    }
    return true;
}

static void close_contents(struct source *source)
{
    files_free(&((struct contents *)source)->files);
}

struct source *contents_create(const struct buffer *files, uint64_t size)
{
    static const struct source_ops ops = {.read = read_contents, .close = close_contents};
    struct contents *contents = source_create(&ops, sizeof *contents, "base");

    if (!contents)
        return NULL;
    contents->source.seekable = true;
    contents->source.size = size;
    for (size_t i = 0; i < files_count(files); i++)
        if (!files_add(&contents->files, *files_at(files, i))) {
            source_close(&contents->source);
            return NULL;
        }
    return &contents->source;
}

struct source *contents_in_a_row(struct buffer *files)
{
    uint64_t size = 0;

    for (size_t i = 0; i < files_count(files); size += files_at(files, i++)->size)
        files_at(files, i)->offset = size;
    return contents_create(files, size);
}

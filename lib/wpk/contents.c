#include "wpk/contents.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/search.h"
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

bool digest_source(struct source *source, uint64_t seed, uint64_t *digest)
{
    XXH3_state_t *state = digest_create(seed);

    progress_expect(source->size);
    bool good = state && reader_drain(&(struct reader){.source = source, .end = source->size},
                                      (struct sink){add_to_digest, state});
    *digest = good ? XXH3_64bits_digest(state) : 0;
    XXH3_freeState(state);
    return good;
}

bool folder_seed(const struct buffer *files, uint64_t *seed)
{
    const struct tar_file *file = files->data;
    XXH3_state_t *state = digest_create(0);

    if (!state)
        return false;
    for (size_t i = 0; i < files->size / sizeof *file; i++) {
        const char *name = tar_relative_name(&file[i]);
        uint8_t size[8];

        store_le(size, sizeof size, file[i].size);
        XXH3_64bits_update(state, name, strlen(name) + 1);
        XXH3_64bits_update(state, size, sizeof size);
    }
    *seed = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return true;
}

struct stretch {
    uint64_t offset, size, place_in_tar;
};

struct contents {
    struct source source;
    struct source *tar;
    struct stretch *stretches;
    size_t count;
};

static bool read_contents(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct contents *contents = (struct contents *)source;
    const struct stretch *stretch =
        contents->stretches +
        (count_up_to(offset, contents->stretches, contents->count, sizeof *stretch) - 1);

    for (size_t done = 0, piece; done < size; done += piece, stretch++) {
        uint64_t within = offset + done - stretch->offset;

        piece = (size_t)MIN(size - done, stretch->size - within);
        if (!source_read_all(contents->tar, stretch->place_in_tar + within, (char *)bytes + done,
                             piece))
            return false;
    }
    return true;
}

static void close_contents(struct source *source)
{
    source_close(((struct contents *)source)->tar);
    free(((struct contents *)source)->stretches);
}

struct source *contents_of_tar(struct source *tar, struct buffer *files)
{
    static const struct source_ops ops = {.read = read_contents, .close = close_contents};
    struct contents *contents = source_create(&ops, sizeof *contents, tar->path);
    struct tar_file *file = files->data;

    if (!contents)
        return NULL;
    contents->source.seekable = true;
    contents->tar = source_share(tar);
    contents->count = files->size / sizeof *file;
    if (!(contents->stretches = allocate(contents->count + 1, sizeof *contents->stretches))) {
        source_close(&contents->source);
        return NULL;
    }
    for (size_t i = 0; i < contents->count; i++) {
        contents->stretches[i] = (struct stretch){
            .offset = contents->source.size, .size = file[i].size, .place_in_tar = file[i].offset};
        file[i].offset = contents->source.size;
        contents->source.size += file[i].size;
    }
    return &contents->source;
}

/* As "wpk-read", a .wpk file, with its checksums and its base set right first. As "wpk-pack", any
 * file, which must come back. */
#include "fuzz.h"
#include "io/spool.h"
#include "stats/digest.h"
#include "weightpack/pack.h"
#include "wpk/unpack.h"

enum { FRAME = WPK_HEADER_SIZE + 2 + 4, BASE_SIZE = 32 << 10, MOST_BYTES = 5 << 20 };
enum { AT_SIZE = 6, AT_BASE_SIZE = 26, AT_BASE_DIGEST = 34 };

static uint8_t base_bytes[BASE_SIZE];
static struct source *base;

static struct source *source_of(const void *bytes, size_t size)
{
    struct source *source = spool_create(MOST_BYTES);

    CHECK(source && spool_append(source, bytes, size));
    return source;
}

static bool append(void *buffer, struct span bytes)
{
    return buffer_append(buffer, bytes.bytes, bytes.size);
}

static bool unpack(struct span file, struct sink sink)
{
    struct reader reader = {.source = source_of(file.bytes, file.size), .end = file.size};
    bool good = reader_allocate(&reader, 4099) && wpk_unpack(&reader, base, 1, sink);

    reader_free(&reader);
    source_close(reader.source);
    return good;
}

static void try_reading(const uint8_t *bytes, size_t size)
{
    static struct chunks chunks;
    uint8_t header[WPK_HEADER_SIZE];
    struct buffer file = {0};

    /* A few bytes can rightly stand for a huge file. */
    if (size < FRAME || load_le(bytes + AT_SIZE, 8) > MOST_BYTES)
        return;
    memcpy(header, bytes, sizeof header);
    store_le(header + AT_BASE_SIZE, 8, BASE_SIZE);
    store_le(header + AT_BASE_DIGEST, 8, XXH3_64bits(base_bytes, BASE_SIZE));
    CHECK(chunks_begin(&chunks, &wpk_framing, (struct span){header, sizeof header},
                       (struct sink){append, &file}) &&
          sink_write(chunks_sink(&chunks), bytes + WPK_HEADER_SIZE + 2, size - FRAME) &&
          chunks_end(&chunks));
    unpack(buffer_span(&file), fuzz_sink());
    buffer_free(&file);
}

/* The base is the file itself with one bit in 512 changed, so that its tensors match. */
static void try_packing(const uint8_t *bytes, size_t size)
{
    struct source *source = source_of(bytes, size), *usual = base;
    struct buffer file = {0}, back = {0};

    CHECK(buffer_append(&back, bytes, size));
    for (size_t i = size / 2; i < size; i += 64)
        ((uint8_t *)back.data)[i] ^= 1;
    base = size % 2 ? source_of(back.data, size) : NULL;
    back.size = 0;
    CHECK(wpk_pack(source, base, 1, (struct sink){append, &file}));
    CHECK(unpack(buffer_span(&file), (struct sink){append, &back}));
    CHECK(back.size == size && (!size || memcmp(back.data, bytes, size) == 0));
    source_close(source);
    source_close(base);
    base = usual;
    buffer_free(&file);
    buffer_free(&back);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; !base && i < BASE_SIZE; i++)
        base_bytes[i] = (uint8_t)draw(256);
    base = base ? base : source_of(base_bytes, BASE_SIZE);
    (strcmp(fuzz_variant(), "pack") == 0 ? try_packing : try_reading)(bytes, size);
    return 0;
}

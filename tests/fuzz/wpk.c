/* As "wpk-read", a .wpk file of any version, with its checksums and its index set right first:
 * unpacked, salvaged, read from the middle, and listed as partls does. As "wpk-pack", any file,
 * which must come back. */
#include "fuzz.h"
#include "io/spool.h"
#include "parts/leaves.h"
#include "weightpack/only.h"
#include "weightpack/pack.h"
#include "wpk/index.h"
#include "wpk/unpack/unpack.h"
#include "wpk/unpack/view.h"
#include "wpk/v1/commands.h"

/* A few bytes can rightly stand for a huge file, so no more than MOST_BYTES are taken. */
enum { BASE_SIZE = 128 << 10, MOST_BYTES = 400 << 10 };

static struct source *usual_base;

static struct source *source_of(struct span bytes)
{
    struct source *source = spool_create(MOST_BYTES);

    CHECK(source && spool_append(source, bytes.bytes, bytes.size));
    return source;
}

static bool append(void *context, struct span bytes)
{
    struct buffer *buffer = context;

    return (buffer->size + bytes.size <= MOST_BYTES || fail("is enough")) &&
           buffer_append(buffer, bytes.bytes, bytes.size);
}

static bool unpack(struct span file, struct source *base, bool salvaging, struct buffer *out)
{
    struct source *packed = source_of(file);
    struct unpacking unpacking = {.base = base, .budget.threads = 1, .sink = {append, out}};
    struct buffer files = {0};
    struct wpk_reader reader;
    bool good = wpk_reader_open(&reader, packed, salvaging);

    reader.wants_names = true;
    if (good && *reader.header.folder)
        wpk_reader_files(&reader, &files);
    files_free(&files);
    good = good && wpk_unpack(&reader, &unpacking);
    wpk_reader_close(&reader);
    buffer_free(&unpacking.lost);
    source_close(packed);
    return good;
}

static void reframe_version_1(struct span bytes, struct buffer *file)
{
    enum { LENGTH_SIZE = 2, FRAME = V1_HEADER_SIZE + LENGTH_SIZE + CHECKSUM_SIZE };
    static struct chunks chunks;

    CHECK(bytes.size < FRAME ||
          (chunks_begin(&chunks, &v1_framing, (struct span){bytes.bytes, V1_HEADER_SIZE},
                        buffer_sink(file)) &&
           sink_write(chunks_sink(&chunks), bytes.bytes + V1_HEADER_SIZE + LENGTH_SIZE,
                      bytes.size - FRAME) &&
           chunks_end(&chunks)));
}

/* Returns its body, which it takes off `rest`. */
static struct span reseal_segment(struct buffer *payload, struct span *rest, struct buffer *index)
{
    static const struct wpk_header boundless = {.size = INT64_MAX, .base_size = INT64_MAX};
    struct segment segment = {0};
    bool good = segment_parse(&segment, buffer_span(payload), &boundless);
    struct span body = {rest->bytes, good ? MIN(segment.body_size, rest->size) : 0};

    if (body.size)
        store_le32((uint8_t *)segment.frame.bytes - CHECKSUM_SIZE, wpk_checksum(body));
    span_skip(rest, body.size);
    CHECK(index_add(index, (struct index_entry){.size = segment.size,
                                                .record_size = payload->size + RECORD_OVERHEAD,
                                                .body_size = body.size}));
    buffer_free(&segment.commands);
    return body;
}

/* An index whose tag is odd is left as it is, and any other is made anew. */
static void reframe_version_2(struct span rest, struct buffer *file)
{
    struct buffer payload = {0}, index = {0};
    uint32_t tag = 0;

    CHECK(buffer_append(file, rest.bytes, FIRST_RECORD));
    for (span_skip(&rest, FIRST_RECORD); rest.size >= RECORD_OVERHEAD;) {
        const uint8_t *lead = rest.bytes;
        struct span body = {0};

        payload.size = 0;
        CHECK(buffer_append(&payload, lead + RECORD_LEAD,
                            MIN(load_le32(lead + RECORD_LEAD - 4), rest.size - RECORD_OVERHEAD)));
        span_skip(&rest, payload.size + RECORD_OVERHEAD);
        if (lead[2] == INDEX_RECORD) {
            CHECK(index_append(file, tag, buffer_span(lead[3] % 2 ? &payload : &index)));
            break;
        }
        if (lead[2] == HEADER_RECORD) {
            tag = wpk_checksum(buffer_span(&payload));
            CHECK(buffer_append(&index, payload.data, payload.size));
        }
        if (lead[2] == SEGMENT_RECORD)
            body = reseal_segment(&payload, &rest, &index);
        CHECK(record_append(file, lead[2], tag, buffer_span(&payload)) &&
              buffer_append(file, body.bytes, body.size));
    }
    buffer_free(&payload);
    buffer_free(&index);
}

/* Backwards, so that nothing is there from before. Returns whether every read succeeded. What the
 * stream has given must be the same. */
static bool read_from_the_middle(struct span file, struct span streamed)
{
    static uint8_t block[100000];
    struct source *packed = source_of(file), *view = view_open(packed, usual_base, 64);
    bool good = view;

    for (size_t end = view ? (size_t)MIN(view->size, MOST_BYTES) : 0, size; end; end -= size) {
        size = MIN(end, sizeof block);
        bool was_read = source_read_all(view, end - size, block, size);
        CHECK(!was_read || end > streamed.size || span_has_at(streamed, end - size, block, size));
        good &= was_read;
    }
    source_close(view);
    source_close(packed);
    return good;
}

struct sum {
    uint64_t stored;
    bool faulty;
};

static bool add_leaf(void *sum, const struct leaf *leaf)
{
    ((struct sum *)sum)->stored += leaf->stored;
    return true;
}

static void note_fault(void *sum, const char *address, bool is_fault)
{
    (void)address;
    ((struct sum *)sum)->faulty |= is_fault;
}

/* Its address is that of a pipe, so that no base is looked for. */
static void list_as_partls(struct span file)
{
    struct source *spool = source_of(file), *packed = source_slice(spool, 0, file.size, "-");
    struct sum sum = {0};
    struct walk walk = {.visit = add_leaf, .report = note_fault, .context = &sum, .levels = -1};

    setenv("BYTECOST_MAX_UNPACKED", "1M", 0);
    CHECK(packed);
    leaves_walk(&walk, packed, NULL, 0);
    CHECK(sum.stored == file.size || (sum.faulty && !sum.stored));
    leaves_free(&walk);
    source_close(packed);
    source_close(spool);
}

static void try_reading(struct span bytes)
{
    struct buffer file = {0}, streamed = {0}, salvaged = {0};

    if (bytes.size < FIRST_RECORD)
        return;
    (bytes.bytes[MAGIC_SIZE] == 1 ? reframe_version_1 : reframe_version_2)(bytes, &file);
    unpack(buffer_span(&file), usual_base, false, &streamed);
    read_from_the_middle(buffer_span(&file), buffer_span(&streamed));
    list_as_partls(buffer_span(&file));
    unpack(bytes.size % 2 ? bytes : buffer_span(&file), usual_base, true, &salvaged);
    buffer_free(&file);
    buffer_free(&streamed);
    buffer_free(&salvaged);
}

/* As a folder's tar, which a crafted .wpk file could hold. */
static void try_as_tar(struct span bytes)
{
    struct source *tar = source_of(bytes);
    struct buffer files = {0}, out = {0};
    struct strings paths = {0};
    char path[] = "wpk-read.folder";

    files_of_tar(&files, tar, true);
    CHECK(strings_add(&paths, path));
    struct source *only = tar_of_only(tar, &paths);
    if (only)
        reader_drain(&(struct reader){.source = only, .end = only->size},
                     (struct sink){append, &out});
    source_close(only);
    strings_free(&paths);
    files_free(&files);
    buffer_free(&out);
    source_close(tar);
}

/* The base is the file itself with one bit in 512 changed, so that its tensors match. */
static void try_packing(struct span bytes)
{
    struct buffer file = {0}, back = {0};
    struct source *usual = usual_base;

    CHECK(buffer_append(&back, bytes.bytes, bytes.size));
    for (size_t i = bytes.size / 2; i < bytes.size; i += 64)
        ((uint8_t *)back.data)[i] ^= 1;
    struct base base = {.contents = usual_base = source_of(buffer_span(&back))};
    struct packing packing = {
        .source = source_of(bytes), .base = bytes.size % 2 ? &base : NULL, .budget.threads = 1};
    try_as_tar(bytes);
    back.size = 0;
    CHECK(!bytes.size || files_of_source(&base.files, base.contents));
    CHECK(wpk_pack(&packing, buffer_sink(&file)));
    CHECK(unpack(buffer_span(&file), base.contents, false, &back));
    CHECK(back.size == bytes.size && (!back.size || span_starts_with(bytes, back.data, back.size)));
    CHECK(read_from_the_middle(buffer_span(&file), bytes));
    source_close(packing.source);
    base_close(&base);
    usual_base = usual;
    buffer_free(&file);
    buffer_free(&back);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static uint8_t noise[BASE_SIZE];

    for (size_t i = 0; !usual_base && i < BASE_SIZE; i++)
        noise[i] = (uint8_t)draw(256);
    usual_base = usual_base ? usual_base : source_of((struct span){noise, BASE_SIZE});
    (strcmp(fuzz_variant(), "pack") == 0 ? try_packing : try_reading)((struct span){bytes, size});
    return 0;
}

#include "fast.h"

#include <stdlib.h>

#include "band.h"
#include "base/error.h"
#include "base/huge.h"
#include "image/samples.h"

enum {
    /* Rows are read in parts of about a megapixel. A photograph loses nothing by ending its band
     * there. Graphics have to learn their glyphs and tiles again, so they go on for up to four. */
    PART_BITS = 20,
    USUAL_BAND_BITS = 22,
    LEAST_ROWS = 16, /* one for each lane of the photo coder */
    MOST_ROWS = 1 << 16,
    PACKING_MEMORY = 3, /* times that of unpacking */
};

struct task {
    struct band band;
    struct content content;
    struct buffer samples, coded;
};

struct packer {
    struct image *image;
    bool is_indexed;
    uint16_t *row;
    uint32_t part_rows, most_rows, tallest;
    struct sink sink;
};

struct unpacker {
    struct tpk_file *file;
    struct image_writer *writer;
    uint32_t most_rows, rows_left;
};

static uint32_t most_rows(const struct shape *shape, unsigned band_bits)
{
    return MIN(MAX((UINT32_C(1) << band_bits) / shape->width, 1), MOST_ROWS);
}

static uint8_t bits_for(const struct shape *shape, uint32_t rows)
{
    uint8_t bits = LEAST_BAND_BITS;

    while (most_rows(shape, bits) < MIN(rows, MOST_ROWS) && bits < MOST_BAND_BITS)
        bits++;
    return bits;
}

uint8_t fast_band_bits(const struct shape *shape)
{
    return bits_for(shape, MIN(shape->height, MAX(most_rows(shape, USUAL_BAND_BITS), LEAST_ROWS)));
}

uint64_t fast_memory(const struct shape *shape, unsigned band_bits)
{
    struct shape band = *shape;

    band.height = most_rows(shape, band_bits);
    return huge_memory(shape_bytes(&band)) + huge_memory(shape_bytes(&band) + 1 + BAND_OVERREAD) +
           band_decode_memory(&band);
}

static void release_task(void *item)
{
    struct task *task = item;

    buffer_free(&task->samples);
    buffer_free(&task->coded);
}

/* Adds rows to the band, and says what they look like. */
static bool read_part(struct packer *packer, struct task *task, uint32_t rows,
                      struct content *content)
{
    struct band *band = &task->band, part = *band;
    size_t first = band->shape.height;

    task->samples.size = (size_t)shape_bytes(&band->shape);
    part.shape.height = rows;
    band->shape.height += rows;
    if (!huge_reserve(&task->samples, (size_t)shape_bytes(&band->shape)))
        return false;
    band->stored = task->samples.data;
    part.stored = band_row(band, first);
    for (size_t y = 0; y < rows; y++) {
        if (!image_read_row(packer->image, packer->row))
            return false;
        samples_store(band_row(&part, y), packer->row, shape_row_samples(&part.shape), &part.shape);
    }
    *content = content_of(&part);
    return true;
}

static uint32_t next_part_rows(const struct packer *packer)
{
    return MIN(packer->part_rows, packer->image->shape.height - packer->image->rows_read);
}

static bool read_band(void *context, void *item, void *scratch, bool *more)
{
    struct packer *packer = context;
    struct task *task = item;
    struct band *band = &task->band;
    uint32_t rows = next_part_rows(packer);

    (void)scratch;
    if (!(*more = rows))
        return true;
    *band = (struct band){.shape = packer->image->shape,
                          .top = packer->image->rows_read,
                          .is_indexed = packer->is_indexed};
    band->shape.height = 0;
    if (!read_part(packer, task, rows, &task->content))
        return false;
    for (struct content latest = task->content; latest.kind == CONTENT_GRAPHICS;) {
        rows = next_part_rows(packer);
        if (!rows || band->shape.height + rows > packer->most_rows)
            break;
        if (!read_part(packer, task, rows, &latest))
            return false;
        task->content.colors = MAX(task->content.colors, latest.colors);
        task->content.has_color |= latest.has_color;
    }
    packer->tallest = MAX(packer->tallest, band->shape.height);
    return true;
}

static bool encode_band(void *context, void *item, void *scratch)
{
    struct task *task = item;

    (void)context;
    (void)scratch;
    return band_encode(&task->band, task->content, &task->coded);
}

static bool write_coded(void *context, void *item)
{
    const struct packer *packer = context;
    const struct task *task = item;

    return tpk_write_varint(task->band.shape.height, packer->sink) &&
           tpk_write_varint(task->coded.size, packer->sink) &&
           sink_write(packer->sink, task->coded.data, task->coded.size);
}

bool fast_pack(struct image *image, bool is_indexed, uint8_t *band_bits, struct budget budget,
               struct sink sink)
{
    const struct shape *shape = &image->shape;
    uint32_t limit = most_rows(shape, *band_bits);
    uint32_t part_limit = MIN(MAX(most_rows(shape, PART_BITS), LEAST_ROWS), limit);
    uint32_t parts = (shape->height - 1) / part_limit + 1;
    struct packer packer = {
        .image = image,
        .is_indexed = is_indexed,
        .row = allocate(shape_row_samples(shape), sizeof(uint16_t)),
        .part_rows = (shape->height - 1) / parts + 1,
        .most_rows = limit,
        .sink = sink,
    };
    uint64_t fitting = budget.memory / (PACKING_MEMORY * fast_memory(shape, *band_bits));
    size_t threads = (size_t)MIN(MIN(MAX(fitting, 1), parts), (uint64_t)budget.threads);
    struct work work = {.take = read_band,
                        .run = encode_band,
                        .give = write_coded,
                        .release_task = release_task,
                        .context = &packer,
                        .task_size = sizeof(struct task),
                        .backlog = threads + (threads > 1)};
    bool good = packer.row && workers_run(&work, (int)threads);

    *band_bits = bits_for(shape, packer.tallest);
    free(packer.row);
    return good;
}

static bool read_size(struct tpk_file *file, uint64_t most, uint64_t *value)
{
    return tpk_read_varint(file, value) &&
           ((*value && *value <= most) || fail_damaged("a band has an invalid size"));
}

static bool read_coded(void *context, void *item, void *scratch, bool *more)
{
    struct unpacker *unpacker = context;
    struct task *task = item;
    uint64_t rows, size;

    (void)scratch;
    if (!(*more = unpacker->rows_left))
        return true;
    if (!read_size(unpacker->file, MIN(unpacker->most_rows, unpacker->rows_left), &rows))
        return false;
    task->band.shape = unpacker->writer->shape;
    task->band.shape.height = (uint32_t)rows;
    unpacker->rows_left -= (uint32_t)rows;
    task->coded.size = 0;
    if (!read_size(unpacker->file, shape_bytes(&task->band.shape) + 1, &size) ||
        !huge_reserve(&task->coded, (size_t)size + BAND_OVERREAD))
        return false;
    task->coded.size = (size_t)size;
    memset((uint8_t *)task->coded.data + size, 0, BAND_OVERREAD);
    return tpk_read(unpacker->file, task->coded.data, task->coded.size);
}

static bool decode_band(void *context, void *item, void *scratch)
{
    struct task *task = item;

    (void)context;
    (void)scratch;
    if (!huge_reserve(&task->samples, (size_t)shape_bytes(&task->band.shape)))
        return false;
    task->band.stored = task->samples.data;
    return band_decode(&task->band, buffer_span(&task->coded));
}

static bool write_band(void *context, void *item)
{
    const struct unpacker *unpacker = context;
    const struct task *task = item;

    return image_write_stored(unpacker->writer, task->band.stored, task->band.shape.height);
}

bool fast_unpack(struct tpk_file *file, int threads, struct image_writer *writer)
{
    struct unpacker unpacker = {.file = file,
                                .writer = writer,
                                .most_rows = most_rows(&writer->shape, file->header.window_bits),
                                .rows_left = writer->shape.height};
    struct work work = {.take = read_coded,
                        .run = decode_band,
                        .give = write_band,
                        .release_task = release_task,
                        .context = &unpacker,
                        .task_size = sizeof(struct task),
                        .backlog = (size_t)threads};

    return workers_run(&work, unpacker.rows_left <= unpacker.most_rows ? 1 : threads);
}

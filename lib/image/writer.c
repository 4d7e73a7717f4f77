/* Writing an image in one of the layouts. */
#include <stdlib.h>

#include "base/error.h"
#include "image/formats.h"
#include "image/samples.h"
#include "io/spool.h"

bool image_writer_open(struct image_writer *writer, const struct shape *shape,
                       struct image_output output)
{
    struct shape shown = shape_shown(shape, output.metadata);
    char header[NETPBM_HEADER_SIZE];

    *writer = (struct image_writer){
        .shape = *shape,
        .output = output,
        .stored = allocate(shape_row_samples(shape), shape_sample_bytes(shape)),
        .plane = allocate(shape->width, sizeof(uint16_t)),
    };
    for (size_t i = 1; output.layout == LAYOUT_PLANAR && i < shape->channels; i++)
        if (!(writer->planes[i] = spool_create(IMAGE_SPOOL_MEMORY)))
            return false;
    return writer->stored && writer->plane &&
           (output.layout != LAYOUT_PNG || png_writer_open(writer)) &&
           (output.layout != LAYOUT_NETPBM ||
            sink_write(output.sink, header, netpbm_header(header, &shown)));
}

bool spool_copy(struct source *spool, uint64_t offset, uint64_t end, struct sink sink)
{
    return reader_drain(
        &(struct reader){.source = spool, .offset = offset, .end = end, .quiet = true}, sink);
}

static bool write_planar_row(struct image_writer *writer, const uint16_t *samples)
{
    const struct shape *shape = &writer->shape;
    bool last = ++writer->rows_written == shape->height;

    for (size_t channel = 0; channel < shape->channels; channel++) {
        struct source *spool = writer->planes[channel];

        for (size_t x = 0; x < shape->width; x++)
            writer->plane[x] = samples[x * shape->channels + channel];
        size_t size = samples_store(writer->stored, writer->plane, shape->width, shape);
        if (spool ? !spool_append(spool, writer->stored, size) ||
                        (last && !spool_copy(spool, 0, spool->size, writer->output.sink))
                  : !sink_write(writer->output.sink, writer->stored, size))
            return false;
    }
    return true;
}

bool image_write_row(struct image_writer *writer, const uint16_t *samples)
{
    const struct shape *shape = &writer->shape;

    if (writer->output.layout == LAYOUT_PLANAR)
        return write_planar_row(writer, samples);
    samples_store(writer->stored, samples, shape_row_samples(shape), shape);
    return image_write_stored(writer, writer->stored, 1);
}

static bool write_colors(const struct png_palette *palette, struct span ranks, struct sink sink)
{
    enum { PIXELS = 4 << 10 };
    size_t channels = palette_channels(palette);
    uint8_t colors[PIXELS * MOST_CHANNELS];

    for (size_t count; (count = MIN(ranks.size, PIXELS)); span_skip(&ranks, count)) {
        for (size_t i = 0; i < count; i++)
            memcpy(colors + i * channels, palette->entries[palette->indexes[ranks.bytes[i]]],
                   MOST_CHANNELS);
        if (!sink_write(sink, colors, count * channels))
            return false;
    }
    return true;
}

bool image_write_stored(struct image_writer *writer, const uint8_t *stored, size_t rows)
{
    size_t size = shape_row_samples(&writer->shape) * shape_sample_bytes(&writer->shape);
    const struct png_palette *palette = ranked_palette(writer->output.metadata);

    if (!writer->png)
        return palette
                   ? write_colors(palette, (struct span){stored, rows * size}, writer->output.sink)
                   : sink_write(writer->output.sink, stored, rows * size);
    for (size_t y = 0; y < rows; y++)
        if (!png_writer_put(writer, stored + y * size))
            return false;
    return true;
}

void image_writer_close(struct image_writer *writer)
{
    for (size_t i = 0; i < MOST_CHANNELS; i++)
        source_close(writer->planes[i]);
    png_writer_close(writer);
    free(writer->stored);
    free(writer->plane);
}

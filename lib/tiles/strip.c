#include "tiles/strip.h"

#include <stdlib.h>

#include "base/error.h"
#include "image/samples.h"

bool strip_add_row(struct strip *strip, unsigned base, const struct shape *shape, size_t channel,
                   const uint16_t *row)
{
    size_t count = shape_row_samples(&strip->shape);
    uint16_t *to = buffer_extend(&strip->rows[base], count * sizeof *to);

    if (to && strip->shape.channels == shape->channels)
        memcpy(to, row, count * sizeof *to);
    for (size_t x = 0; to && strip->shape.channels != shape->channels && x < count; x++)
        to[x] = row[x * shape->channels + channel];
    return to;
}

bool strip_write_plain(const struct strip *strip, uint32_t tile, enum tile_mode mode,
                       struct sink sink)
{
    size_t count = shape_row_samples(&strip->shape),
           full = MIN((size_t)tile * strip->shape.channels, count);
    uint8_t *record = allocate(1 + strip->height * full, shape_sample_bytes(&strip->shape));
    bool good = record;

    for (size_t left = 0; good && left < count; left += full) {
        size_t size = 1;

        record[0] = (uint8_t)mode;
        for (size_t y = 0; y < strip->height; y++)
            size += samples_store(record + size, strip_row(strip, mode, y) + left,
                                  MIN(full, count - left), &strip->shape);
        good = sink_write(sink, record, size);
    }
    free(record);
    return good;
}

void strip_clear(struct strip *strip)
{
    strip->height = strip->rows[ON_SAMPLES].size = strip->rows[ON_RESIDUALS].size = 0;
}

void strip_free(struct strip *strip)
{
    buffer_free(&strip->rows[ON_SAMPLES]);
    buffer_free(&strip->rows[ON_RESIDUALS]);
}

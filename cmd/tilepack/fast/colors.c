#include "colors.h"

#include "base/machine.h"

/* With a constant number of channels, these two become vectors. */
KERNEL_BODY void load(uint32_t *restrict colors, const uint8_t *restrict stored, size_t width,
                      size_t channels)
{
#pragma omp simd
    for (size_t x = 0; x < width; x++) {
        uint32_t color = 0;

#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            color |= (uint32_t)stored[x * channels + green_first(c, channels)] << 8 * c;
        colors[x] = color;
    }
}

KERNEL_BODY void store(const uint32_t *restrict colors, uint8_t *restrict stored, size_t width,
                       size_t channels)
{
#pragma omp simd
    for (size_t x = 0; x < width; x++)
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            stored[x * channels + green_first(c, channels)] = (uint8_t)(colors[x] >> 8 * c);
}

KERNEL_BODY void load_row(uint32_t *colors, const struct band *band, size_t y)
{
#pragma GCC unroll 4
    for (size_t channels = 1; channels <= MOST_CHANNELS; channels++)
        if (channels == band->shape.channels)
            load(colors, band_row(band, y), band->shape.width, channels);
}

KERNEL_BODY void store_row(const uint32_t *colors, const struct band *band, size_t y)
{
#pragma GCC unroll 4
    for (size_t channels = 1; channels <= MOST_CHANNELS; channels++)
        if (channels == band->shape.channels)
            store(colors, band_row(band, y), band->shape.width, channels);
}

FOR_AVX2 static void load_row_avx2(uint32_t *colors, const struct band *band, size_t y)
{
    load_row(colors, band, y);
}

FOR_AVX2 static void store_row_avx2(const uint32_t *colors, const struct band *band, size_t y)
{
    store_row(colors, band, y);
}

void colors_load(uint32_t *colors, const struct band *band, size_t y, enum plane plane)
{
    const uint8_t *pixel = band_row(band, y);
    size_t channels = band->shape.channels;

    if (plane == PLANE_ONLY) {
        if (machine_has_avx2())
            load_row_avx2(colors, band, y);
        else
            load_row(colors, band, y);
        return;
    }
    for (size_t x = 0; x < band->shape.width; x++, pixel += 2 * channels) {
        colors[x] = 0;
        for (size_t c = 0; c < channels; c++) {
            const uint8_t *sample = pixel + 2 * green_first(c, channels);

            colors[x] |=
                (uint32_t)(plane == PLANE_HIGH ? sample[0] : (uint8_t)(sample[1] - sample[0]))
                << 8 * c;
        }
    }
}

void colors_store(const uint32_t *colors, const struct band *band, size_t y, enum plane plane)
{
    uint8_t *pixel = band_row(band, y);
    size_t channels = band->shape.channels;

    if (plane == PLANE_ONLY) {
        if (machine_has_avx2())
            store_row_avx2(colors, band, y);
        else
            store_row(colors, band, y);
        return;
    }
    for (size_t x = 0; x < band->shape.width; x++, pixel += 2 * channels)
        for (size_t c = 0; c < channels; c++) {
            uint8_t *sample = pixel + 2 * green_first(c, channels);

            if (plane == PLANE_HIGH)
                sample[0] = (uint8_t)(colors[x] >> 8 * c);
            else
                sample[1] = (uint8_t)((colors[x] >> 8 * c) + sample[0]);
        }
}

/* Each coder of tilepack's fast profile, on bands of any shape that may not suit it at all. Prints
 * a hash of the coded bytes, for comparing kernels. */
#include <inttypes.h>

#include "image/samples.h"
#include "mix/logistic.h"
#include "tilepack/fast/insets.h"
#include "tilepack/graphics/graphics.h"
#include "tilepack/photo/photo.h"
#include "unit.h"

enum { ROUNDS = 140, INSET_ROUNDS = 24, MOST_WIDTH = 150, MOST_HEIGHT = 40 };
enum pattern { NOISE, EXTREMES, SLOPE, TILES, FEW_COLORS, TWO_LEVELS, SPARSE, PATTERNS };

static uint32_t sample_at(enum pattern pattern, size_t x, size_t y, size_t channel, uint32_t maxval)
{
    switch (pattern) {
    case NOISE:
        return (uint32_t)draw(maxval + 1);
    case EXTREMES:
        return draw(2) ? maxval : 0;
    case SLOPE:
        return (uint32_t)((x * 3 + y * channel) * (maxval / 300 + 1) + draw(3)) % (maxval + 1);
    case TILES:
        return (uint32_t)(splitmix64(splitmix64(x / 8 * 99 + y / 8) % 3 * 999 + x % 8 * 8 +
                                     y % 8) >>
                          8 * channel) %
               (maxval + 1);
    case FEW_COLORS:
        return (uint32_t)(splitmix64(splitmix64(x * 999 + y) % (maxval % 300 + 2)) >> 8 * channel) %
               (maxval + 1);
    case TWO_LEVELS:
        return splitmix64(x * 999 + y) % 2 ? maxval : 0;
    default:
        return draw(40) ? maxval : (uint32_t)draw(maxval + 1) & ~3u;
    }
}

static void fill(const struct band *band, enum pattern pattern)
{
    const struct shape *shape = &band->shape;
    uint16_t row[MOST_WIDTH * MOST_CHANNELS];

    for (size_t y = 0; y < shape->height; y++) {
        for (size_t i = 0; i < shape_row_samples(shape); i++)
            row[i] = (uint16_t)sample_at(pattern, i / shape->channels, y, i % shape->channels,
                                         shape->maxval);
        samples_store(band_row(band, y), row, shape_row_samples(shape), shape);
    }
}

static struct span padded(struct buffer *coded)
{
    size_t size = coded->size;
    void *padding = buffer_extend(coded, BAND_OVERREAD);

    CHECK(padding);
    memset(padding, 0, BAND_OVERREAD);
    return (struct span){coded->data, size};
}

/* With no coder, band_encode chooses one. */
static uint64_t round_trip(const struct band *band,
                           bool (*encode)(const struct band *, struct ans *),
                           bool (*decode)(const struct band *, struct ans *))
{
    size_t size = (size_t)shape_bytes(&band->shape);
    struct band back = {.shape = band->shape, .stored = malloc(size)};
    struct buffer buffer = {0};
    struct ans ans;

    CHECK(back.stored && ans_open_encoder(&ans, buffer_sink(&buffer)));
    CHECK(encode ? encode(band, &ans) : band_encode(band, content_of(band), &buffer));
    ans_close(&ans);
    struct span coded = padded(&buffer);
    ans_open_decoder(&ans, coded, NULL);
    CHECK(decode ? decode(&back, &ans) : coded.size <= size + 1 && band_decode(&back, coded));
    CHECK(memcmp(back.stored, band->stored, size) == 0);

    uint64_t hash = hash_bytes(coded.bytes, coded.size);
    buffer_free(&buffer);
    free(back.stored);
    return hash;
}

/* Rectangles of faint noise, which may overlap or touch the edges, on a flat ground. Returns
 * whether any was coded as an inset. */
static bool round_trip_insets(uint32_t channels)
{
    enum { LEAST = 130, MOST = 330 };
    static uint8_t stored[MOST * MOST * MOST_CHANNELS];
    struct band band = {.shape = {.width = LEAST + (uint32_t)draw(MOST - LEAST),
                                  .channels = channels,
                                  .maxval = UINT8_MAX},
                        .stored = stored};
    struct insets insets;

    band.shape.height = LEAST + (uint32_t)draw(MOST - LEAST);
    memset(stored, 0, sizeof stored);
    for (size_t count = 1 + draw(3); count; count--) {
        size_t left = draw(2) * draw(band.shape.width - 100), top = draw(band.shape.height - 100);
        size_t right = left + 100 + draw(100), bottom = top + 100 + draw(100);

        for (size_t y = top; y < MIN(bottom, band.shape.height); y++)
            for (size_t i = left * channels; i < MIN(right, band.shape.width) * channels; i++)
                band_row(&band, y)[i] = (uint8_t)(y + draw(16));
    }
    printf("%016" PRIx64 "\n", round_trip(&band, NULL, NULL));
    CHECK(insets_find(&insets, &band));
    return insets.count;
}

int main(void)
{
    static uint8_t stored[MOST_WIDTH * MOST_HEIGHT * MOST_CHANNELS * 2];

    squash_tables_init();
    for (size_t round = 0; round < ROUNDS; round++) {
        uint32_t full = (2u << draw(16)) - 1;
        struct band band = {
            .shape = {.width = (uint32_t)draw(draw(4) ? MOST_WIDTH : 3) + 1,
                      .channels = (uint32_t)(round % MOST_CHANNELS) + 1},
            .stored = stored,
        };

        band.shape.height = (uint32_t)draw(MOST_HEIGHT) + 1;
        band.shape.maxval = draw(3) ? full : (uint32_t)draw(full) + 1;
        band.top = (uint32_t)draw(2) * 8;
        fill(&band, round % PATTERNS);
        printf("%016" PRIx64 "\n", round_trip(&band, photo_encode, photo_decode));
        printf("%016" PRIx64 "\n", round_trip(&band, graphics_code, graphics_code));
        printf("%016" PRIx64 "\n", round_trip(&band, NULL, NULL));
    }
    size_t with_insets = 0;
    for (uint32_t round = 0; round < INSET_ROUNDS; round++)
        with_insets += round_trip_insets(round % MOST_CHANNELS + 1);
    CHECK(with_insets >= INSET_ROUNDS / 2);
    return 0;
}

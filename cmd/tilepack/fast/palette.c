#include "palette.h"

#include <stdlib.h>

#include "colors.h"
#include "number.h"

enum { PLACE_BITS = 11, PLACES = 1 << PLACE_BITS };

/* A hash table with linear probing, from a colour to its index plus one. */
struct color_set {
    uint32_t colors[PLACES];
    uint16_t numbers[PLACES];
};

/* Returns the colour's index, after adding it if it is new; or MOST_COLORS if there is no room. */
static inline uint32_t find_or_add(struct color_set *set, struct palette *palette, uint32_t color)
{
    size_t at = color_hash(0, color) >> (32 - PLACE_BITS);

    for (; set->numbers[at]; at = (at + 1) % PLACES)
        if (set->colors[at] == color)
            return set->numbers[at] - 1u;
    if (palette->count == MOST_COLORS)
        return MOST_COLORS;
    set->colors[at] = palette->colors[palette->count++] = color;
    set->numbers[at] = (uint16_t)palette->count;
    return palette->count - 1;
}

/* Returns false if the row has a colour too many. */
static bool index_row(struct color_set *set, struct palette *palette, const uint32_t *row,
                      size_t width, uint8_t *indexes)
{
    for (size_t x = 0; x < width; x++) {
        uint32_t index = find_or_add(set, palette, row[x]);

        if (index == MOST_COLORS)
            return false;
        indexes[x] = (uint8_t)index;
        if (x + 1 < width && row[x + 1] == row[x]) {
            size_t run = colors_run_length(row + x + 1, width - x - 1);

            memset(indexes + x + 1, (int)index, run);
            x += run;
        }
    }
    return true;
}

/* By alpha, then by a rough luma, then by the colour itself. */
static uint64_t sort_key(uint32_t color, size_t channels)
{
    uint64_t alpha = channels % 2 ? 0 : (uint64_t)color_channel(color, channels - 1);
    int32_t luma = 4 * color_channel(color, 0);

    if (channels >= 3)
        luma += 2 * color_channel(color, 1) + color_channel(color, 2);
    return alpha << 48 | (uint64_t)luma << 32 | color;
}

static void sort_colors(struct palette *palette, const struct band *band, uint8_t *indexes)
{
    uint64_t keys[MOST_COLORS];
    uint8_t ranks[MOST_COLORS] = {0};

    for (size_t i = 0; i < palette->count; i++)
        keys[i] = sort_key(palette->colors[i], band->shape.channels);
    for (size_t i = 0; i < palette->count; i++) {
        for (size_t other = 0; other < palette->count; other++)
            ranks[i] = (uint8_t)(ranks[i] + (keys[other] < keys[i]));
        palette->colors[ranks[i]] = (uint32_t)keys[i];
    }
    for (size_t i = 0, count = (size_t)band->shape.width * band->shape.height; i < count; i++)
        indexes[i] = ranks[indexes[i]];
}

bool palette_find(struct palette *palette, const struct band *band, uint8_t *indexes)
{
    size_t width = band->shape.width;
    uint32_t *row = allocate(width, sizeof *row);
    struct color_set set = {0};
    bool fits = true;

    if (!row)
        return false;
    palette->count = 0;
    for (size_t y = 0; fits && y < band->shape.height; y++) {
        colors_load(row, band, y, PLANE_ONLY);
        fits = index_row(&set, palette, row, width, indexes + y * width);
    }
    free(row);
    if (fits && palette->count >= LEAST_COLORS)
        sort_colors(palette, band, indexes);
    else
        palette->count = 0;
    return true;
}

/* Each channel is a step from the colour before; for red and blue, less the step of green. */
bool palette_code(struct palette *palette, struct ans *ans, struct shape *shape)
{
    struct number_model count = {0}, steps[MOST_CHANNELS] = {0};
    uint32_t before = 0;

    palette->count = LEAST_COLORS + number_code(ans, &count, palette->count - LEAST_COLORS);
    if (palette->count > MOST_COLORS || shape->maxval > UINT8_MAX)
        return fail_damaged("a band has an invalid palette");
    for (uint32_t *color = palette->colors; color < palette->colors + palette->count; color++) {
        uint32_t coded = 0;

        for (size_t c = 0; c < shape->channels; c++) {
            int32_t guess = color_channel(before, c);

            if (band_subtracts_green(c, shape->channels))
                guess += color_channel(coded, 0) - color_channel(before, 0);
            uint32_t step = zigzag((int8_t)(color_channel(*color, c) - guess));
            step = number_code(ans, &steps[c], step);
            coded |= (uint32_t)((guess + unzigzag(step)) & UINT8_MAX) << 8 * c;
        }
        *color = before = coded;
    }
    shape->channels = 1;
    shape->maxval = palette->count - 1;
    return !ans->failed;
}

/* From the last row, since the rows grow in place. */
bool palette_undo(const struct palette *palette, const struct band *band)
{
    size_t width = band->shape.width;
    uint32_t *row = allocate(width, sizeof *row);
    uint8_t highest = 0;

    if (!row)
        return false;
    for (size_t y = band->shape.height; y--;) {
        const uint8_t *indexes = band->stored + y * width;

#pragma omp simd reduction(max : highest)
        for (size_t x = 0; x < width; x++)
            highest = MAX(highest, indexes[x]);
#pragma GCC unroll 4
        for (size_t x = 0; x < width; x++)
            row[x] = palette->colors[indexes[x]];
        colors_store(row, band, y, PLANE_ONLY);
    }
    free(row);
    return highest < palette->count || fail_damaged("an index lies past its palette");
}

#include "reduce.h"

#include <stdlib.h>

#include "image/samples.h"
#include "number.h"

enum { SAMPLED_ROWS = 16 };

/* In most images, this and has_one_alpha stop within a few pixels. */
static bool is_grey(const struct band *band)
{
    size_t size = shape_sample_bytes(&band->shape), pixel = band_pixel_bytes(band);
    const uint8_t *end = band_row(band, band->shape.height);

    for (const uint8_t *at = band->stored; at < end; at += pixel)
        if (at[0] != at[size] || at[0] != at[2 * size] || at[size - 1] != at[2 * size - 1] ||
            at[size - 1] != at[3 * size - 1])
            return false;
    return true;
}

static bool has_one_alpha(const struct band *band, uint32_t *alpha)
{
    size_t size = shape_sample_bytes(&band->shape), pixel = band_pixel_bytes(band);
    const uint8_t *first = band->stored + pixel - size;

    for (size_t at = 0, end = (size_t)shape_bytes(&band->shape); at < end; at += pixel)
        if (first[at] != first[0] || first[at + size - 1] != first[size - 1])
            return false;
    *alpha = (uint32_t)load_be(first, size);
    return true;
}

static struct shape without_channels(const struct reduction *reduction, struct shape shape)
{
    shape.channels -= 2u * reduction->grey + reduction->drops_alpha;
    return shape;
}

/* Row `y` with the channels that stay. */
static bool load_row(const struct reduction *reduction, const struct band *band, size_t y,
                     uint16_t *row)
{
    size_t from = band->shape.channels, to = without_channels(reduction, band->shape).channels;
    size_t skipped = 2u * reduction->grey;

    if (!samples_load(row, band_row(band, y), shape_row_samples(&band->shape), &band->shape))
        return false;
    for (size_t x = 0; to < from && x < band->shape.width; x++)
        for (size_t channel = 0; channel < to; channel++)
            row[x * to + channel] = row[x * from + skipped + channel];
    return true;
}

static bool note_values(struct reduction *reduction, const struct band *band, size_t row_step,
                        uint16_t *row)
{
    struct shape shape = without_channels(reduction, band->shape);

    for (size_t y = 0; y < shape.height; y += row_step) {
        if (!load_row(reduction, band, y, row))
            return false;
        value_map_note(reduction->map, row, shape_row_samples(&shape));
    }
    return true;
}

/* Whether a quarter of the values between the lowest and the highest are unused. */
static bool has_gaps(const struct value_map *map, uint32_t maxval, uint32_t *highest)
{
    uint32_t count = 0, lowest = 0;

    for (uint32_t value = 0; value <= maxval; value++)
        if (map->used[value]) {
            lowest = count++ ? lowest : value;
            *highest = value;
        }
    return 4 * count <= 3 * (*highest - lowest + 1);
}

/* For most images of 8 bits, a few rows show that there are no gaps. A deep image with few values
 * is always ranked, since it then needs one byte per sample. */
static bool find_values(struct reduction *reduction, const struct band *band, uint16_t *row)
{
    struct shape shape = without_channels(reduction, band->shape);
    bool deep = shape.maxval > UINT8_MAX;
    uint32_t highest = 0;

    if (!note_values(reduction, band, deep ? 1 : shape.height / SAMPLED_ROWS + 1, row) ||
        (!deep && has_gaps(reduction->map, shape.maxval, &highest) &&
         !note_values(reduction, band, 1, row)))
        return false;
    bool gaps = has_gaps(reduction->map, shape.maxval, &highest);
    uint32_t count = deep ? value_map_count(reduction->map, highest) : 0;
    if ((gaps && value_map_may_pay(reduction->map, &shape)) ||
        (highest > UINT8_MAX && count > 1 && count <= UINT8_MAX + 1))
        return true;
    if (deep && highest <= shape.maxval / 2)
        reduction->maxval = MAX(highest, 1);
    free(reduction->map);
    reduction->map = NULL;
    return true;
}

bool reduction_find(struct reduction *reduction, const struct band *band)
{
    uint16_t *row = allocate(shape_row_samples(&band->shape), sizeof *row);

    *reduction = (struct reduction){.grey = band->shape.channels >= 3 && is_grey(band),
                                    .map = allocate(1, sizeof *reduction->map)};
    reduction->drops_alpha =
        band->shape.channels % 2 == 0 && has_one_alpha(band, &reduction->alpha);
    bool good = row && reduction->map && find_values(reduction, band, row);
    free(row);
    return good;
}

bool reduction_code(struct reduction *reduction, struct ans *ans, struct shape *shape)
{
    struct number_model numbers = {0};

    if (shape->channels >= 3)
        reduction->grey = ans_code_bit(ans, ANS_ONE / 2, reduction->grey);
    if (shape->channels % 2 == 0 &&
        (reduction->drops_alpha = ans_code_bit(ans, ANS_ONE / 2, reduction->drops_alpha)))
        reduction->alpha =
            shape->maxval - number_code(ans, &numbers, shape->maxval - reduction->alpha);
    reduction->maxval = number_code(ans, &numbers, reduction->maxval);
    if (reduction->alpha > shape->maxval || reduction->maxval > shape->maxval)
        return fail_damaged("a band has a value over the maxval");
    *shape = without_channels(reduction, *shape);
    shape->maxval = reduction->maxval ? reduction->maxval : shape->maxval;
    if (!ans_code_bit(ans, ANS_ONE / 2, reduction->map))
        return !ans->failed;
    return (reduction->map || (reduction->map = allocate(1, sizeof *reduction->map))) &&
           value_map_code(reduction->map, ans, shape);
}

bool reduction_apply(const struct reduction *reduction, const struct band *whole,
                     const struct band *reduced)
{
    uint16_t *row = allocate(shape_row_samples(&whole->shape), sizeof *row);
    size_t count = shape_row_samples(&reduced->shape);
    bool good = row;

    for (size_t y = 0; good && y < whole->shape.height; y++) {
        if (!(good = load_row(reduction, whole, y, row)))
            break;
        if (reduction->map)
            value_map_apply(reduction->map, row, count);
        samples_store(band_row(reduced, y), row, count, &reduced->shape);
    }
    free(row);
    return good;
}

/* From the right, since the row grows in place. */
static void restore_channels(const struct reduction *reduction, const struct shape *whole,
                             size_t from, uint16_t *row)
{
    size_t to = whole->channels, skipped = 2u * reduction->grey;

    for (size_t x = whole->width; x--;) {
        uint16_t *pixel = row + x * to;

        if (reduction->drops_alpha)
            pixel[to - 1] = (uint16_t)reduction->alpha;
        for (size_t channel = from; channel--;)
            pixel[skipped + channel] = row[x * from + channel];
        if (skipped)
            pixel[0] = pixel[1] = pixel[2];
    }
}

bool reduction_undo(const struct reduction *reduction, const struct band *whole,
                    const struct band *reduced)
{
    uint16_t *row = allocate(shape_row_samples(&whole->shape), sizeof *row);
    size_t count = shape_row_samples(&reduced->shape);
    bool good = row;

    for (size_t y = whole->shape.height; good && y--;) {
        if (!(good = samples_load(row, band_row(reduced, y), count, &reduced->shape)))
            break;
        if (reduction->map)
            value_map_apply(reduction->map, row, count);
        if (reduced->shape.channels < whole->shape.channels)
            restore_channels(reduction, &whole->shape, reduced->shape.channels, row);
        samples_store(band_row(whole, y), row, shape_row_samples(&whole->shape), &whole->shape);
    }
    free(row);
    return good;
}

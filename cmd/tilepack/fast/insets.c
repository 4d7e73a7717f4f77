#include "insets.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "palette.h"

enum {
    SIDE = 32,        /* of a block */
    SAMPLED_ROWS = 2, /* of each block */
    LEAST_SCORE = 12, /* of a rectangle; a smaller photograph would not pay for its tables */

    /* In percent of the pixels that are noisy: unlike both their neighbours, west and north. Dense
     * text reaches the first of these, and so does a clear sky. */
    NOISY_BLOCK = 40,
    NOISY_EDGE = 25,
    FLAT_BLOCK = 12,

    PROBES = 4,
    PROBE_BYTES = 24,
    MOST_REJECTED = 3,
};

/* What a block adds to a rectangle. The last keeps one from growing over a window. */
enum { SCORE_NOISY = 1, SCORE_OTHER = -1, SCORE_FLAT = -3 };

struct blocks {
    uint32_t across, down;
    int8_t *scores; /* [down][across] */
    int32_t *sums;  /* [across], as scratch */
};

static uint8_t *pixel_at(const struct band *band, size_t x, size_t y)
{
    return band_row(band, y) + x * band_pixel_bytes(band);
}

/* Of a row or a column. Pixels in the band's first row or column have no neighbours to count. */
static uint32_t noisy_percent(const struct band *band, struct rectangle line)
{
    size_t size = band_pixel_bytes(band), stride = band_row_bytes(band);
    uint32_t count = line.width * line.height, noisy = 0;

    for (uint32_t y = MAX(line.y, 1); y < line.y + line.height; y++)
        for (uint32_t x = MAX(line.x, 1); x < line.x + line.width; x++) {
            const uint8_t *here = pixel_at(band, x, y);
            unsigned west = 0, north = 0;

            for (const uint8_t *at = here; at < here + size; at++) {
                west |= *at ^ *(at - size);
                north |= *at ^ *(at - stride);
            }
            noisy += west && north;
        }
    return 100 * noisy / count;
}

/* Returns how many are noisy. */
static size_t score_blocks(const struct blocks *blocks, const struct band *band)
{
    size_t noisy = 0;

    for (uint32_t i = 0; i < blocks->across * blocks->down; i++) {
        struct rectangle row = {.x = i % blocks->across * SIDE, .width = SIDE, .height = 1};
        uint32_t percent = 0;

        for (uint32_t sample = 0; sample < SAMPLED_ROWS; sample++) {
            row.y = i / blocks->across * SIDE + (2 * sample + 1) * SIDE / (2 * SAMPLED_ROWS);
            percent += noisy_percent(band, row) / SAMPLED_ROWS;
        }
        blocks->scores[i] = (int8_t)(percent >= NOISY_BLOCK ? SCORE_NOISY
                                     : percent < FLAT_BLOCK ? SCORE_FLAT
                                                            : SCORE_OTHER);
        noisy += percent >= NOISY_BLOCK;
    }
    return noisy;
}

/* The blocks with the highest sum of scores, which is returned: Kadane's algorithm, for each top
 * and bottom. */
static int32_t best_rectangle(const struct blocks *blocks, struct rectangle *best)
{
    int32_t most = 0;

    for (uint32_t top = 0; top < blocks->down; top++) {
        memset(blocks->sums, 0, blocks->across * sizeof *blocks->sums);
        for (uint32_t bottom = top; bottom < blocks->down; bottom++) {
            int32_t sum = 0;

            for (uint32_t left = 0, right = 0; right < blocks->across; right++) {
                left = sum > 0 ? left : right;
                blocks->sums[right] += blocks->scores[bottom * blocks->across + right];
                sum = MAX(sum, 0) + blocks->sums[right];
                if (sum > most) {
                    most = sum;
                    *best = (struct rectangle){left, top, right + 1 - left, bottom + 1 - top};
                }
            }
        }
    }
    return most;
}

/* Where noise ends in one direction, by row or by column. The search goes from half a block within
 * the side, at `inner`, to at most `outer`. `position` is the field of `line` that moves. */
static uint32_t find_edge(const struct band *band, struct rectangle *line, uint32_t *position,
                          int32_t inner, int32_t outer)
{
    int32_t step = outer > inner ? 1 : -1;

    for (; inner != outer; inner += step) {
        *position = (uint32_t)(inner + step);
        if (*position && noisy_percent(band, *line) < NOISY_EDGE)
            break;
    }
    return (uint32_t)inner;
}

/* From blocks to pixels: each side moves to the photograph's own edge. */
static struct rectangle fit_edges(const struct band *band, struct rectangle in_blocks)
{
    int32_t left = (int32_t)in_blocks.x * SIDE, right = left + (int32_t)in_blocks.width * SIDE;
    int32_t top = (int32_t)in_blocks.y * SIDE, bottom = top + (int32_t)in_blocks.height * SIDE;
    int32_t last_x = (int32_t)band->shape.width - 1, last_y = (int32_t)band->shape.height - 1;
    struct rectangle row = {.x = (uint32_t)left, .width = in_blocks.width * SIDE, .height = 1};
    struct rectangle column = {.y = (uint32_t)top, .width = 1, .height = in_blocks.height * SIDE};
    uint32_t x = find_edge(band, &column, &column.x, left + SIDE / 2, MAX(left - SIDE, 0));
    uint32_t y = find_edge(band, &row, &row.y, top + SIDE / 2, MAX(top - SIDE, 0));

    return (struct rectangle){
        .x = x,
        .y = y,
        .width = find_edge(band, &column, &column.x, right - SIDE / 2, MIN(right + SIDE, last_x)) +
                 1 - x,
        .height =
            find_edge(band, &row, &row.y, bottom - SIDE / 2, MIN(bottom + SIDE, last_y)) + 1 - y,
    };
}

/* Along one axis, takes an end of the first extent off where the second covers it. */
static void trim_extent(uint32_t *start, uint32_t *length, uint32_t other, uint32_t other_length)
{
    uint32_t end = *start + *length, other_end = other + other_length;

    if (other <= *start && *start < other_end && other_end < end)
        *start = other_end;
    else if (*start < other && other < end && end <= other_end)
        end = other;
    *length = end - *start;
}

/* Takes off the sides that earlier insets cover in full. */
static struct rectangle trim(struct rectangle place, const struct insets *insets)
{
    for (const struct rectangle *one = insets->items; one < insets->items + insets->count; one++)
        if (one->x <= place.x && place.x + place.width <= one->x + one->width)
            trim_extent(&place.y, &place.height, one->y, one->height);
        else if (one->y <= place.y && place.y + place.height <= one->y + one->height)
            trim_extent(&place.x, &place.width, one->x, one->width);
    return place;
}

/* Whether stretches of it occur elsewhere in the band, as those of a sprite or a texture do. */
static bool is_repeated(const struct band *band, struct rectangle place)
{
    const uint8_t *end = band_row(band, band->shape.height);
    size_t size = MIN(PROBE_BYTES, place.width * band_pixel_bytes(band) / 2), repeats = 0;

    for (uint32_t i = 0; i < PROBES && repeats < PROBES / 2; i++) {
        const uint8_t *probe = pixel_at(band, place.x + place.width * (i + 1) / (2 * PROBES),
                                        place.y + place.height * (2 * i + 1) / (2 * PROBES));

        repeats += memmem(band->stored, (size_t)(probe - band->stored), probe, size) ||
                   memmem(probe + 1, (size_t)(end - probe - 1), probe, size);
    }
    return repeats >= PROBES / 2;
}

/* Such a band is better tried whole under both coders. */
static bool is_nearly_all(const struct band *band, struct rectangle place)
{
    return UINT64_C(16) * place.width * place.height >
           UINT64_C(15) * band->shape.width * band->shape.height;
}

static bool check_photograph(const struct band *band, struct rectangle place, bool *is_photograph)
{
    struct band inset = inset_band(band, place, NULL);

    if (!(inset.stored = allocate_aligned((size_t)shape_bytes(&inset.shape))))
        return false;
    inset_copy_out(band, place, &inset);
    struct content content = content_of(&inset);
    free(inset.stored);
    *is_photograph = content.kind == CONTENT_PHOTO &&
                     !(content.has_color && content.colors <= MOST_SAMPLED_COLORS) &&
                     !is_repeated(band, place);
    return true;
}

bool insets_find(struct insets *insets, const struct band *band)
{
    struct blocks blocks = {.across = band->shape.width / SIDE, .down = band->shape.height / SIDE};
    struct rectangle found = {0};

    insets->count = 0;
    if (blocks.across * blocks.down < LEAST_SCORE)
        return true;
    bool good = (blocks.scores = allocate(blocks.across, blocks.down)) &&
                (blocks.sums = allocate(blocks.across, sizeof *blocks.sums));
    bool any = good && score_blocks(&blocks, band) >= LEAST_SCORE;

    for (size_t rejected = 0; good && any && insets->count < MOST_INSETS &&
                              rejected < MOST_REJECTED &&
                              best_rectangle(&blocks, &found) >= LEAST_SCORE;) {
        struct rectangle place = trim(fit_edges(band, found), insets);
        bool is_photograph = false;

        if (!is_nearly_all(band, place))
            good = check_photograph(band, place, &is_photograph);
        if (is_photograph)
            insets->items[insets->count++] = place;
        else
            rejected++;
        for (uint32_t y = found.y; y < found.y + found.height; y++)
            memset(&blocks.scores[y * blocks.across + found.x], INT8_MIN, found.width);
    }
    free(blocks.scores);
    free(blocks.sums);
    return good;
}

struct band inset_band(const struct band *whole, struct rectangle place, uint8_t *stored)
{
    struct band inset = {.shape = whole->shape, .stored = stored, .is_indexed = whole->is_indexed};

    inset.shape.width = place.width;
    inset.shape.height = place.height;
    return inset;
}

void inset_copy_out(const struct band *whole, struct rectangle place, const struct band *inset)
{
    for (size_t y = 0; y < place.height; y++)
        memcpy(band_row(inset, y), pixel_at(whole, place.x, place.y + y), band_row_bytes(inset));
}

void inset_copy_in(const struct band *whole, struct rectangle place, const struct band *inset)
{
    for (size_t y = 0; y < place.height; y++)
        memcpy(pixel_at(whole, place.x, place.y + y), band_row(inset, y), band_row_bytes(inset));
}

void inset_blank(const struct band *whole, struct rectangle place)
{
    uint8_t *first = pixel_at(whole, place.x, place.y);
    size_t pixel = band_pixel_bytes(whole), size = place.width * pixel;

    for (size_t i = pixel; i < size; i++)
        first[i] = first[i - pixel];
    for (size_t y = 1; y < place.height; y++)
        memcpy(pixel_at(whole, place.x, place.y + y), first, size);
}

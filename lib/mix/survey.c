#include "mix/survey.h"

#include <stdlib.h>

#include "error.h"
#include "scramble.h"

enum {
    SURVEY_PIXELS = 1 << 20,
    LEAST_GRID = 6,
    MOST_GRID = 128,
    TILE_COST = 8, /* what it takes to name a tile, in new pixels */
    BANDS = 4,
    LEAST_SAMPLE = 1 << 15,
    MOST_SAMPLE = 1 << 19,
};

/* Each pixel's hash is multiplied by ACROSS^x DOWN^y, and `sums` adds those up from the top left.
 * Four sums then give any tile's hash, which the opposite powers bring to a common corner. */
#define ACROSS 0x9e3779b97f4a7c15
#define DOWN 0xbf58476d1ce4e5b9

struct sums {
    uint64_t hash;
    uint64_t details; /* pixels unlike both the one to the left and the one above */
};

struct survey {
    size_t width, height;
    struct sums *sums;
    uint64_t *across, *down;
    uint64_t *set; /* of the tiles met */
};

uint32_t survey_height(const struct shape *shape)
{
    return MIN(shape->height, SURVEY_PIXELS / shape->width);
}

static void add_up(struct survey *survey, const uint16_t *samples, size_t channels)
{
    size_t stride = survey->width + 1, size = channels * sizeof *samples;

    survey->across[0] = survey->down[0] = 1;
    for (size_t x = 0; x < survey->width; x++)
        survey->across[x + 1] = survey->across[x] * ACROSS;
    for (size_t y = 0; y < survey->height; y++) {
        struct sums *above = survey->sums + y * stride + 1, row = {0};

        survey->down[y + 1] = survey->down[y] * DOWN;
        for (size_t x = 0; x < survey->width; x++, samples += channels) {
            uint64_t pixel = 0;

            for (size_t i = 0; i < channels; i++)
                pixel = pixel << 16 | samples[i];
            row.hash += scramble(pixel) * survey->across[x] * survey->down[y];
            row.details += x && y && memcmp(samples, samples - channels, size) != 0 &&
                           memcmp(samples, samples - survey->width * channels, size) != 0;
            above[stride + x] =
                (struct sums){above[x].hash + row.hash, above[x].details + row.details};
        }
    }
}

static struct sums tile_at(const struct survey *survey, size_t x, size_t y, size_t side)
{
    const struct sums *top = survey->sums + y * (survey->width + 1) + x,
                      *bottom = top + side * (survey->width + 1);
    uint64_t hash = bottom[side].hash - bottom->hash - top[side].hash + top->hash;

    return (struct sums){
        scramble(hash * survey->across[survey->width - x] * survey->down[survey->height - y]) | 1,
        bottom[side].details - bottom->details - top[side].details + top->details};
}

/* What the image costs as a set of tiles and a map of them, in thousandths of its pixels. Blank
 * space repeats at any size, so a side counts only if a third of the details repeat as well. */
static size_t cost_of(const struct survey *survey, size_t side)
{
    size_t tiles = (survey->width / side) * (survey->height / side), places = 2 * tiles, cost = 0;
    uint64_t fresh = 0, repeated = 0;

    memset(survey->set, 0, places * sizeof *survey->set);
    for (size_t y = 0; y + side <= survey->height; y += side)
        for (size_t x = 0; x + side <= survey->width; x += side) {
            struct sums tile = tile_at(survey, x, y, side);
            size_t at = (size_t)(tile.hash >> 32) % places;

            while (survey->set[at] && survey->set[at] != tile.hash)
                at = (at + 1) % places;
            cost += TILE_COST + (survey->set[at] ? 0 : side * side);
            *(survey->set[at] ? &repeated : &fresh) += tile.details;
            survey->set[at] = tile.hash;
        }
    return 2 * repeated > fresh ? 1000 * cost / (tiles * side * side) : SIZE_MAX;
}

bool survey_grid(const struct shape *shape, const uint16_t *rows, uint8_t *grid)
{
    size_t width = shape->width, height = survey_height(shape), least = SIZE_MAX;
    struct survey survey = {
        width,
        height,
        .sums = allocate((width + 1) * (height + 1), sizeof(struct sums)),
        .across = allocate(width + 1, sizeof(uint64_t)),
        .down = allocate(height + 1, sizeof(uint64_t)),
        .set = allocate(2 * (width / LEAST_GRID) * (height / LEAST_GRID), sizeof(uint64_t)),
    };
    bool good = survey.sums && survey.across && survey.down && survey.set;

    *grid = 0;
    if (good)
        add_up(&survey, rows, shape->channels);
    for (size_t side = LEAST_GRID; good && side <= MOST_GRID; side++) {
        size_t cost = cost_of(&survey, side);

        *grid = cost < least ? (uint8_t)side : *grid;
        least = MIN(least, cost);
    }
    free(survey.sums);
    free(survey.across);
    free(survey.down);
    free(survey.set);
    return good;
}

bool survey_samples(const struct shape *shape, uint8_t grid, uint32_t y)
{
    uint64_t pixels =
        MIN(MAX((uint64_t)shape->width * shape->height / 8, LEAST_SAMPLE), MOST_SAMPLE);
    uint64_t unit = grid ? grid : 16, band = MAX(pixels / shape->width / BANDS / unit, 1);
    uint64_t period = (shape->height + unit * BANDS - 1) / (unit * BANDS);

    return period <= band || y / unit % period - (period - band) / 2 < band;
}

/* Where there is a grid, a third of the details repeat, and spelling alone has no chance. */
void survey_variants(const struct shape *shape, uint8_t grid,
                     struct model_settings variants[VARIANTS])
{
    variants[0] = model_defaults(shape, grid > 0, grid);
    variants[1] = model_defaults(shape, true, 0);
}

uint64_t survey_score(const struct model_settings *settings, uint64_t size)
{
    return size + (settings->guesses && !settings->grid ? size / 32 : 0);
}

static bool try_settings(const struct shape *shape, const uint16_t *rows, uint8_t grid,
                         const struct model_settings *settings, uint64_t *size)
{
    struct model *model = model_open(shape, settings);
    struct ans ans;
    bool good = ans_open_encoder(&ans, count_bytes, size) && model;

    for (uint32_t y = 0; good && y < shape->height; y++)
        good = !survey_samples(shape, grid, y) ||
               model_encode_row(model, &ans, rows + y * shape_row_samples(shape));
    good = good && ans_finish(&ans);
    ans_close(&ans);
    free(model);
    return good;
}

bool survey_choose(const struct shape *shape, const uint16_t *rows, struct model_settings *settings)
{
    struct model_settings variants[VARIANTS];
    uint64_t least = UINT64_MAX;
    uint8_t grid;

    if (!survey_grid(shape, rows, &grid))
        return false;
    survey_variants(shape, grid, variants);
    for (size_t i = 0; i < VARIANTS; i++) {
        uint64_t size = 0;

        if (!try_settings(shape, rows, grid, &variants[i], &size))
            return false;
        if (survey_score(&variants[i], size) < least) {
            least = survey_score(&variants[i], size);
            *settings = variants[i];
        }
    }
    return true;
}

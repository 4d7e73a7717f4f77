#include "mix/analyze.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"

enum {
    ANALYZED_PIXELS = 1 << 20,
    LEAST_GRID = 6,
    MOST_GRID = 128,
    TILE_COST = 8, /* what it takes to name a tile, in new pixels */
    BANDS = 4,
    LEAST_SAMPLE = 1 << 15,
    MOST_SAMPLE = 1 << 19,
};

/* Each pixel's hash is multiplied by ACROSS^x DOWN^y, and `sums` adds those up from the top left.
 * Four sums then give any tile's hash, which the opposite powers bring to a common corner. */
#define ACROSS HASH_GOLDEN
#define DOWN 0xbf58476d1ce4e5b9

struct sums {
    uint64_t hash;
    uint64_t details; /* pixels unlike both the one to the left and the one above */
};

/* A summed-area table of the image. */
struct integral {
    size_t width, height;
    struct sums *sums;
    uint64_t *across, *down;
    uint64_t *set; /* of the tiles met */
};

uint32_t analyze_height(const struct shape *shape)
{
    return MIN(shape->height, ANALYZED_PIXELS / shape->width);
}

static void add_up(struct integral *integral, const uint16_t *samples, size_t channels)
{
    size_t stride = integral->width + 1, size = channels * sizeof *samples;

    integral->across[0] = integral->down[0] = 1;
    for (size_t x = 0; x < integral->width; x++)
        integral->across[x + 1] = integral->across[x] * ACROSS;
    for (size_t y = 0; y < integral->height; y++) {
        struct sums *above = integral->sums + y * stride + 1, row = {0};

        integral->down[y + 1] = integral->down[y] * DOWN;
        for (size_t x = 0; x < integral->width; x++, samples += channels) {
            uint64_t pixel = 0;

            for (size_t i = 0; i < channels; i++)
                pixel = pixel << 16 | samples[i];
            row.hash += splitmix64(pixel) * integral->across[x] * integral->down[y];
            row.details += x && y && memcmp(samples, samples - channels, size) != 0 &&
                           memcmp(samples, samples - integral->width * channels, size) != 0;
            above[stride + x] =
                (struct sums){above[x].hash + row.hash, above[x].details + row.details};
        }
    }
}

static struct sums tile_at(const struct integral *integral, size_t x, size_t y, size_t side)
{
    const struct sums *top = integral->sums + y * (integral->width + 1) + x,
                      *bottom = top + side * (integral->width + 1);
    uint64_t hash = bottom[side].hash - bottom->hash - top[side].hash + top->hash;

    return (struct sums){splitmix64(hash * integral->across[integral->width - x] *
                                    integral->down[integral->height - y]) |
                             1,
                         bottom[side].details - bottom->details - top[side].details + top->details};
}

/* What the image costs as a set of tiles and a map of them, in thousandths of its pixels. Blank
 * space repeats at any size, so a side counts only if a third of the details repeat as well. */
static size_t cost_of(const struct integral *integral, size_t side)
{
    size_t tiles = (integral->width / side) * (integral->height / side), places = 2 * tiles,
           cost = 0;
    uint64_t fresh = 0, repeated = 0;

    memset(integral->set, 0, places * sizeof *integral->set);
    for (size_t y = 0; y + side <= integral->height; y += side)
        for (size_t x = 0; x + side <= integral->width; x += side) {
            struct sums tile = tile_at(integral, x, y, side);
            size_t at = (size_t)(tile.hash >> 32) % places;

            while (integral->set[at] && integral->set[at] != tile.hash)
                at = (at + 1) % places;
            cost += TILE_COST + (integral->set[at] ? 0 : side * side);
            *(integral->set[at] ? &repeated : &fresh) += tile.details;
            integral->set[at] = tile.hash;
        }
    return 2 * repeated > fresh ? 1000 * cost / (tiles * side * side) : SIZE_MAX;
}

bool analyze_grid(const struct shape *shape, const uint16_t *rows, uint8_t *grid)
{
    size_t width = shape->width, height = analyze_height(shape), least = SIZE_MAX;
    struct integral integral = {
        width,
        height,
        .sums = allocate((width + 1) * (height + 1), sizeof(struct sums)),
        .across = allocate(width + 1, sizeof(uint64_t)),
        .down = allocate(height + 1, sizeof(uint64_t)),
        .set = allocate(2 * (width / LEAST_GRID) * (height / LEAST_GRID), sizeof(uint64_t)),
    };
    bool good = integral.sums && integral.across && integral.down && integral.set;

    *grid = 0;
    if (good)
        add_up(&integral, rows, shape->channels);
    for (size_t side = LEAST_GRID; good && side <= MOST_GRID; side++) {
        size_t cost = cost_of(&integral, side);

        *grid = cost < least ? (uint8_t)side : *grid;
        least = MIN(least, cost);
    }
    free(integral.sums);
    free(integral.across);
    free(integral.down);
    free(integral.set);
    return good;
}

bool analyze_in_sample(const struct shape *shape, uint8_t grid, uint32_t y)
{
    uint64_t pixels =
        MIN(MAX((uint64_t)shape->width * shape->height / 8, LEAST_SAMPLE), MOST_SAMPLE);
    uint64_t unit = grid ? grid : 16, band = MAX(pixels / shape->width / BANDS / unit, 1);
    uint64_t period = (shape->height + unit * BANDS - 1) / (unit * BANDS);

    return period <= band || y / unit % period - (period - band) / 2 < band;
}

/* Where there is a grid, a third of the details repeat, so residuals alone cannot win. */
void analyze_variants(const struct shape *shape, uint8_t grid,
                      struct model_settings variants[VARIANTS])
{
    variants[0] = model_defaults(shape, grid > 0, grid);
    variants[1] = model_defaults(shape, true, 0);
}

#include "image/grid.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/hash.h"

enum {
    SAMPLED_ROWS = 24,
    STRING_BITS = 12,
    LONGEST_GAP = 1024,
    LEAST_REPEATS = 32,
    MOST_COST = 800,         /* at which a grid is used */
    MOST_DOUBLED_COST = 600, /* in its place, if the likely side itself costs too much */
    TILE_COST = 2,           /* of naming a tile, in details */
};

struct pixels {
    const struct shape *shape;
    const uint8_t *stored;
    size_t size, stride; /* the bytes of a pixel, and of a row */
};

bool grid_allocate(struct grid *grid, const struct shape *shape)
{
    grid->across = shape->width / grid->side;
    grid->down = (shape->height - MIN(grid->top, shape->height)) / grid->side;
    return (grid->tiles = allocate((size_t)grid->across * grid->down + 1, sizeof *grid->tiles));
}

/* Counts how far apart, across, equal stretches of some rows lie. Returns how many there were.
 * Gaps shorter than any tile come from dither, and would drown the others. */
static uint32_t count_gaps(const struct pixels *pixels, uint32_t gaps[LONGEST_GAP])
{
    struct {
        uint32_t check, x;
    } seen[1 << STRING_BITS] = {0};
    size_t pixel = pixels->size, size = pixels->stride;
    uint32_t count = 0;

    for (size_t i = 0; i < MIN(SAMPLED_ROWS, pixels->shape->height); i++) {
        const uint8_t *row =
            pixels->stored + splitmix64(i) % pixels->shape->height * pixels->stride;

        for (uint32_t x = 0; (x + 1) * pixel + 16 <= size; x++, row += pixel) {
            uint64_t first = load_le(row, 8);

            if ((first ^ load_le(row + pixel, 8)) << (64 - 8 * pixel) == 0)
                continue; /* the next pixel is the same */
            uint64_t hash = hash_add(hash_add(0, first), load_le(row + 8, 8));
            size_t at = hash >> (64 - STRING_BITS);
            uint32_t gap = (uint32_t)abs((int32_t)(x - seen[at].x));
            bool repeats =
                seen[at].check == (uint32_t)(hash >> 16) && gap >= LEAST_SIDE && gap < LONGEST_GAP;

            gaps[repeats ? gap : 0]++;
            count += repeats;
            seen[at].check = (uint32_t)(hash >> 16);
            seen[at].x = x;
        }
    }
    return count;
}

/* The side whose multiples have the most gaps, beyond chance; 0 unless that is a quarter of all. */
static uint32_t likely_side(const struct pixels *pixels)
{
    uint32_t gaps[LONGEST_GAP] = {0}, count = count_gaps(pixels, gaps), best = 0;
    int64_t most = MAX(count / 4, LEAST_REPEATS);

    for (uint32_t side = LEAST_SIDE; side <= MOST_SIDE; side++) {
        int64_t excess = -(int64_t)(count / side);

        for (uint32_t gap = side; gap < LONGEST_GAP; gap += side)
            excess += gaps[gap];
        if (excess > most) {
            most = excess;
            best = side;
        }
    }
    return best;
}

static const uint8_t *tile_start(const struct grid *grid, const struct pixels *pixels, size_t tile)
{
    return pixels->stored + (grid->top + tile / grid->across * grid->side) * pixels->stride +
           tile % grid->across * grid->side * pixels->size;
}

static bool are_equal(const struct grid *grid, const struct pixels *pixels, size_t a, size_t b)
{
    const uint8_t *first = tile_start(grid, pixels, a), *second = tile_start(grid, pixels, b);
    size_t size = grid->side * pixels->size, stride = pixels->stride;

    for (size_t y = 0; y < grid->side; y++)
        if (memcmp(first + y * stride, second + y * stride, size) != 0)
            return false;
    return true;
}

/* A tile's details are the words of its rows that differ from those above. */
static uint64_t hash_tile(const struct grid *grid, const struct pixels *pixels, size_t tile,
                          uint64_t *details)
{
    const uint8_t *row = tile_start(grid, pixels, tile);
    size_t size = grid->side * pixels->size, stride = pixels->stride;
    uint64_t hash = 0;

    *details = 0;
    for (size_t y = 0; y < grid->side; y++, row += stride)
        for (size_t i = 0; i < size; i += 4) {
            const uint8_t *word = row + MIN(i, size - 4);

            hash = (hash + load_le32(word)) * HASH_GOLDEN;
            *details += y && load_le32(word) != load_le32(word - stride);
        }
    return splitmix64(hash);
}

/* Fills in the tiles. The cost is what is left to code, in thousandths of all details. */
static bool find_repeats(struct grid *grid, const struct pixels *pixels, uint64_t *cost)
{
    size_t count = (size_t)grid->across * grid->down, places = 2 * count + 1;
    struct entry {
        uint32_t check, tile, number;
    } *entries = allocate(places, sizeof *entries);
    uint64_t all = 1, left = 1 + TILE_COST * count, details;
    uint32_t fresh = 0;

    for (uint32_t tile = 0; entries && tile < count; tile++) {
        uint64_t hash = hash_tile(grid, pixels, tile, &details);
        struct entry *entry = &entries[(hash >> 32) % places];

        while (entry->number && entry->check != (uint32_t)hash)
            entry = entry == entries + places - 1 ? entries : entry + 1;
        all += details;
        if (entry->number && are_equal(grid, pixels, entry->tile, tile)) {
            grid->tiles[tile] = entry->number;
        } else {
            *entry = (struct entry){.check = (uint32_t)hash, .tile = tile, .number = ++fresh};
            left += details;
        }
    }
    *cost = 1000 * left / all;
    free(entries);
    return entries;
}

/* A pattern within the tiles may suggest a part of their side, so that is doubled for as long as
 * the cost falls. */
bool grid_find(struct grid *grid, const struct shape *shape, const uint8_t *stored, uint32_t first)
{
    size_t size = shape->channels * shape_sample_bytes(shape);
    const struct pixels *pixels = &(struct pixels){
        .shape = shape, .stored = stored, .size = size, .stride = size * shape->width};
    uint32_t unit = likely_side(pixels);
    uint64_t least = UINT64_MAX, limit = MOST_COST, cost;
    bool good = true;

    *grid = (struct grid){0};
    for (uint32_t side = unit; unit && side <= MOST_SIDE; side *= 2) {
        struct grid other = {.side = side, .top = (side - first % side) % side};

        good = grid_allocate(&other, shape) && find_repeats(&other, pixels, &cost);

        if (!good || cost >= least) {
            free(other.tiles);
            break;
        }
        least = cost;
        limit = cost < MOST_COST ? limit : MOST_DOUBLED_COST;
        free(grid->tiles); /* NOLINT(clang-analyzer-unix.Malloc): each turn allocates anew */
        *grid = other;
    }
    if (least >= limit)
        grid->side = 0;
    return good;
}

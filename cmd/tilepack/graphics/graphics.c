/* Takes a band through the model: its map of tiles, and then row by row, in runs and pixels. */
#include "graphics.h"

#include <stdlib.h>

#include "base/huge.h"
#include "image/grid.h"
#include "model.h"

enum { LEAST_SPAN = 2, MAP_CHANNELS = 3 };

static size_t history_pixels(size_t width, size_t height)
{
    return (width + 2 * MARGIN) * (height + ROWS_ABOVE + 1);
}

static size_t model_size(size_t width, size_t height)
{
    return sizeof(struct graphics) + history_pixels(width, height) * sizeof(uint32_t) +
           (width + MARGIN) * sizeof(struct match);
}

/* The model of the map is gone before that of the pixels comes, and is smaller. */
uint64_t graphics_memory(const struct shape *shape)
{
    uint64_t tiles = (uint64_t)(shape->width / LEAST_SIDE) * (shape->height / LEAST_SIDE) + 1;

    return huge_memory(model_size(shape->width, shape->height)) + 2 * tiles * sizeof(uint32_t);
}

/* Every match starts as the row above. The model has the coder until it is closed. */
static struct graphics *open_model(size_t width, size_t height, size_t channels,
                                   const struct ans *ans)
{
    struct graphics *model = huge_allocate(model_size(width, height), model_size(width, 0));

    if (!model)
        return NULL;
    model->ans = *ans;
    model->channels = channels;
    model->stride = width + 2 * MARGIN;
    model->columns = (struct match *)(model + 1);
    model->history = (uint32_t *)(model->columns + width + MARGIN);
    for (size_t x = 0; x < width + MARGIN; x++)
        model->columns[x].distance = (uint32_t)model->stride;
    return model;
}

static bool close_model(struct graphics *model, struct ans *ans)
{
    *ans = model->ans;
    free(model);
    return !ans->failed;
}

/* One more row of zeros lies above those that are neighbours, for the first matches. */
static uint32_t *row_of(const struct graphics *model, size_t y)
{
    return model->history + (y + ROWS_ABOVE + 1) * model->stride + MARGIN;
}

/* The left margin repeats the first pixel of the row above. */
static uint32_t *begin_row(struct graphics *model, size_t y)
{
    uint32_t *row = row_of(model, y);

    for (uint32_t *pixel = row - MARGIN; pixel < row; pixel++)
        *pixel = *(row - model->stride);
    model->match = model->columns[0];
    return row;
}

/* The right margin repeats the row's last pixel. */
static void end_row(uint32_t *end)
{
    for (size_t i = 0; i < MARGIN; i++)
        end[i] = end[-1];
}

/* Codes how far the colour to the west goes on, up to `span`. The match may know where it ends. */
static size_t code_run(struct graphics *model, uint32_t *pixel, size_t span, bool reaches_end)
{
    struct run_model *runs = &model->runs;
    struct ans *ans = &model->ans;
    const uint32_t *matched = pixel - model->match.distance;
    uint32_t color = pixel[-1];
    size_t length = ans->decoding ? 0 : colors_run_length(pixel, span), hint = span, hint_kind = 0;
    size_t size = bit_length((uint32_t)span, RUN_SIZES - 1);

    if (model->match.distance >= span && matched[-1] == color) {
        hint = colors_run_length(matched, span);
        hint_kind = 1 + bit_length(model->match.streak, 5) / 2 + 3u * (hint < span);
    }
    struct weight *as_match = &runs->as_match[size][hint_kind];
    struct weight *whole[] = {
        &runs->whole[size][hint_kind][(*(pixel - 2 * model->stride) == color) + 2 * reaches_end],
        &runs->after[hint_kind][model->escapes & 15],
    };
    if (logistic_code_bit(ans, whole, LENGTH(whole), RATE_CANDIDATE, length == span))
        length = span;
    else if (hint < span && logistic_code_bit(ans, &as_match, 1, RATE_CANDIDATE, length == hint))
        length = hint;
    else if ((length = number_code(ans, &runs->lengths[size], (uint32_t)length)) >= span)
        length = span - 1;
    if (ans->decoding) {
#pragma omp simd
        for (size_t i = 0; i < length; i++)
            pixel[i] = color;
    }
    return length;
}

/* A run is expected below one of the same colour. Its last pixel is left to the full model, since
 * edges slant. */
static void code_stretch(struct graphics *model, uint32_t *row, size_t x, size_t end)
{
    while (x < end) {
        const uint32_t *here = row + x, *above = here - model->stride;
        size_t span = here[-1] == above[-1] ? colors_run_length(above, end - x) : 0, length = 0;
        bool reaches_end = x + span == end;

        span -= span && !reaches_end;
        if (span >= LEAST_SPAN)
            x += length = code_run(model, row + x, span, reaches_end);
        if (x == end)
            break;
        graphics_code_pixel(model, row + x, x, span >= LEAST_SPAN && length < span);
        x++;
    }
}

/* The map is itself an image, whose colours are the numbers of the tiles. */
static bool code_map(struct grid *grid, struct ans *ans)
{
    struct graphics *model = open_model(grid->across, grid->down, MAP_CHANNELS, ans);
    size_t size = grid->across * sizeof *grid->tiles;

    if (!model)
        return false;
    for (size_t y = 0; y < grid->down; y++) {
        uint32_t *row = begin_row(model, y), *tiles = grid->tiles + y * grid->across;

        memcpy(row, tiles, size);
        code_stretch(model, row, 0, grid->across);
        end_row(row + grid->across);
        memcpy(tiles, row, size);
    }
    return close_model(model, ans);
}

/* Replaces each tile's number by how far back in the history the tile lies that it repeats. */
static bool number_to_distances(struct grid *grid, size_t stride)
{
    uint32_t *places = allocate((size_t)grid->across * grid->down + 1, sizeof *places), count = 0;
    uint32_t *tile = grid->tiles;
    bool good = places;

    for (size_t y = 0; y < grid->down; y++)
        for (size_t x = 0; good && x < grid->across; x++, tile++) {
            uint32_t place = (uint32_t)((y * stride + x) * grid->side);

            if (!*tile)
                places[count++] = place;
            else if ((good = *tile <= count || fail_damaged("a tile repeats a later one")))
                *tile = place - places[*tile - 1];
        }
    free(places);
    return good;
}

static bool code_grid(struct grid *grid, const struct band *band, struct ans *ans)
{
    struct number_model numbers = {0};

    if (!ans->decoding && !grid_find(grid, &band->shape, band->stored, band->top))
        return false;
    if (!(grid->side = number_code(ans, &numbers, grid->side)))
        return true;
    grid->top = number_code(ans, &numbers, grid->top);
    if (grid->side < LEAST_SIDE || grid->side > MIN(MOST_SIDE, band->shape.width))
        return fail_damaged("its tiles have a side of %u", grid->side);
    return (!ans->decoding || grid_allocate(grid, &band->shape)) && code_map(grid, ans) &&
           number_to_distances(grid, band->shape.width + 2 * MARGIN);
}

static void code_row(struct graphics *model, const struct grid *grid, size_t y, size_t width)
{
    uint32_t *row = begin_row(model, y);
    size_t done = 0, side = grid->side;

    if (side && y >= grid->top && (y - grid->top) / side < grid->down) {
        const uint32_t *distances = grid->tiles + (y - grid->top) / side * grid->across;

        for (size_t i = 0; i < grid->across; i++) {
            if (!distances[i])
                continue;
            code_stretch(model, row, done, i * side);
            if (model->ans.decoding)
                memcpy(row + i * side, row + i * side - distances[i], side * sizeof *row);
            done = (i + 1) * side;
        }
    }
    code_stretch(model, row, done, width);
    end_row(row + width);
}

static bool code_plane(const struct band *band, enum plane plane, const struct grid *grid,
                       struct ans *ans)
{
    const struct shape *shape = &band->shape;
    struct graphics *model = open_model(shape->width, shape->height, shape->channels, ans);

    if (!model)
        return false;
    for (size_t y = 0; y < shape->height && !model->ans.failed; y++) {
        if (!ans->decoding)
            colors_load(row_of(model, y), band, y, plane);
        code_row(model, grid, y, shape->width);
        if (ans->decoding)
            colors_store(row_of(model, y), band, y, plane);
    }
    return close_model(model, ans);
}

bool graphics_code(const struct band *band, struct ans *ans)
{
    struct grid grid = {0};
    bool good = code_grid(&grid, band, ans) &&
                (band->shape.maxval <= UINT8_MAX ? code_plane(band, PLANE_ONLY, &grid, ans)
                                                 : code_plane(band, PLANE_HIGH, &grid, ans) &&
                                                       code_plane(band, PLANE_LOW, &grid, ans)) &&
                ans_finish(ans);

    free(grid.tiles);
    return good;
}

#include "mix/model.h"

#include "base/huge.h"
#include "mix/ablation.h"
#include "mix/candidates.h"

/* From here on, clearing all the memory at once costs less than finding its pages one by one. */
enum { LARGE_IMAGE = 1 << 15 };

struct model {
    struct rows rows;
    struct residual_model *residuals;
    struct candidate_model *candidates; /* NULL if only residuals are coded */
    bool quick;
};

/* One zeroed block, handed out in pieces. Without a block it only adds up their sizes. */
struct arena {
    char *block;
    size_t used;
};

/* Each piece starts a cache line, so that the likeliest weights of a row share one. */
static void *carve(struct arena *arena, size_t count, size_t size)
{
    char *piece = arena->block ? arena->block + arena->used : NULL;

    arena->used += count * size + CACHE_LINE;
    return piece ? piece + -(uintptr_t)piece % CACHE_LINE : NULL;
}

static struct candidate_model *lay_out_candidates(struct arena *arena, const struct shape *shape,
                                                  const struct model_settings *settings)
{
    uint32_t bits = settings->table_bits, window = (uint32_t)1 << settings->window_bits;
    bool deep = shape->maxval > 255, cached = deep && shape->channels > 2;
    struct candidate_model *model = carve(arena, 1, sizeof *model);
    struct color_stats *color_stats = carve(arena, (size_t)1 << bits, sizeof *color_stats);
    union pixel *cache = cached ? carve(arena, 1 << CACHE_BITS, sizeof *cache) : NULL;
    uint64_t *prefixes = carve(arena, settings->grid ? shape->width : 0, sizeof *prefixes);
    struct matcher matcher = {.width = shape->width, .window = window, .table_bits = bits};

    matcher.table = carve(arena, (size_t)1 << bits, sizeof(uint32_t));
    matcher.columns = carve(arena, shape->width + MATCH_LEAD, sizeof(uint32_t));
    matcher.history = carve(arena, match_history_size(shape->width, window), sizeof(uint32_t));
    if (model) {
        model->matcher = matcher;
        model->color_stats = color_stats;
        model->table_bits = bits;
        model->cache = cache;
        model->sample_bits = deep ? 16 : 8;
        model->grid = USES(TILE_GRID) ? settings->grid : 0;
        model->prefixes = prefixes;
    }
    return model;
}

static struct model *lay_out(struct arena *arena, const struct shape *shape,
                             const struct model_settings *settings)
{
    struct model *model = (struct model *)arena->block;

    arena->used = sizeof *model;
    struct residual_model *residuals = carve(arena, 1, sizeof *residuals);
    struct candidate_model *candidates =
        settings->candidates ? lay_out_candidates(arena, shape, settings) : NULL;
    size_t width = shape->width + 2 * ROW_MARGIN;

    for (size_t row = 0; row < KEPT_ROWS; row++) {
        union pixel *pixels = carve(arena, width, sizeof *pixels);
        struct errors *errors = carve(arena, width * shape->channels, sizeof *errors);

        if (model) {
            model->rows.pixels[row] = pixels + ROW_MARGIN;
            model->rows.errors[row] = errors + ROW_MARGIN * shape->channels;
        }
    }
    if (model) {
        model->rows.shape = *shape;
        model->residuals = residuals;
        model->candidates = candidates;
        model->quick = settings->quick;
    }
    return model;
}

/* Sizes go by the width alone, so that memory does not depend on the height. A match can reach a
 * thousand rows up. */
struct model_settings model_defaults(const struct shape *shape, bool candidates, uint8_t grid)
{
    uint8_t bits = (uint8_t)MAX(bit_length(shape->width - 1, 12), 8);

    if (!candidates)
        return (struct model_settings){0};
    return (struct model_settings){.candidates = true,
                                   .grid = grid,
                                   .table_bits = (uint8_t)(bits + 8),
                                   .window_bits = (uint8_t)(bits + 10)};
}

size_t model_memory(const struct shape *shape, const struct model_settings *settings)
{
    struct arena arena = {0};

    lay_out(&arena, shape, settings);
    return arena.used;
}

struct model *model_open(const struct shape *shape, const struct model_settings *settings)
{
    size_t size = model_memory(shape, settings);
    struct arena arena = {.block = allocate(1, size)};

    if (arena.block && (uint64_t)shape->width * shape->height >= LARGE_IMAGE)
        huge_advise(arena.block, size);
    squash_tables_init();
    return lay_out(&arena, shape, settings);
}

/* Left of a row stands the pixel above its first, and right of it its own last. */
static void start_row(struct rows *rows)
{
    union pixel *pixels = rows->pixels[KEPT_ROWS - 1];
    struct errors *errors = rows->errors[KEPT_ROWS - 1];
    size_t width = rows->shape.width;

    if (rows->has_errors[KEPT_ROWS - 1])
        memset(errors, 0, shape_row_samples(&rows->shape) * sizeof *errors);
    for (size_t row = KEPT_ROWS - 1; row; row--) {
        rows->pixels[row] = rows->pixels[row - 1];
        rows->errors[row] = rows->errors[row - 1];
        rows->has_errors[row] = rows->has_errors[row - 1];
    }
    rows->pixels[0] = pixels;
    rows->errors[0] = errors;
    rows->has_errors[0] = false;
    for (size_t i = 0; i < ROW_MARGIN; i++) {
        *(pixels - 1 - i) = rows->pixels[1][0];
        rows->pixels[1][width + i] = rows->pixels[1][width - 1];
    }
}

static bool code_row(struct model *model, struct ans *ans)
{
    if (model->candidates)
        candidates_code_row(model->candidates, model->residuals, ans, &model->rows);
    else
        residual_code_row(model->residuals, ans, &model->rows, model->quick);
    return !ans->failed;
}

bool model_encode_row(struct model *model, struct ans *ans, const uint16_t *row)
{
    const struct shape *shape = &model->rows.shape;

    start_row(&model->rows);
    for (size_t channel = 0; channel < shape->channels; channel++)
        for (size_t x = 0, place = green_first(channel, shape->channels); x < shape->width; x++)
            model->rows.pixels[0][x].samples[place] = row[x * shape->channels + channel];
    return code_row(model, ans);
}

bool model_decode_row(struct model *model, struct ans *ans, uint16_t *row)
{
    const struct shape *shape = &model->rows.shape;

    start_row(&model->rows);
    bool good = code_row(model, ans);
    for (size_t channel = 0; channel < shape->channels; channel++)
        for (size_t x = 0, place = green_first(channel, shape->channels); x < shape->width; x++)
            row[x * shape->channels + channel] = model->rows.pixels[0][x].samples[place];
    return good;
}

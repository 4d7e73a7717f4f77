#include "mix/model.h"

#include "mix/guess.h"
#include "mix/ideas.h"

/* From here on, clearing all the memory at once costs less than finding its pages one by one. */
enum { LARGE_IMAGE = 1 << 15 };

struct model {
    struct canvas canvas;
    struct speller *speller;
    struct guesser *guesser; /* NULL without guesses */
};

/* One zeroed block, handed out in pieces. Without a block it only adds up their sizes. */
struct arena {
    char *block;
    size_t used;
};

/* Each piece starts a cache line, so that the likeliest votes of a row share one. */
static void *carve(struct arena *arena, size_t count, size_t size)
{
    enum { CACHE_LINE = 64 };
    char *piece = arena->block ? arena->block + arena->used : NULL;

    arena->used += count * size + CACHE_LINE;
    return piece ? piece + -(uintptr_t)piece % CACHE_LINE : NULL;
}

static struct guesser *lay_out_guesser(struct arena *arena, const struct shape *shape,
                                       const struct model_settings *settings)
{
    uint32_t bits = settings->table_bits, window = (uint32_t)1 << settings->window_bits;
    bool deep = shape->maxval > 255, cached = deep && shape->channels > 2;
    struct guesser *guesser = carve(arena, 1, sizeof *guesser);
    struct tally *tallies = carve(arena, (size_t)1 << bits, sizeof *tallies);
    union pixel *cache = cached ? carve(arena, 1 << CACHE_BITS, sizeof *cache) : NULL;
    uint64_t *prefixes = carve(arena, settings->grid ? shape->width : 0, sizeof *prefixes);
    struct matcher matcher = {.width = shape->width, .window = window, .table_bits = bits};

    matcher.table = carve(arena, (size_t)1 << bits, sizeof(uint32_t));
    matcher.columns = carve(arena, shape->width + MATCH_LEAD, sizeof(uint32_t));
    matcher.history = carve(arena, match_history_size(shape->width, window), sizeof(uint32_t));
    if (guesser) {
        guesser->matcher = matcher;
        guesser->tallies = tallies;
        guesser->table_bits = bits;
        guesser->cache = cache;
        guesser->sample_bits = deep ? 16 : 8;
        guesser->grid = USES(IDEA_GRID) ? settings->grid : 0;
        guesser->prefixes = prefixes;
    }
    return guesser;
}

static struct model *lay_out(struct arena *arena, const struct shape *shape,
                             const struct model_settings *settings)
{
    struct model *model = (struct model *)arena->block;

    arena->used = sizeof *model;
    struct speller *speller = carve(arena, 1, sizeof *speller);
    struct guesser *guesser = settings->guesses ? lay_out_guesser(arena, shape, settings) : NULL;
    size_t width = shape->width + 2 * CANVAS_MARGIN;

    for (size_t row = 0; row < CANVAS_ROWS; row++) {
        union pixel *pixels = carve(arena, width, sizeof *pixels);
        struct errors *errors = carve(arena, width * shape->channels, sizeof *errors);

        if (model) {
            model->canvas.pixels[row] = pixels + CANVAS_MARGIN;
            model->canvas.errors[row] = errors + CANVAS_MARGIN * shape->channels;
        }
    }
    if (model) {
        model->canvas.shape = *shape;
        model->speller = speller;
        model->guesser = guesser;
    }
    return model;
}

/* Sizes go by the width alone, so that memory does not depend on the height. A match can reach a
 * thousand rows up. */
struct model_settings model_defaults(const struct shape *shape, bool guesses, uint8_t grid)
{
    uint8_t bits = (uint8_t)MAX(bits_of(shape->width - 1, 12), 8);

    if (!guesses)
        return (struct model_settings){0};
    return (struct model_settings){true, grid, (uint8_t)(bits + 8), (uint8_t)(bits + 10)};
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
        machine_prefer_large_pages(arena.block, size);
    curves_prepare();
    return lay_out(&arena, shape, settings);
}

/* Left of a row stands the pixel above its first, and right of it its own last. */
static void start_row(struct canvas *canvas)
{
    union pixel *pixels = canvas->pixels[CANVAS_ROWS - 1];
    struct errors *errors = canvas->errors[CANVAS_ROWS - 1];
    size_t width = canvas->shape.width;

    if (canvas->erred[CANVAS_ROWS - 1])
        memset(errors, 0, shape_row_samples(&canvas->shape) * sizeof *errors);
    for (size_t row = CANVAS_ROWS - 1; row; row--) {
        canvas->pixels[row] = canvas->pixels[row - 1];
        canvas->errors[row] = canvas->errors[row - 1];
        canvas->erred[row] = canvas->erred[row - 1];
    }
    canvas->pixels[0] = pixels;
    canvas->errors[0] = errors;
    canvas->erred[0] = false;
    for (size_t i = 0; i < CANVAS_MARGIN; i++) {
        *(pixels - 1 - i) = canvas->pixels[1][0];
        canvas->pixels[1][width + i] = canvas->pixels[1][width - 1];
    }
}

static bool code_row(struct model *model, struct ans *ans)
{
    if (model->guesser)
        guess_row(model->guesser, model->speller, ans, &model->canvas);
    for (size_t x = 0; !model->guesser && x < model->canvas.shape.width; x++)
        spell_pixel(model->speller, ans, &model->canvas, x, NULL);
    return !ans->failed;
}

/* Green goes first: it says the most about the other two. */
static size_t place_of(const struct shape *shape, size_t channel)
{
    return shape->channels >= 3 && channel < 2 ? !channel : channel;
}

bool model_encode_row(struct model *model, struct ans *ans, const uint16_t *row)
{
    const struct shape *shape = &model->canvas.shape;

    start_row(&model->canvas);
    for (size_t channel = 0; channel < shape->channels; channel++)
        for (size_t x = 0, place = place_of(shape, channel); x < shape->width; x++)
            model->canvas.pixels[0][x].samples[place] = row[x * shape->channels + channel];
    return code_row(model, ans);
}

bool model_decode_row(struct model *model, struct ans *ans, uint16_t *row)
{
    const struct shape *shape = &model->canvas.shape;

    start_row(&model->canvas);
    bool good = code_row(model, ans);
    for (size_t channel = 0; channel < shape->channels; channel++)
        for (size_t x = 0, place = place_of(shape, channel); x < shape->width; x++)
            row[x * shape->channels + channel] = model->canvas.pixels[0][x].samples[place];
    return good;
}

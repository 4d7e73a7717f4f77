#include "mix/candidates.h"

#include <stdlib.h>

#include "mix/ablation.h"

enum { CLOSE_MATCH = 12, FAIR_MATCH = 48 };

/* The state while one pixel is coded. */
struct pixel_state {
    struct candidate_model *model;
    struct ans *ans;
    union pixel *pixel;
    struct lookups lookups;
    struct color_stats none;
    uint32_t wrong[MOST_CANDIDATES];
    struct excluded excluded;
    uint32_t color; /* the latest candidate */
};

KERNEL_BODY union pixel pixel_of(const struct candidate_model *model, uint32_t color)
{
    if (model->cache)
        return model->cache[color];
    if (model->sample_bits > 8)
        return (union pixel){{(uint16_t)color, (uint16_t)(color >> 16)}};
    return (union pixel){
        {color & 0xff, color >> 8 & 0xff, color >> 16 & 0xff, (uint16_t)(color >> 24)}};
}

/* Also enters the pixel in the colour cache, if there is one. */
static uint32_t intern_color(struct candidate_model *model, union pixel pixel)
{
    uint64_t packed = 0;

    for (size_t i = 0; i < MOST_CHANNELS; i++)
        packed |= (uint64_t)pixel.samples[i] << model->sample_bits * i;
    if (!model->cache)
        return (uint32_t)packed;
    uint32_t color = (uint32_t)(hash_add(0, packed) >> (64 - CACHE_BITS));
    model->cache[color] = pixel;
    return color;
}

KERNEL_BODY bool code_candidate(struct pixel_state *state, struct weight *const *weights,
                                size_t count, enum rate_schedule schedule, uint32_t color,
                                union pixel pixel)
{
    state->color = color;
    if (logistic_code_bit(state->ans, weights, count, schedule, state->pixel->all == pixel.all)) {
        *state->pixel = pixel;
        return true;
    }
    state->wrong[state->excluded.count] = color;
    state->excluded.pixels[state->excluded.count++] = pixel;
    return false;
}

/* Run mode in a tile: used where every earlier tile with the same pixels so far went on with one
 * colour. A tile's first three pixels say too little, unless that has happened often. */
KERNEL_BODY struct weight *tile_run(const struct pixel_state *state, uint32_t across)
{
    const struct color_stats *tile = state->lookups.color_stats[OF_TILE];
    struct candidate_model *model = state->model;
    uint32_t west = state->lookups.now[-1], north = state->lookups.now[-model->matcher.width];
    uint32_t color = tile->colors[0], done = model->grid_row * model->grid + across;
    int pattern = (color == west) | (color == north) << 1 | (west == north) << 2 | !across << 3;

    if (tile->counts[1] || (!model->grid_row && across <= 2 && tile->counts[0] <= 8))
        return NULL;
    return &model->tile_runs[bit_length(tile->counts[0], 7)][bit_length(done, 15) / 2][pattern];
}

/* Run mode: used where this row and the two above are flat, and no match predicts another colour.
 */
KERNEL_BODY struct weight *flat_run(const struct pixel_state *state, uint32_t across)
{
    struct candidate_model *model = state->model;
    const struct matcher *matcher = &model->matcher;
    const uint32_t *now = matcher->now, *above = now - matcher->width;
    const uint32_t *higher = above - matcher->width;
    uint32_t color = now[-1], left = matcher->left, hint = matcher->columns[state->lookups.x];
    uint32_t differences = (color ^ now[-2]) | (color ^ now[-3]) | (*above ^ above[-2]) |
                           (*above ^ above[-1]) | (*above ^ above[1]) | (*above ^ above[2]) |
                           (*higher ^ higher[-1]) | (*higher ^ higher[1]);

    if (differences || (left && *(now - left) != color) || (hint && *(now - hint) != color))
        return NULL;
    bool flat_ahead = above[3] == *above && above[4] == *above;
    bool border = !state->lookups.x || (model->grid && (!across || !model->grid_row));
    int pattern = (color == *above) | (*above == *higher) << 1 | flat_ahead << 2 | border << 3;
    return &model->flat_runs[bit_length(model->run, 7)][pattern];
}

/* Run mode takes most pixels of a screen image, with a single weight and no hash lookup. It halves
 * the decoding time, and costs up to 6% in size. */
KERNEL_BODY bool try_run(struct pixel_state *state, uint32_t across)
{
    const struct color_stats *tile = state->lookups.color_stats[OF_TILE];
    struct weight *weight = tile->counts[0] ? tile_run(state, across) : flat_run(state, across);
    uint32_t color = tile->counts[0] ? tile->colors[0] : state->lookups.now[-1];

    return weight &&
           code_candidate(state, &weight, 1, RATE_SINGLE, color, pixel_of(state->model, color));
}

KERNEL_BODY uint64_t hash_two(uint64_t hash, uint32_t first, uint32_t second)
{
    return hash_add(hash, first | (uint64_t)second << 32);
}

static void look_up(struct pixel_state *state)
{
    struct candidate_model *model = state->model;
    ptrdiff_t width = model->matcher.width;
    const uint32_t *now = model->matcher.now, *above = now - width, *higher = above - width;
    struct lookups *lookups = &state->lookups;
    uint64_t hashes[STATS_CONTEXTS];

    hashes[OF_WEST] = hash_add(hash_add(OF_WEST, 0), now[-1]);
    hashes[OF_NORTH] = hash_add(hash_add(OF_NORTH, 0), *above);
    hashes[OF_ROW] = hash_two(hashes[OF_WEST], now[-2], now[-3]);
    hashes[OF_COLUMN] = hash_two(hashes[OF_NORTH], *higher, above[1]);
    hashes[OF_FOUR] = hash_two(hash_two(0, now[-1], *above), above[-1], above[1]);
    uint64_t wide = hash_two(hashes[OF_FOUR], now[-2], now[-3]);
    wide = hash_two(hash_two(wide, above[-2], above[2]), higher[-1], higher[1]);
    hashes[OF_TWELVE] = hash_two(wide, *higher, higher[-width]);
    for (size_t i = OF_TWELVE; i < STATS_CONTEXTS; i++)
        __builtin_prefetch(color_stats_home(model->color_stats, model->table_bits, hashes[i]));
    lookups->best_match = match_find(&model->matcher, lookups->x, hashes[OF_TWELVE],
                                     hashes[OF_FOUR], lookups->matches);
    for (size_t i = OF_TWELVE; i < STATS_CONTEXTS; i++)
        lookups->color_stats[i] =
            USES(COLOR_STATS) ? color_stats_claim(model->color_stats, model->table_bits, hashes[i])
                              : &state->none;
    candidate_contexts_start(lookups, state->excluded.count ? state->wrong : NULL);
}

KERNEL_BODY bool may_try(const struct pixel_state *state, uint32_t color)
{
    for (size_t i = 0; i < state->excluded.count; i++)
        if (state->wrong[i] == color)
            return false;
    return state->excluded.count < MOST_CANDIDATES;
}

static bool try_color(struct pixel_state *state, uint32_t color)
{
    struct weight *weights[CANDIDATE_CONTEXTS];

    if (!may_try(state, color))
        return false;
    union pixel pixel = pixel_of(state->model, color);
    candidate_contexts_select(&state->model->tables, &state->lookups, color, pixel,
                              state->excluded.count, weights);
    return code_candidate(state, weights, CANDIDATE_CONTEXTS, RATE_CANDIDATE, color, pixel);
}

static bool try_color_stats(struct pixel_state *state, size_t which)
{
    const struct color_stats *stats = state->lookups.color_stats[which];

    for (size_t i = 0; i < COLORS_KEPT && stats->counts[i]; i++)
        if (try_color(state, stats->colors[i]))
            return true;
    return false;
}

static bool try_match(struct pixel_state *state, size_t which, uint32_t limit)
{
    const struct match *match = &state->lookups.matches[which];

    return match->mismatch < limit && try_color(state, match->color);
}

/* The likelier a colour, the sooner it is tried; but only speed depends much on that. */
static bool try_all(struct pixel_state *state)
{
    const struct matcher *matcher = &state->model->matcher;

    return try_color_stats(state, OF_TILE) ||
           try_match(state, state->lookups.best_match, CLOSE_MATCH) ||
           try_color_stats(state, OF_TWELVE) || try_color_stats(state, OF_FOUR) ||
           try_color_stats(state, OF_ROW) || try_match(state, FROM_LEFT, FAIR_MATCH) ||
           try_match(state, FROM_ABOVE, FAIR_MATCH) || try_match(state, FROM_TABLE, FAIR_MATCH) ||
           try_color(state, matcher->now[-1]) || try_color(state, matcher->now[-matcher->width]) ||
           try_color_stats(state, OF_COLUMN) || try_color_stats(state, OF_WEST) ||
           try_color_stats(state, OF_NORTH);
}

static void code_pixel(struct pixel_state *state, struct residual_model *residuals,
                       struct rows *rows)
{
    struct candidate_model *model = state->model;

    look_up(state);
    bool found = try_all(state);
    candidate_contexts_finish(&model->tables, found);
    if (!found) {
        residual_code_pixel(residuals, state->ans, rows, state->lookups.x, &state->excluded);
        state->color = intern_color(model, *state->pixel);
    }
    for (size_t i = OF_TWELVE; USES(COLOR_STATS) && i < STATS_CONTEXTS; i++)
        color_stats_update(state->lookups.color_stats[i], state->color);
    match_update(&model->matcher, state->lookups.x, state->lookups.matches, state->color);
}

void candidates_code_row(struct candidate_model *model, struct residual_model *residuals,
                         struct ans *ans, struct rows *rows)
{
    struct pixel_state state = {model, ans, rows->pixels[0], .lookups.rows = rows};
    struct color_stats **tile = &state.lookups.color_stats[OF_TILE];
    uint32_t grid = model->grid, across = 0;
    uint64_t *prefix = model->prefixes;

    match_start_row(&model->matcher);
    *tile = &state.none;
    for (; state.lookups.x < rows->shape.width; state.lookups.x++, state.pixel++) {
        ans->column = state.lookups.x;
        state.lookups.now = model->matcher.now;
        if (grid) {
            *prefix = across || model->grid_row ? *prefix : hash_add(0, 0);
            *tile = color_stats_claim(model->color_stats, model->table_bits, *prefix);
        }
        state.excluded.count = 0;
        bool ran = USES(RUN_MODE) && try_run(&state, across);
        model->run = ran ? MIN(model->run + 1, 64) : 0;
        if (!ran)
            code_pixel(&state, residuals, rows);
        if (grid) {
            color_stats_update(*tile, state.color);
            *prefix = hash_add(*prefix, state.color);
            across = across + 1 < grid ? across + 1 : 0;
            prefix += !across;
        }
        *model->matcher.now++ = state.color;
        model->matcher.position++;
    }
    model->grid_row = grid ? (model->grid_row + 1) % grid : 0;
}

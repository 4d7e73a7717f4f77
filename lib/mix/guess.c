#include "mix/guess.h"

#include <stdlib.h>

#include "mix/ideas.h"

enum { CLOSE_MATCH = 12, FAIR_MATCH = 48 };

/* One pixel's way through the guesses. */
struct turn {
    struct guesser *guesser;
    struct ans *ans;
    union pixel *pixel;
    struct clues clues;
    struct tally none;
    uint32_t wrong[MOST_GUESSES];
    struct refused refused;
    uint32_t color; /* the latest guess */
};

KERNEL_BODY union pixel pixel_of(const struct guesser *guesser, uint32_t color)
{
    if (guesser->cache)
        return guesser->cache[color];
    if (guesser->sample_bits > 8)
        return (union pixel){{(uint16_t)color, (uint16_t)(color >> 16)}};
    return (union pixel){
        {color & 0xff, color >> 8 & 0xff, color >> 16 & 0xff, (uint16_t)(color >> 24)}};
}

static uint32_t color_of(struct guesser *guesser, union pixel pixel)
{
    uint64_t packed = 0;

    for (size_t i = 0; i < MOST_CHANNELS; i++)
        packed |= (uint64_t)pixel.samples[i] << guesser->sample_bits * i;
    if (!guesser->cache)
        return (uint32_t)packed;
    uint32_t color = (uint32_t)(hash_in(0, packed) >> (64 - CACHE_BITS));
    guesser->cache[color] = pixel;
    return color;
}

KERNEL_BODY bool ask(struct turn *turn, struct vote *const *votes, size_t count, enum pace pace,
                     uint32_t color, union pixel pixel)
{
    turn->color = color;
    if (votes_decide(turn->ans, votes, count, pace, turn->pixel->all == pixel.all)) {
        *turn->pixel = pixel;
        return true;
    }
    turn->wrong[turn->refused.count] = color;
    turn->refused.pixels[turn->refused.count++] = pixel;
    return false;
}

/* A tile that has only ever gone on in one way will do so again, unless it has barely begun. */
KERNEL_BODY struct vote *tile_run(const struct turn *turn, uint32_t across)
{
    const struct tally *tile = turn->clues.tallies[OF_TILE];
    struct guesser *guesser = turn->guesser;
    uint32_t west = turn->clues.now[-1], north = turn->clues.now[-guesser->matcher.width];
    uint32_t color = tile->colors[0], done = guesser->grid_row * guesser->grid + across;
    int like = (color == west) | (color == north) << 1 | (west == north) << 2 | !across << 3;

    if (tile->counts[1] || (!guesser->grid_row && across <= 2 && tile->counts[0] <= 8))
        return NULL;
    return &guesser->tile_runs[bits_of(tile->counts[0], 7)][bits_of(done, 15) / 2][like];
}

/* So will a row, where it and the two above are level and the matches agree. */
KERNEL_BODY struct vote *level_run(const struct turn *turn, uint32_t across)
{
    struct guesser *guesser = turn->guesser;
    const struct matcher *matcher = &guesser->matcher;
    const uint32_t *now = matcher->now, *above = now - matcher->width;
    const uint32_t *higher = above - matcher->width;
    uint32_t color = now[-1], left = matcher->left, hint = matcher->columns[turn->clues.x];
    uint32_t bumps = (color ^ now[-2]) | (color ^ now[-3]) | (*above ^ above[-2]) |
                     (*above ^ above[-1]) | (*above ^ above[1]) | (*above ^ above[2]) |
                     (*higher ^ higher[-1]) | (*higher ^ higher[1]);

    if (bumps || (left && *(now - left) != color) || (hint && *(now - hint) != color))
        return NULL;
    bool ahead = above[3] == *above && above[4] == *above;
    bool border = !turn->clues.x || (guesser->grid && (!across || !guesser->grid_row));
    int like = (color == *above) | (*above == *higher) << 1 | ahead << 2 | border << 3;
    return &guesser->level_runs[bits_of(guesser->run, 7)][like];
}

/* The run layer, which takes most pixels: a single vote decides, and nothing is looked up. */
KERNEL_BODY bool try_run(struct turn *turn, uint32_t across)
{
    const struct tally *tile = turn->clues.tallies[OF_TILE];
    struct vote *vote = tile->counts[0] ? tile_run(turn, across) : level_run(turn, across);
    uint32_t color = tile->counts[0] ? tile->colors[0] : turn->clues.now[-1];

    return vote && ask(turn, &vote, 1, PACE_ALONE, color, pixel_of(turn->guesser, color));
}

KERNEL_BODY uint64_t hash_two(uint64_t hash, uint32_t first, uint32_t second)
{
    return hash_in(hash, first | (uint64_t)second << 32);
}

static void look_around(struct turn *turn)
{
    struct guesser *guesser = turn->guesser;
    ptrdiff_t width = guesser->matcher.width;
    const uint32_t *now = guesser->matcher.now, *above = now - width, *higher = above - width;
    struct clues *clues = &turn->clues;
    uint64_t hashes[TALLIES];

    hashes[OF_WEST] = hash_in(hash_in(OF_WEST, 0), now[-1]);
    hashes[OF_NORTH] = hash_in(hash_in(OF_NORTH, 0), *above);
    hashes[OF_ROW] = hash_two(hashes[OF_WEST], now[-2], now[-3]);
    hashes[OF_COLUMN] = hash_two(hashes[OF_NORTH], *higher, above[1]);
    hashes[OF_FOUR] = hash_two(hash_two(0, now[-1], *above), above[-1], above[1]);
    uint64_t wide = hash_two(hashes[OF_FOUR], now[-2], now[-3]);
    wide = hash_two(hash_two(wide, above[-2], above[2]), higher[-1], higher[1]);
    hashes[OF_TWELVE] = hash_two(wide, *higher, higher[-width]);
    for (size_t i = OF_TWELVE; i < TALLIES; i++)
        __builtin_prefetch(tally_home(guesser->tallies, guesser->table_bits, hashes[i]));
    clues->likest =
        match_find(&guesser->matcher, clues->x, hashes[OF_TWELVE], hashes[OF_FOUR], clues->matches);
    for (size_t i = OF_TWELVE; i < TALLIES; i++)
        clues->tallies[i] = USES(IDEA_TALLIES)
                                ? tally_find(guesser->tallies, guesser->table_bits, hashes[i])
                                : &turn->none;
    judge_start(clues, turn->refused.count ? turn->wrong : NULL);
}

KERNEL_BODY bool may_guess(const struct turn *turn, uint32_t color)
{
    for (size_t i = 0; i < turn->refused.count; i++)
        if (turn->wrong[i] == color)
            return false;
    return turn->refused.count < MOST_GUESSES;
}

static bool try_color(struct turn *turn, uint32_t color)
{
    struct vote *votes[JUDGES];

    if (!may_guess(turn, color))
        return false;
    union pixel pixel = pixel_of(turn->guesser, color);
    judge_guess(&turn->guesser->jury, &turn->clues, color, pixel, turn->refused.count, votes);
    return ask(turn, votes, JUDGES, PACE_GUESS, color, pixel);
}

static bool try_tally(struct turn *turn, size_t which)
{
    const struct tally *tally = turn->clues.tallies[which];

    for (size_t i = 0; i < TALLIED && tally->counts[i]; i++)
        if (try_color(turn, tally->colors[i]))
            return true;
    return false;
}

static bool try_match(struct turn *turn, size_t which, uint32_t limit)
{
    const struct match *match = &turn->clues.matches[which];

    return match->unlikeness < limit && try_color(turn, match->color);
}

/* The likelier a colour, the sooner it is tried; but only speed depends much on that. */
static bool try_all(struct turn *turn)
{
    const struct matcher *matcher = &turn->guesser->matcher;

    return try_tally(turn, OF_TILE) || try_match(turn, turn->clues.likest, CLOSE_MATCH) ||
           try_tally(turn, OF_TWELVE) || try_tally(turn, OF_FOUR) || try_tally(turn, OF_ROW) ||
           try_match(turn, FROM_LEFT, FAIR_MATCH) || try_match(turn, FROM_ABOVE, FAIR_MATCH) ||
           try_match(turn, FROM_TABLE, FAIR_MATCH) || try_color(turn, matcher->now[-1]) ||
           try_color(turn, matcher->now[-matcher->width]) || try_tally(turn, OF_COLUMN) ||
           try_tally(turn, OF_WEST) || try_tally(turn, OF_NORTH);
}

static void guess_or_spell(struct turn *turn, struct speller *speller, struct canvas *canvas)
{
    struct guesser *guesser = turn->guesser;

    look_around(turn);
    bool found = try_all(turn);
    judge_finish(&guesser->jury, found);
    if (!found) {
        spell_pixel(speller, turn->ans, canvas, turn->clues.x, &turn->refused);
        turn->color = color_of(guesser, *turn->pixel);
    }
    for (size_t i = OF_TWELVE; USES(IDEA_TALLIES) && i < TALLIES; i++)
        tally_learn(turn->clues.tallies[i], turn->color);
    match_learn(&guesser->matcher, turn->clues.x, turn->clues.matches, turn->color);
}

void guess_row(struct guesser *guesser, struct speller *speller, struct ans *ans,
               struct canvas *canvas)
{
    struct turn turn = {guesser, ans, canvas->pixels[0], .clues.canvas = canvas};
    struct tally **tile = &turn.clues.tallies[OF_TILE];
    uint32_t grid = guesser->grid, across = 0;
    uint64_t *prefix = guesser->prefixes;

    match_start_row(&guesser->matcher);
    *tile = &turn.none;
    for (; turn.clues.x < canvas->shape.width; turn.clues.x++, turn.pixel++) {
        turn.clues.now = guesser->matcher.now;
        if (grid) {
            *prefix = across || guesser->grid_row ? *prefix : hash_in(0, 0);
            *tile = tally_find(guesser->tallies, guesser->table_bits, *prefix);
        }
        turn.refused.count = 0;
        bool ran = USES(IDEA_RUNS) && try_run(&turn, across);
        guesser->run = ran ? MIN(guesser->run + 1, 64) : 0;
        if (!ran)
            guess_or_spell(&turn, speller, canvas);
        if (grid) {
            tally_learn(*tile, turn.color);
            *prefix = hash_in(*prefix, turn.color);
            across = across + 1 < grid ? across + 1 : 0;
            prefix += !across;
        }
        *guesser->matcher.now++ = turn.color;
        guesser->matcher.position++;
    }
    guesser->grid_row = grid ? (guesser->grid_row + 1) % grid : 0;
}

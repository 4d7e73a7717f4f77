#include "mix/guess.h"

#include <stdlib.h>

#include "mix/ideas.h"

/* The tallies, by their contexts. */
enum { OF_TILE, OF_TWELVE, OF_FOUR, OF_ROW, OF_COLUMN, OF_WEST, OF_NORTH };

enum { CLOSE_MATCH = 12, FAIR_MATCH = 48 };

/* All that is known about one pixel. */
struct turn {
    struct guesser *guesser;
    struct ans *ans;
    struct canvas *canvas;
    size_t x;
    struct tally *tallies[TALLIES], none;
    uint32_t rests[TALLIES]; /* their counts of the colours not yet guessed */
    struct match matches[MATCHES];
    size_t likest;
    bool spent[MATCHES];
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
    union pixel *actual = &turn->canvas->pixels[0][turn->x];

    turn->color = color;
    if (votes_decide(turn->ans, votes, count, pace, actual->all == pixel.all)) {
        *actual = pixel;
        return true;
    }
    turn->wrong[turn->refused.count] = color;
    turn->refused.pixels[turn->refused.count++] = pixel;
    return false;
}

/* The run layer. Where a tile has only ever gone on one way, or each row around is level and the
 * match agrees, a single vote decides, and no table is touched. That is most pixels. */
KERNEL_BODY bool try_run(struct turn *turn, uint32_t across)
{
    struct guesser *guesser = turn->guesser;
    const struct matcher *matcher = &guesser->matcher;
    const struct tally *tile = turn->tallies[OF_TILE];
    const uint32_t *now = matcher->now, *above = now - matcher->width;
    const uint32_t *higher = above - matcher->width;
    uint32_t color = now[-1], down = guesser->grid_row;
    struct vote *vote;

    if (tile->counts[0]) {
        if (tile->counts[1] || (!down && across <= 2 && tile->counts[0] <= 8))
            return false;
        color = tile->colors[0];
        vote = &guesser->run_votes[0][(bits_of(tile->counts[0], 7) * 8 +
                                       bits_of(down * guesser->grid + across, 15) / 2) *
                                          16 +
                                      (color == now[-1]) + 2U * (color == *above) + 4U * !across +
                                      8U * (now[-1] == *above)];
    } else {
        uint32_t hint = matcher->columns[turn->x];

        if ((color ^ now[-2]) | (color ^ now[-3]) | (*above ^ above[-2]) | (*above ^ above[-1]) |
                (*above ^ above[1]) | (*above ^ above[2]) | (*higher ^ higher[-1]) |
                (*higher ^ higher[1]) ||
            (matcher->left && *(now - matcher->left) != color) || (hint && *(now - hint) != color))
            return false;
        vote = &guesser->run_votes[1][bits_of(guesser->run, 7) * 16 + (color == *above) +
                                      2U * (*above == *higher) +
                                      4U * (above[3] == *above && above[4] == *above) +
                                      8U * (!turn->x || (guesser->grid && (!across || !down)))];
    }
    return ask(turn, &vote, 1, PACE_ALONE, color, pixel_of(guesser, color));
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
    turn->likest =
        match_find(&guesser->matcher, turn->x, hashes[OF_TWELVE], hashes[OF_FOUR], turn->matches);
    for (size_t i = OF_TWELVE; i < TALLIES; i++)
        turn->tallies[i] = USES(IDEA_TALLIES)
                               ? tally_find(guesser->tallies, guesser->table_bits, hashes[i])
                               : &turn->none;
    for (size_t i = 0; i < TALLIES; i++)
        turn->rests[i] = tally_total(turn->tallies[i]) -
                         (turn->refused.count ? tally_count(turn->tallies[i], turn->wrong[0]) : 0);
    for (size_t i = 0; i < MATCHES; i++)
        turn->spent[i] = !turn->matches[i].distance ||
                         (turn->refused.count && turn->matches[i].color == turn->wrong[0]);
}

/* How far the pixel is from where its neighbours' slope leads, and how steep that slope is. */
static uint32_t plausibility(const struct turn *turn, union pixel pixel)
{
    const struct canvas *canvas = turn->canvas;
    const union pixel *here = canvas->pixels[0] + turn->x, *above = canvas->pixels[1] + turn->x;
    int32_t distance = 0, slope = 0;

    for (size_t i = 0; i < canvas->shape.channels; i++) {
        int32_t west = here[-1].samples[i], north = above->samples[i],
                corner = above[-1].samples[i];

        distance +=
            abs(pixel.samples[i] - clamp(west + north - corner, 0, (int32_t)canvas->shape.maxval));
        slope += abs(west - corner) + abs(north - corner);
    }
    return bits_of((uint32_t)distance, 9) * 10 + bits_of((uint32_t)slope, 9);
}

static bool try_color(struct turn *turn, uint32_t color)
{
    struct guesser *guesser = turn->guesser;
    const uint32_t *now = guesser->matcher.now, *above = now - guesser->matcher.width;
    uint32_t tries = (uint32_t)turn->refused.count, agreed = 0;

    for (size_t i = 0; i < tries; i++)
        if (turn->wrong[i] == color)
            return false;
    if (tries == MOST_GUESSES)
        return false;
    uint32_t contexts[GUESS_VOTES], *context = contexts, again = tries > 0;
    uint32_t beside = (color == now[-1]) + 2U * (color == *above);
    for (size_t i = 0; i < TALLIES; i++) {
        const struct tally *tally = turn->tallies[i];
        uint32_t count = tally_count(tally, color), first = count && tally->colors[0] == color;

        turn->rests[i] -= count;
        *context++ = ((grade_of(count, 11) * 12 + grade_of(turn->rests[i], 11)) * 4 +
                      first * (1U + (tally->streak > 0) + (tally->streak > 3))) *
                         2 +
                     again;
    }
    for (size_t i = 0; i < MATCHES; i++) {
        uint32_t agrees = !turn->spent[i] && turn->matches[i].color == color;

        *context++ =
            (((grade_of(turn->matches[i].unlikeness, 15) * 3 + !turn->spent[i] + agrees) * 2 +
              (i == turn->likest)) *
                 4 +
             beside) *
                2 +
            again;
        turn->spent[i] |= agrees;
        agreed = 2 * agreed + agrees;
    }
    union pixel pixel = pixel_of(guesser, color);
    *context++ =
        (agreed * 8 + bits_of(turn->matches[turn->likest].unlikeness, 7)) * 4 + MIN(tries, 3);
    *context++ =
        (beside + 4U * (color == above[-1]) + 8U * (color == above[1]) + 16U * (color == now[-2]) +
         32U * (color == above[-guesser->matcher.width]) + 64U * (now[-1] == above[-1]) +
         128U * (*above == above[-1]) + 256U * (*above == above[1])) *
            4 +
        MIN(tries, 3);
    *context = (plausibility(turn, pixel) * 4 + MIN(tries, 3)) * 8 + guesser->found / 32;

    struct vote *votes[GUESS_VOTES];
    for (size_t i = 0; i < GUESS_VOTES; i++)
        votes[i] = &guesser->votes[i][contexts[i]];
    return ask(turn, votes, GUESS_VOTES, PACE_GUESS, color, pixel);
}

static bool try_tally(struct turn *turn, size_t which)
{
    const struct tally *tally = turn->tallies[which];

    for (size_t i = 0; i < TALLIED && tally->counts[i]; i++)
        if (try_color(turn, tally->colors[i]))
            return true;
    return false;
}

static bool try_match(struct turn *turn, size_t which, uint32_t limit)
{
    return turn->matches[which].unlikeness < limit && try_color(turn, turn->matches[which].color);
}

/* The likelier a colour, the sooner it is tried; but only speed depends much on that. */
static bool try_all(struct turn *turn)
{
    const struct matcher *matcher = &turn->guesser->matcher;

    return try_tally(turn, OF_TILE) || try_match(turn, turn->likest, CLOSE_MATCH) ||
           try_tally(turn, OF_TWELVE) || try_tally(turn, OF_FOUR) || try_tally(turn, OF_ROW) ||
           try_match(turn, FROM_LEFT, FAIR_MATCH) || try_match(turn, FROM_ABOVE, FAIR_MATCH) ||
           try_match(turn, FROM_TABLE, FAIR_MATCH) || try_color(turn, matcher->now[-1]) ||
           try_color(turn, matcher->now[-matcher->width]) || try_tally(turn, OF_COLUMN) ||
           try_tally(turn, OF_WEST) || try_tally(turn, OF_NORTH);
}

static void guess_or_spell(struct turn *turn, struct speller *speller)
{
    struct guesser *guesser = turn->guesser;

    look_around(turn);
    bool found = try_all(turn);
    guesser->found += (found ? 31 : 0) - guesser->found / 8;
    if (!found) {
        spell_pixel(speller, turn->ans, turn->canvas, turn->x, &turn->refused);
        turn->color = color_of(guesser, turn->canvas->pixels[0][turn->x]);
    }
    for (size_t i = OF_TWELVE; USES(IDEA_TALLIES) && i < TALLIES; i++)
        tally_learn(turn->tallies[i], turn->color);
    match_learn(&guesser->matcher, turn->x, turn->matches, turn->color);
}

void guess_row(struct guesser *guesser, struct speller *speller, struct ans *ans,
               struct canvas *canvas)
{
    struct turn turn = {guesser, ans, canvas, .tallies[OF_TILE] = &turn.none};
    uint32_t grid = guesser->grid, across = 0;
    uint64_t *prefix = guesser->prefixes;

    match_start_row(&guesser->matcher);
    for (; turn.x < canvas->shape.width; turn.x++) {
        if (grid) {
            *prefix = across || guesser->grid_row ? *prefix : hash_in(0, 0);
            turn.tallies[OF_TILE] = tally_find(guesser->tallies, guesser->table_bits, *prefix);
        }
        turn.refused.count = 0;
        bool ran = USES(IDEA_RUNS) && try_run(&turn, across);
        guesser->run = ran ? MIN(guesser->run + 1, 64) : 0;
        if (!ran)
            guess_or_spell(&turn, speller);
        if (grid) {
            tally_learn(turn.tallies[OF_TILE], turn.color);
            *prefix = hash_in(*prefix, turn.color);
            across = across + 1 < grid ? across + 1 : 0;
            prefix += !across;
        }
        *guesser->matcher.now++ = turn.color;
        guesser->matcher.position++;
    }
    guesser->grid_row = grid ? (guesser->grid_row + 1) % grid : 0;
}

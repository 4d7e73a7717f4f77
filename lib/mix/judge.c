#include "mix/judge.h"

#include <stdlib.h>

void judge_start(struct clues *clues, const uint32_t *wrong)
{
    for (size_t i = 0; i < TALLIES; i++)
        clues->rests[i] =
            tally_total(clues->tallies[i]) - (wrong ? tally_count(clues->tallies[i], *wrong) : 0);
    for (size_t i = 0; i < MATCHES; i++)
        clues->spent[i] =
            !clues->matches[i].distance || (wrong && clues->matches[i].color == *wrong);
}

static struct vote *by_tally(struct jury *jury, struct clues *clues, size_t i, uint32_t color,
                             bool again)
{
    const struct tally *tally = clues->tallies[i];
    uint32_t count = tally_count(tally, color), rest = clues->rests[i] -= count;
    int lead =
        count && tally->colors[0] == color ? 1 + (tally->streak > 0) + (tally->streak > 3) : 0;

    return &jury->tallies[i][grade_of(count, 11)][grade_of(rest, 11)][lead][again];
}

/* How far the pixel is from where its neighbours' slope leads, and how steep that slope is. */
static struct vote *by_slope(struct jury *jury, const struct clues *clues, union pixel pixel,
                             size_t tries)
{
    const struct canvas *canvas = clues->canvas;
    const union pixel *here = canvas->pixels[0] + clues->x, *above = canvas->pixels[1] + clues->x;
    uint32_t distance = 0, steepness = 0;

    for (size_t i = 0; i < canvas->shape.channels; i++) {
        int32_t west = here[-1].samples[i], north = above->samples[i],
                corner = above[-1].samples[i];
        int32_t expected = clamp(west + north - corner, 0, (int32_t)canvas->shape.maxval);

        distance += (uint32_t)abs(pixel.samples[i] - expected);
        steepness += (uint32_t)(abs(west - corner) + abs(north - corner));
    }
    return &jury->slope[bits_of(distance, 9)][bits_of(steepness, 9)][tries][jury->luck / 32];
}

void judge_guess(struct jury *jury, struct clues *clues, uint32_t color, union pixel pixel,
                 size_t tries, struct vote *votes[JUDGES])
{
    const uint32_t *now = clues->now, *above = now - clues->canvas->shape.width;
    const uint32_t *higher = above - clues->canvas->shape.width;
    int beside = (color == now[-1]) | (color == *above) << 1, agreed = 0;
    int around = beside | (color == above[-1]) << 2 | (color == above[1]) << 3 |
                 (color == now[-2]) << 4 | (color == *higher) << 5;
    int level = (now[-1] == above[-1]) | (*above == above[-1]) << 1 | (*above == above[1]) << 2;

    tries = MIN(tries, 3);
    for (size_t i = 0; i < TALLIES; i++)
        *votes++ = by_tally(jury, clues, i, color, tries);
    for (size_t i = 0; i < MATCHES; i++) {
        bool agrees = !clues->spent[i] && clues->matches[i].color == color;
        uint32_t unlikeness = grade_of(clues->matches[i].unlikeness, 15);
        int stance = !clues->spent[i] + agrees;

        *votes++ = &jury->matches[i][unlikeness][stance][i == clues->likest][beside][tries > 0];
        clues->spent[i] |= agrees;
        agreed = 2 * agreed + agrees;
    }
    *votes++ =
        &jury->agreement[agreed][bits_of(clues->matches[clues->likest].unlikeness, 7)][tries];
    *votes++ = &jury->likeness[around][level][tries];
    *votes = by_slope(jury, clues, pixel, tries);
}

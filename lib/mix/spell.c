#include "mix/spell.h"

#include <stdlib.h>

#include "mix/blend.h"
#include "mix/ideas.h"

/* The places in a row of votes. Each bucket has three: past it on either side, and its first
 * halving. All later halvings share one. */
enum { AT_SIDE, AT_LATER_HALF, AT_BUCKETS, BUCKET_PLACES = 3, BUCKETS = 10 };

enum { ROWS = 5 };

/* The search for one sample. */
struct hunt {
    struct panel *panel;
    struct vote *rows[ROWS];
    int32_t centre, way; /* the whole value nearest the prediction, and the side it leans to */
    uint32_t shift;      /* brings a deep sample's errors to the scale of a shallow one's */
    int32_t low, high;   /* what the sample can still be */

    uint64_t seen[256 / 64];
    uint32_t seen_below, seen_through; /* how many of those are under `low`, and up to `high` */
};

/* An error of the blend, scaled down by `bits`, on a scale that is signed by the hunt's way. */
KERNEL_BODY uint32_t lean(const struct hunt *hunt, const struct errors *errors, uint32_t bits,
                          uint32_t most)
{
    uint32_t size = bits_of((uint32_t)abs(errors->blend) >> (bits + hunt->shift), most);

    return hunt->way * errors->blend < 0 ? most - size : most + size;
}

/* What the channels just coded say. For a first channel they belong to the pixel before. */
KERNEL_BODY uint32_t channels_context(const struct hunt *hunt, const struct blend *blend)
{
    const struct errors *last = blend->errors[0] - 1;
    uint32_t older = (uint32_t)abs(last[-1].blend) >> hunt->shift;

    if (!USES(IDEA_CHANNELS))
        return 0;
    if (!blend->channel)
        return grade_of((((uint32_t)abs(last->blend) >> hunt->shift) + older) / 2, 15);
    return lean(hunt, last, 2, 7) * 4 + (blend->channel > 1 ? bits_of(older / 8, 3) : 0);
}

/* Where a plain prediction lies. That finds the values that a picture prefers. */
KERNEL_BODY int32_t offset_of(const struct hunt *hunt, int32_t part)
{
    return 4 + clamp(hunt->way * (part / 16 - hunt->centre) >> hunt->shift, -4, 4);
}

KERNEL_BODY void start_hunt(struct hunt *hunt, struct panel *panel, const struct blend *blend,
                            int32_t maxval)
{
    const struct errors *here = blend->errors[0];
    const int32_t *around = blend->around[blend->channel];
    uint32_t noise = USES(IDEA_NEAR_ERRORS) ? blend->noise : 0;
    uint32_t edges =
        (uint32_t)(abs(around[WEST] - around[NORTHWEST]) + abs(around[NORTH] - around[NORTHWEST]) +
                   abs(around[NORTH] - around[NORTHEAST]));

    if (USES(IDEA_CHANNELS) && blend->channel)
        noise += (uint32_t)(abs(here[-1].blend) * MIN(blend->channel, 2)) - noise / 4;
    hunt->low = 0;
    hunt->high = maxval;
    hunt->centre = (blend->prediction + 8) / 16;
    hunt->way = blend->prediction >= 16 * hunt->centre ? 1 : -1;
    hunt->shift = maxval > 255 ? bits_of(noise >> 10, 12) : 0;
    noise >>= hunt->shift;

    uint32_t level = grade_of(noise / 8, 15), edge = grade_of(edges >> hunt->shift, 15);
    uint32_t west = USES(IDEA_NEAR_ERRORS) ? lean(hunt, here - blend->channels, 3, 5) : 0;
    uint32_t north = USES(IDEA_NEAR_ERRORS) ? lean(hunt, blend->errors[1], 3, 5) : 0;
    int32_t fraction = abs(blend->prediction - 16 * hunt->centre) / 2;

    hunt->rows[0] = panel->noise[grade_of(noise / 4, 23)][fraction][MIN(hunt->shift, 3)];
    hunt->rows[1] = panel->channels[channels_context(hunt, blend)][level];
    hunt->rows[2] = panel->beside[west][north][level / 2];
    hunt->rows[3] = panel->shape[offset_of(hunt, blend->parts[BY_LEFT])][offset_of(
        hunt, blend->parts[BY_ABOVE])][offset_of(hunt, blend->parts[BY_GRADIENT])];
    hunt->rows[4] = panel->brightness[hunt->centre * 16 / (maxval + 1)][edge][hunt->way > 0];
    hunt->panel = panel;
}

static uint32_t count_below(const uint64_t *set, int32_t value)
{
    int count = value % 64 ? __builtin_popcountll(set[value / 64] << (64 - value % 64)) : 0;

    for (int32_t i = 0; i < value / 64; i++)
        count += __builtin_popcountll(set[i]);
    return (uint32_t)count;
}

/* Is the sample past `edge`, going in direction `way`? What the range settles is not asked. */
KERNEL_BODY bool is_past(struct hunt *hunt, struct ans *ans, enum question question, size_t place,
                         int32_t edge, int32_t way, int32_t sample, bool tracked)
{
    struct vote *votes[ROWS + 1];
    bool up = way > 0;
    int32_t cut = edge + up;
    uint32_t seen = 0;

    if (cut <= hunt->low || cut > hunt->high)
        return (cut <= hunt->low) == up;
#pragma GCC unroll 5
    for (size_t i = 0; i < ROWS; i++)
        votes[i] = &hunt->rows[i][place];
    if (tracked) {
        seen = count_below(hunt->seen, cut);
        uint32_t under = grade_of(seen - hunt->seen_below, 15),
                 over = grade_of(hunt->seen_through - seen, 15);
        votes[ROWS] = &hunt->panel->seen[question][up ? under : over][up ? over : under];
    }
    bool yes = votes_decide(ans, votes, ROWS + (size_t)tracked, PACE_SAMPLE, (sample >= cut) == up);
    if (yes == up) {
        hunt->low = cut;
        hunt->seen_below = seen;
    } else {
        hunt->high = cut - 1;
        hunt->seen_through = seen;
    }
    return yes;
}

/* The side of the centre, then buckets that double in width, then halves of the bucket. */
KERNEL_BODY int32_t hunt_down(struct hunt *hunt, struct ans *ans, int32_t sample, bool tracked)
{
    bool side = is_past(hunt, ans, ASK_SIDE, AT_SIDE, hunt->centre, hunt->way, sample, tracked);
    int32_t way = side ? hunt->way : -hunt->way, width = 1 << hunt->shift;
    int32_t edge = hunt->centre + way * (width - !side);
    size_t place = AT_BUCKETS, bucket = 0;

    while (is_past(hunt, ans, ASK_FURTHER, place + side, edge, way, sample, tracked)) {
        width *= ++bucket > 1 ? 2 : 1;
        edge += way * width;
        place = AT_BUCKETS + BUCKET_PLACES * MIN(bucket, BUCKETS - 1);
    }
    for (place += 2; hunt->low < hunt->high; place = AT_LATER_HALF) {
        width /= 2;
        if (!is_past(hunt, ans, ASK_HALF, place, edge - way * width, way, sample, tracked))
            edge -= way * width;
    }
    return hunt->low;
}

/* A refused pixel that differs only in the last channel rules its value out. */
static void track(struct hunt *hunt, const uint64_t *seen, const union pixel *pixel, size_t channel,
                  bool last, const struct refused *refused)
{
    memcpy(hunt->seen, seen, sizeof hunt->seen);
    for (size_t i = 0; last && i < refused->count; i++) {
        const uint16_t *samples = refused->pixels[i].samples;

        if (memcmp(samples, pixel->samples, channel * sizeof *samples) == 0)
            hunt->seen[samples[channel] / 64] &= ~((uint64_t)1 << samples[channel] % 64);
    }
    hunt->seen_below = 0;
    hunt->seen_through = count_below(hunt->seen, 256);
}

void spell_pixel(struct speller *speller, struct ans *ans, struct canvas *canvas, size_t x,
                 const struct refused *refused)
{
    union pixel *pixel = &canvas->pixels[0][x];
    size_t channels = canvas->shape.channels;
    int32_t maxval = (int32_t)canvas->shape.maxval;
    uint64_t before = 0;
    struct blend blend;

    canvas->erred[0] = true;
    blend_start(&blend, canvas, x);
    for (size_t channel = 0; channel < channels; channel++) {
        int32_t sample = pixel->samples[channel];
        struct hunt hunt;

        blend_predict(&blend, &speller->linears[channel]);
        start_hunt(&hunt, &speller->panels[channel], &blend, maxval);
        if (USES(IDEA_SEEN) && refused && maxval <= 255) {
            uint64_t *seen = speller->seen[before >> (64 - SEEN_BITS)];

            track(&hunt, seen, pixel, channel, channel + 1 == channels, refused);
            sample = hunt_down(&hunt, ans, sample, true);
            seen[sample / 64] |= (uint64_t)1 << sample % 64;
            before = hash_in(before, (uint64_t)sample);
        } else {
            sample = hunt_down(&hunt, ans, sample, false);
        }
        pixel->samples[channel] = (uint16_t)sample;
        blend_learn(&blend, &speller->linears[channel], sample);
    }
}

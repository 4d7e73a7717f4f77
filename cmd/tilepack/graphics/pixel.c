/* One pixel: the match model, and candidate colours that are tried in turn. */
#include "model.h"

enum {
    LOOK_AHEAD = 3,       /* to the column whose match is considered */
    GOOD_MISMATCH = 3,    /* up to which no other match is looked for */
    FIRST_CANDIDATES = 3, /* all that are tried after eight escapes in a row */
};

/* What a context has seen: nothing; one colour, once or again; the last of several, three times or
 * more; two colours; more. */
enum { UNSEEN, ONCE, ALWAYS, SETTLED, TWO, MANY };

struct neighbourhood {
    uint32_t w, n, nw, ne;
    uint32_t mismatch;
    struct successors *by_two, *by_one;
    bool not_w, not_matched; /* the pixel is known to differ from these */
};

/* How unlike the 16 nearest pixels are to those `distance` earlier; the nearer count for more. */
KERNEL_BODY uint32_t mismatch(const uint32_t *pixel, size_t stride, size_t distance)
{
    typedef int32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    static const four costs[] = {{1, 2, 3, 6}, {1, 1, 3, 6}, {4, 2, 1, 1}, {1, 2, 1, 1}};
    const uint32_t *starts[] = {pixel - 4, pixel - stride - 3, pixel - stride + 1,
                                pixel - 2 * stride - 1};
    four sums = {0};

#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH(starts); i++)
        sums += (*(const four *)starts[i] != *(const four *)(starts[i] - distance)) & costs[i];
    return (uint32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

KERNEL_BODY struct successors *find(struct successors *table, uint32_t hash)
{
    struct successors *entry = &table[hash >> (32 - SUCCESSOR_BITS)];
    uint16_t check = (uint16_t)(hash >> 3);

    entry->state = (uint8_t)(entry->state & -(entry->check == check));
    entry->check = check;
    return entry;
}

/* Which of the context's colours this is, if any, and how far they can be trusted. */
KERNEL_BODY size_t vote(const struct successors *entry, uint32_t color)
{
    static const uint8_t votes[][4] = {
        [ONCE] = {1, 2, 1, 2}, [ALWAYS] = {3, 4, 3, 4},   [SETTLED] = {5, 6, 7, 6},
        [TWO] = {5, 8, 9, 8},  [MANY] = {10, 11, 12, 11},
    };

    return votes[entry->state][(entry->colors[0] == color) + 2 * (entry->colors[1] == color)];
}

KERNEL_BODY void note(struct successors *entry, uint32_t color)
{
    /* [state][another colour, the last, the one before, or both] */
    static const uint8_t next[][4] = {
        [UNSEEN] = {ONCE, ONCE, ONCE, ONCE},   [ONCE] = {TWO, ALWAYS, TWO, ALWAYS},
        [ALWAYS] = {TWO, ALWAYS, TWO, ALWAYS}, [SETTLED] = {MANY, SETTLED, TWO, SETTLED},
        [TWO] = {MANY, SETTLED, TWO, SETTLED}, [MANY] = {MANY, TWO, MANY, TWO},
    };
    uint32_t last = entry->colors[0], before = entry->colors[1];

    entry->state = next[entry->state][(last == color) + 2 * (before == color)];
    entry->colors[1] = before ^ ((before ^ last) & -(uint32_t)(last != color));
    entry->colors[0] = color;
}

KERNEL_BODY uint32_t successor(const struct successors *entry, size_t which, uint32_t otherwise)
{
    uint32_t known = -(uint32_t)(entry->state >= (which ? SETTLED : ONCE));

    return otherwise ^ ((otherwise ^ entry->colors[which]) & known);
}

/* Takes the other match if its mismatch is below `limit`. */
KERNEL_BODY void offer(struct graphics *model, const uint32_t *pixel, struct match other,
                       uint32_t limit, struct neighbourhood *at)
{
    if (other.distance == model->match.distance)
        return;
    uint32_t cost = mismatch(pixel, model->stride, other.distance);
    if (cost < limit) {
        at->mismatch = cost;
        model->match = other;
    }
}

/* Looks up the contexts, and perhaps a better match. */
KERNEL_BODY void look_up(struct graphics *model, const uint32_t *pixel, struct neighbourhood *at)
{
    struct pixel_model *tables = &model->pixels;
    uint32_t one = color_hash(0, at->w), two = color_hash(one, at->n);
    uint32_t four = color_hash(color_hash(two, at->nw), at->ne);
    uint32_t six = color_hash(color_hash(four, pixel[-2]), *(pixel - 2 * model->stride));
    uint32_t *place = &tables->places[six >> (32 - PLACE_BITS)];
    uint32_t here = (uint32_t)(pixel - model->history);

    at->by_two = find(tables->by_two, two);
    at->by_one = find(tables->by_one, one);
    if (*place && at->mismatch > GOOD_MISMATCH)
        offer(model, pixel, (struct match){.distance = here - *place}, at->mismatch, at);
    *place = here;
}

/* Where the match has all 16 neighbours right, it gets a decision that looks nothing up. */
KERNEL_BODY bool try_match(struct graphics *model, uint32_t *pixel, const struct neighbourhood *at)
{
    uint32_t color = *(pixel - model->match.distance);
    struct weight *weight = &model->pixels.exact[bit_length(model->match.streak, 8)][at->not_w]
                                                [(color == at->n) + 2 * (color == at->w)];

    if (!logistic_code_bit(&model->ans, &weight, 1, RATE_CANDIDATE, *pixel == color))
        return false;
    *pixel = color;
    return true;
}

KERNEL_BODY bool try_color(struct graphics *model, uint32_t *pixel, const struct neighbourhood *at,
                           uint32_t color, bool matched, size_t attempt)
{
    struct pixel_model *tables = &model->pixels;
    size_t is = (color == at->n) + 2u * (color == at->w);
    size_t shape =
        (at->w == at->nw) + 2u * (at->n == at->nw) + 4u * (at->w == at->n) + 8u * (at->n == at->ne);
    size_t trust = matched ? 1 + bit_length(model->match.streak, 6) : 0;
    struct weight *weights[] = {
        &tables->by_match[attempt][at->mismatch / 2][trust][is],
        &tables->by_votes[attempt][vote(at->by_two, color)][vote(at->by_one, color)]
                         [model->escapes & 3],
        &tables->by_shape[attempt][shape][is + 4u * (color == at->ne) + 8u * (color == at->nw)],
    };

    if (!logistic_code_bit(&model->ans, weights, LENGTH(weights), RATE_CANDIDATE, *pixel == color))
        return false;
    *pixel = color;
    return true;
}

/* Returns whether the pixel is one of them. If not, `rejected` has all that were tried. */
KERNEL_BODY bool try_candidates(struct graphics *model, uint32_t *pixel,
                                const struct neighbourhood *at, uint32_t rejected[CANDIDATES])
{
    uint32_t matched = *(pixel - model->match.distance);
    size_t attempt = at->not_w || at->not_matched ? 3 : 0, last_attempt = attempt + 2;

    if (!at->not_matched && try_color(model, pixel, at, matched, true, attempt++))
        return true;
    uint32_t others[CANDIDATES - 1] = {
        successor(at->by_two, 0, at->n),
        at->n,
        at->w,
        successor(at->by_two, 1, at->w),
        successor(at->by_one, 0, at->w),
        successor(at->by_one, 1, at->w),
    };
    unsigned fresh = 0;

    rejected[0] = matched;
#pragma GCC unroll 8
    for (size_t i = 0; i < LENGTH(others); i++) {
        bool repeats = at->not_w & (others[i] == at->w);

#pragma GCC unroll 8
        for (size_t before = 0; before <= i; before++)
            repeats |= rejected[before] == others[i];
        rejected[i + 1] = others[i];
        fresh |= (unsigned)!repeats << i;
    }
    if ((uint8_t)model->escapes == UINT8_MAX) {
        fresh &= (1u << (FIRST_CANDIDATES - 1)) - 1;
        for (size_t i = FIRST_CANDIDATES; i < CANDIDATES; i++)
            rejected[i] = matched;
    }
    for (; fresh; fresh &= fresh - 1, attempt += attempt < last_attempt)
        if (try_color(model, pixel, at, rejected[1 + __builtin_ctz(fresh)], false, attempt))
            return true;
    return false;
}

KERNEL_BODY void code_in_full(struct graphics *model, uint32_t *pixel, struct neighbourhood *at)
{
    uint32_t rejected[CANDIDATES];
    bool escapes = !try_candidates(model, pixel, at, rejected);

    model->escapes = 2 * model->escapes + escapes;
    if (escapes)
        *pixel = graphics_code_color(model, pixel, rejected);
    note(at->by_two, *pixel);
    if (*pixel != at->w)
        note(at->by_one, *pixel);
}

void graphics_code_pixel(struct graphics *model, uint32_t *pixel, size_t x, bool ends_run)
{
    const uint32_t *above = pixel - model->stride;
    struct match *match = &model->match;
    struct neighbourhood at = {
        .w = pixel[-1], .n = *above, .nw = above[-1], .ne = above[1], .not_w = ends_run};

    at.mismatch = mismatch(pixel, model->stride, match->distance);
    if (at.mismatch)
        offer(model, pixel, model->columns[x + LOOK_AHEAD], at.mismatch + 1, &at);
    bool exact = !at.mismatch && !(ends_run && *(pixel - match->distance) == at.w);
    if (!exact || !try_match(model, pixel, &at)) {
        look_up(model, pixel, &at);
        at.not_matched = exact || (ends_run && *(pixel - match->distance) == at.w);
        code_in_full(model, pixel, &at);
    }
    match->streak =
        (MIN(match->streak + 1, MOST_STREAK)) & -(uint32_t)(*pixel == *(pixel - match->distance));
    model->columns[x] = *match;
}

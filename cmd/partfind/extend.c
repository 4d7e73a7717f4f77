/* A walk goes forwards through the values that are not zeros. A value matches if it lies in one of
 * the tensor's keys, either as the file has it or with the zeros dropped. A match adds its evidence
 * to a score, and any other value lowers that. As in BLAST's X-drop extension, a piece ends where
 * its score was highest, once the score has fallen far below that. */
#include "extend.h"

#include <stdlib.h>

#include "base/machine.h"
#include "nonzeros.h"

enum {
    KEY_SCORE = 8 * BIT, /* the most for a key's worth of values; as many misses cost the same */
    ENOUGH = 64 * BIT,   /* for a piece to count */
    DROP = 64 * BIT,
    LEAP_COST = 24 * BIT, /* of more zeros than a piece has had, which one false match cannot pay */
    SHORT_ZEROS = 64,     /* bytes that cost nothing */
    LONG_RUN = 512,       /* bytes that match in a row, and so make a claim of their own */
    /* A compiler may interleave tensors tile by tile, and few tiles have a seed. So a walk goes on
     * for so many values after a piece, and for more if they are zeros. */
    PATIENCE = 16 << 10,
    ZEROS_PER_VALUE = 64,
    RECENT_BITS = 10,
};

struct piece {
    uint64_t offset, end;
    uint64_t nonzeros, runs, longest_zeros;
    uint64_t run_offset, run_values; /* of the latest run of matches */
    size_t earlier_claims, claims;   /* the size of the finding's, at its start and now */
    int64_t score;
};

struct walk {
    struct finding *finding;
    struct keyset set;
    struct nonzeros values;
    size_t width, length;
    struct piece piece, best; /* the latter is the former as it was at its highest score */
    bool in_piece, missed;
    bool scouting;                     /* the pieces are not recorded */
    uint64_t first, last;              /* where the pieces of this walk start and end */
    uint64_t idle;                     /* the values that were not zeros since then */
    uint64_t missing;                  /* the values, zeros aside, that would complete a copy */
    uint64_t recent[1 << RECENT_BITS]; /* keys that have matched */
};

struct match {
    uint64_t key;
    size_t values; /* that it covers, from the current one on; 0 for a miss */
};

/* Tries the keys that hold the current value and some of the zeros around it. */
static struct match match_with_zeros(const struct walk *walk, size_t from, size_t to)
{
    const struct nonzeros *values = &walk->values;
    size_t length = walk->length, middle = length - 1, earliest = 0;
    uint64_t origin = values->offsets[values->at] - middle * walk->width;
    uint16_t near[2 * LONGEST_KEY] = {0};

    for (size_t i = from; i < to; i++) {
        uint64_t place = (values->offsets[i] - origin) >> walk->width / 2;

        if (place < 2 * length - 1)
            near[place] = values->symbols[i];
        if (place < middle && walk->missed)
            earliest = (size_t)place + 1;
    }
    for (size_t start = length; start-- > earliest;) {
        struct match match = {.key = key_at(near + start, length)};

        if (bloom_has(walk->set.filter, match.key)) {
            for (size_t i = middle; i < start + length; i++)
                match.values += near[i] != 0;
            return match;
        }
    }
    return (struct match){0};
}

/* Keys that start earlier are tried too, unless a miss has just ruled them out. */
KERNEL_BODY struct match match_value(const struct walk *walk, size_t length)
{
    const struct nonzeros *values = &walk->values;
    size_t at = values->at, from = at - MIN(at, length - 1), to = MIN(at + length, values->count);

    for (size_t start = at + 1; start-- > (walk->missed ? at : from);)
        if (start + length <= to &&
            bloom_has(walk->set.filter, key_at(values->symbols + start, length)))
            return (struct match){key_at(values->symbols + start, length), start + length - at};
    if (values->offsets[to - 1] - values->offsets[from] == (2 * length - 2) * walk->width &&
        to - from == 2 * length - 1)
        return (struct match){0};
    return match_with_zeros(walk, from, to);
}

/* A key that comes again proves no more, or else one false match would claim a whole pattern. */
KERNEL_BODY int evidence_of(struct walk *walk, struct match match, size_t length)
{
    uint64_t *recent = &walk->recent[match.key * HASH_GOLDEN >> (64 - RECENT_BITS)];
    int evidence = rarity_of(&walk->set.rarity, match.key, length) - walk->set.chance;

    if (*recent == match.key)
        return 0;
    *recent = match.key;
    return MIN(MAX(evidence, 0), (int)(match.values * KEY_SCORE / length));
}

static bool add_claim(struct walk *walk, uint64_t offset, uint64_t end, uint64_t strength)
{
    struct claim claim = {offset, end, strength, walk->finding};

    return walk->scouting || buffer_append(&walk->finding->claims, &claim, sizeof claim);
}

static bool end_run(struct walk *walk, struct piece *piece)
{
    uint64_t bytes = piece->run_values * walk->width;
    bool good = bytes < LONG_RUN || add_claim(walk, piece->run_offset, piece->end, bytes);

    piece->run_values = 0;
    piece->claims = walk->finding->claims.size;
    return good;
}

static bool end_piece(struct walk *walk)
{
    struct finding *finding = walk->finding;
    struct piece *piece = &walk->best;

    walk->in_piece = false;
    finding->claims.size = piece->score < ENOUGH ? piece->earlier_claims : piece->claims;
    if (piece->score < ENOUGH)
        return true;
    walk->first = MIN(walk->first, piece->offset);
    walk->last = piece->end;
    walk->idle = 0;
    finding->longest_zeros = MAX(finding->longest_zeros, piece->longest_zeros);
    if (walk->scouting)
        return true;
    finding->nonzeros += piece->nonzeros;
    walk->missing = finding->census.nonzeros - finding->nonzeros % MAX(finding->census.nonzeros, 1);
    finding->zeros += (piece->end - piece->offset) / walk->width - piece->nonzeros;
    return end_run(walk, piece) &&
           add_claim(walk, piece->offset, piece->end,
                     MIN(piece->nonzeros * walk->width / piece->runs, LONG_RUN - 1));
}

/* Adds the next values to the piece, with the zeros before each. */
static void take_values(struct walk *walk, size_t count)
{
    const uint64_t *offsets = walk->values.offsets + walk->values.at;
    struct piece *piece = &walk->piece;
    bool has_zeros = offsets[count - 1] != piece->end + (count - 1) * walk->width;

    for (size_t i = 0; has_zeros && i < count; i++) {
        uint64_t zeros = offsets[i] - (i ? offsets[i - 1] + walk->width : piece->end);

        if (zeros > MAX(MAX(piece->longest_zeros, walk->finding->longest_zeros), SHORT_ZEROS))
            piece->score -= LEAP_COST;
        piece->longest_zeros = MAX(piece->longest_zeros, zeros);
    }
    piece->end = offsets[count - 1] + walk->width;
    piece->nonzeros += count;
}

static void start_piece(struct walk *walk, uint64_t offset)
{
    size_t claims = walk->finding->claims.size;

    walk->piece = (struct piece){offset, offset, .earlier_claims = claims, .claims = claims};
    walk->best = walk->piece;
    walk->in_piece = true;
}

/* Zeros that lie between two copies of a tensor are no part of either. */
static bool completes_copy(const struct walk *walk)
{
    return !walk->scouting && walk->piece.nonzeros == walk->missing;
}

KERNEL_BODY bool add_match(struct walk *walk, struct match match, size_t length)
{
    uint64_t offset = walk->values.offsets[walk->values.at];
    struct piece *piece = &walk->piece;

    if (!walk->in_piece)
        start_piece(walk, offset);
    if (!piece->run_values) {
        piece->run_offset = offset;
        piece->runs++;
    }
    piece->run_values += match.values;
    piece->score += evidence_of(walk, match, length);
    take_values(walk, match.values);
    if (piece->score >= walk->best.score)
        walk->best = *piece;
    return (piece->score >= 0 && !completes_copy(walk)) || end_piece(walk);
}

static bool add_miss(struct walk *walk)
{
    struct piece *piece = &walk->piece;

    if (!end_run(walk, piece))
        return false;
    piece->score -= (int64_t)(KEY_SCORE / walk->length);
    take_values(walk, 1);
    return piece->score >= MAX(walk->best.score - DROP, 0) || end_piece(walk);
}

static bool has_patience(uint64_t nonzeros, uint64_t values)
{
    return nonzeros + values / ZEROS_PER_VALUE < PATIENCE;
}

/* Walks at least as far as `seed`, and then until it loses patience or meets `end`. */
KERNEL_BODY bool walk_keys(struct walk *walk, uint64_t seed, size_t length)
{
    struct nonzeros *values = &walk->values;

    while (nonzeros_fill(values)) {
        uint64_t offset = values->offsets[values->at], since = MAX(walk->last, seed);
        struct match match = match_value(walk, length);

        if (match.values ? !add_match(walk, match, length) : walk->in_piece && !add_miss(walk))
            return false;
        walk->missed = !match.values;
        values->at += MAX(match.values, 1);
        walk->idle += walk->missed && offset >= seed;
        if (!walk->in_piece && offset > since &&
            !has_patience(walk->idle, (offset - since) >> walk->width / 2))
            break;
    }
    return !values->failed && (!walk->in_piece || end_piece(walk));
}

static bool walk_from(struct walk *walk, uint64_t offset, uint64_t seed, uint64_t end)
{
    struct nonzeros *values = &walk->values;

    values->offset = offset;
    values->end = end;
    values->at = values->count = 0;
    walk->first = UINT64_MAX;
    walk->last = walk->idle = 0;
    walk->missed = false;
    memset(walk->recent, 0, sizeof walk->recent);
    return walk->width == 1 ? walk_keys(walk, seed, LONGEST_KEY)
                            : walk_keys(walk, seed, LONGEST_KEY / 2);
}

/* Steps back from a seed while pieces turn up, but not below `floor`. */
static bool find_start(struct walk *walk, uint64_t seed, uint64_t floor, uint64_t *start)
{
    uint64_t stride = PATIENCE / 2 * walk->width, nonzeros = 0, since = seed;

    walk->scouting = true;
    for (*start = seed; *start > floor && has_patience(nonzeros, (since - *start) / walk->width);) {
        /* Scouting a little beyond shows the pieces that straddle the end. */
        uint64_t end = MIN(*start + stride / 8, walk->values.input->bytes);

        *start -= MIN(stride, *start - floor);
        if (!walk_from(walk, *start, *start, end))
            return false;
        nonzeros = walk->last ? 0 : nonzeros + walk->idle;
        since = walk->last ? walk->first : since;
    }
    walk->scouting = false;
    return true;
}

static bool walk_seeds(struct walk *walk)
{
    const struct guess *guess = &walk->finding->guess;
    uint64_t walked[sizeof(float)] = {0, 1, 2, 3}; /* how far, at each phase */

    for (const struct seed *seed = guess->seeds; seed < guess->seeds + guess->count; seed++) {
        size_t phase = seed->offset % walk->width;
        uint64_t start;

        if (seed->offset < walked[phase])
            continue;
        if (!find_start(walk, seed->offset, walked[phase], &start) ||
            !walk_from(walk, start, seed->offset, walk->values.input->bytes))
            return false;
        walked[phase] = walk->values.at < walk->values.count ? walk->values.offsets[walk->values.at]
                                                             : UINT64_MAX;
    }
    return true;
}

bool extend_seeds(struct finding *finding, const struct stored *input, uint64_t filter_limit)
{
    const struct value_type *type = &value_types[finding->guess.seeds->form.type];
    struct walk *walk = allocate(1, sizeof *walk);

    if (!walk)
        return false;
    walk->finding = finding;
    walk->values.input = input;
    walk->values.width = walk->width = type->width;
    walk->length = type->key_length;
    bool good = keyset_build(&walk->set, &finding->guess, filter_limit);
    finding->census = walk->set.census;
    walk->missing = finding->census.nonzeros;
    good = good && walk_seeds(walk);
    free(walk->set.filter.words);
    free(walk);
    return good;
}

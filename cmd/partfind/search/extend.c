/* A walk goes through the values that are not zeros. A value matches if it lies in one of the
 * tensor's keys, either as the file has it or with the zeros dropped. A match adds its evidence to
 * a score, and any other value lowers that. As in BLAST's X-drop extension, a piece ends where its
 * score was highest, once the score has fallen far below that. */
#include "extend.h"

#include <stdlib.h>

#include "base/machine.h"
#include "keyset.h"
#include "nonzeros.h"

enum {
    KEY_SCORE = 8 * BIT, /* the most for a key's worth of values; as many misses cost the same */
    ENOUGH = 56 * BIT,   /* for a piece to count */
    DROP = 48 * BIT,     /* less, so that no stretch that would count is lost with a piece's tail */
    LEAP_COST = 24 * BIT, /* of more zeros in a row than so far; one false match cannot pay it */
    SHORT_ZEROS = 64,     /* bytes that cost nothing */
    LONG_RUN = 512,       /* bytes that match in a row, and so make a claim of their own */
    /* A compiler may interleave tensors tile by tile, and few tiles have a seed. So more pieces are
     * looked for on either side: for a few values, and if some are still missing, for as many as
     * the tensor has, within limits. */
    FIRST_PATIENCE = 1 << 10,
    LEAST_PATIENCE = 16 << 10,
    MOST_PATIENCE = 64 << 10,
    NEGLIGIBLE = 2048, /* one value in so many may be missing */
    AHEAD = 8,         /* keys, for the prefetch */
    RECENT_BITS = 10,
};

struct piece {
    uint64_t offset, end, longest_zeros;
    uint64_t matches, misses;
    uint64_t run_offset, run_bytes; /* of the latest run of matches */
    size_t earlier_claims, claims;  /* the size of the finding's, before this piece and now */
    int64_t score;
};

struct walk {
    struct finding *finding;
    struct keyset set;
    struct nonzeros values;
    struct piece piece, best; /* the latter is the former as it was at its highest score */
    bool in_piece, missed;
    uint64_t longest_zeros;            /* in the pieces that have counted */
    uint64_t found;                    /* the values in those */
    uint64_t idle;                     /* the misses since the last of those */
    uint64_t patience;                 /* how far to look for another, in values */
    uint64_t recent[1 << RECENT_BITS]; /* keys that have matched */
};

struct match {
    uint64_t key;
    size_t values; /* that it covers, from the current one on; 0 for a miss */
};

/* Tries the keys that hold the current value and some of the zeros around it. Its neighbours are
 * among the values from `from` to `to`. */
KERNEL_BODY struct match match_with_zeros(const struct walk *walk, size_t from, size_t to,
                                          size_t length)
{
    const struct nonzeros *values = &walk->values;
    size_t middle = length - 1, earliest = 0;
    uint64_t origin = nonzeros_offset(values) - middle * values->width;
    uint16_t near[2 * LONGEST_KEY] = {0};

    for (size_t i = from; i < to; i++) {
        uint64_t place = (values->offsets[i] - origin) >> __builtin_ctzll(values->width);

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
    bool no_zeros =
        to - from == 2 * length - 1 &&
        values->offsets[to - 1] - values->offsets[from] == (to - 1 - from) * values->width;
    struct match match = no_zeros ? (struct match){0} : match_with_zeros(walk, from, to, length);

    if (at + (AHEAD + 1) * length <= values->count)
        bloom_prefetch(walk->set.filter, key_at(values->symbols + at + AHEAD * length, length));
    for (size_t start = at + 1; !match.values && start-- > (walk->missed ? at : from);)
        if (start + length <= to &&
            bloom_has(walk->set.filter, key_at(values->symbols + start, length)))
            match = (struct match){key_at(values->symbols + start, length), start + length - at};
    return match;
}

/* A key that comes again proves no more, or else one false match would claim a whole pattern. */
KERNEL_BODY int evidence_of(struct walk *walk, struct match match, size_t length)
{
    uint64_t *recent = &walk->recent[match.key * HASH_GOLDEN >> (64 - RECENT_BITS)];
    int evidence = *recent == match.key
                       ? 0
                       : rarity_of(&walk->set.rarity, match.key, length) - walk->set.chance;

    *recent = match.key;
    return MIN(MAX(evidence, 0), (int)(match.values * KEY_SCORE / length));
}

static bool add_claim(struct walk *walk, uint64_t offset, uint64_t end, uint64_t strength)
{
    struct claim claim = {offset, end, strength, .finding = walk->finding};

    return buffer_append(&walk->finding->claims, &claim, sizeof claim);
}

static bool end_run(struct walk *walk, struct piece *piece)
{
    bool good = piece->run_bytes < LONG_RUN ||
                add_claim(walk, piece->run_offset, piece->end, piece->run_bytes);

    piece->run_bytes = 0;
    piece->claims = walk->finding->claims.size;
    return good;
}

/* A piece is a weaker claim than any long run, and the more so for its misses. */
static bool end_piece(struct walk *walk)
{
    struct piece *piece = &walk->best;

    walk->in_piece = false;
    walk->finding->claims.size = piece->score < ENOUGH ? piece->earlier_claims : piece->claims;
    if (piece->score < ENOUGH)
        return true;
    walk->idle = 0;
    walk->found += piece->matches + piece->misses;
    walk->longest_zeros = piece->longest_zeros;
    return end_run(walk, piece) &&
           add_claim(walk, piece->offset, piece->end,
                     (LONG_RUN - 1) * piece->matches / (piece->matches + piece->misses));
}

/* Adds the next values to the piece, with the zeros before each. */
static inline void take_values(struct piece *piece, const struct nonzeros *values, size_t count)
{
    for (size_t i = values->at; i < values->at + count; i++) {
        if (values->offsets[i] - piece->end > piece->longest_zeros) {
            piece->longest_zeros = values->offsets[i] - piece->end;
            piece->score -= LEAP_COST;
        }
        piece->end = values->offsets[i] + values->width;
    }
}

KERNEL_BODY bool add_match(struct walk *walk, struct match match, size_t length)
{
    uint64_t offset = nonzeros_offset(&walk->values);
    struct piece *piece = &walk->piece;

    if (!walk->in_piece) {
        size_t claims = walk->finding->claims.size;

        *piece = (struct piece){offset, offset, walk->longest_zeros, .earlier_claims = claims,
                                .claims = claims};
        walk->best = *piece;
        walk->in_piece = true;
    }
    piece->run_offset = piece->run_bytes ? piece->run_offset : offset;
    piece->run_bytes += match.values * walk->values.width;
    piece->matches += match.values;
    piece->score += evidence_of(walk, match, length);
    take_values(piece, &walk->values, match.values);
    if (piece->score >= walk->best.score)
        walk->best = *piece;
    return piece->score >= 0 || end_piece(walk);
}

static bool add_miss(struct walk *walk, size_t length)
{
    struct piece *piece = &walk->piece;

    if (!end_run(walk, piece))
        return false;
    piece->misses++;
    piece->score -= (int64_t)(KEY_SCORE / length);
    take_values(piece, &walk->values, 1);
    return piece->score >= MAX(walk->best.score - DROP, 0) || end_piece(walk);
}

KERNEL_BODY bool walk_values(struct walk *walk, size_t length)
{
    struct nonzeros *values = &walk->values;
    /* nonzeros_step_back may go further than it is asked to, by up to one read. */
    uint64_t most_idle = walk->patience + MIN(walk->patience, SYMBOLS_STEP);

    while (nonzeros_fill(values) && (walk->in_piece || walk->idle < most_idle)) {
        struct match match = match_value(walk, length);

        if (match.values ? !add_match(walk, match, length)
                         : walk->in_piece && !add_miss(walk, length))
            return false;
        walk->missed = !match.values;
        walk->idle += walk->missed;
        values->at += MAX(match.values, 1);
    }
    return !values->failed && (!walk->in_piece || end_piece(walk));
}

/* It goes to `end`, or until it has lost patience. */
static bool walk_from(struct walk *walk, const struct stored *input, uint64_t offset, uint64_t end)
{
    const struct value_type *type = walk->finding->census.type;

    nonzeros_start(&walk->values, input, type->width, offset, MIN(end, input->bytes));
    walk->idle = 0;
    walk->missed = false;
    memset(walk->recent, 0, sizeof walk->recent);
    return type->floats ? walk_values(walk, FLOAT_KEY) : walk_values(walk, INTEGER_KEY);
}

/* Steps back from a seed for as long as pieces turn up, but not below `floor`. What they claim is
 * dropped, since the walk forwards gives it without the cuts. */
static bool find_start(struct walk *walk, const struct stored *input, uint64_t floor,
                       uint64_t *start)
{
    struct buffer *claims = &walk->finding->claims;
    size_t known = claims->size;
    uint64_t found = walk->found;

    for (uint64_t end = UINT64_MAX, from; *start < end; claims->size = known, walk->found = found) {
        end = *start;
        if (!nonzeros_step_back(input, walk->finding->census.type->width, end, floor,
                                walk->patience, &from) ||
            !walk_from(walk, input, from, end + LONG_RUN))
            return false;
        for (size_t i = known / sizeof(struct claim); i < claims->size / sizeof(struct claim); i++)
            *start = MIN(*start, ((struct claim *)claims->data)[i].offset);
    }
    return true;
}

static bool walk_seeds(struct walk *walk, const struct stored *input, uint64_t patience)
{
    const struct finding *finding = walk->finding;
    uint64_t walked[sizeof(float)] = {0}; /* how far, at each phase */

    walk->patience = patience;
    for (size_t i = 0; i < finding->seed_count; i++) {
        uint64_t start = finding->seeds[i].offset;
        uint64_t *reached = &walked[start % finding->census.type->width];

        if (start < *reached)
            continue;
        if (!find_start(walk, input, *reached, &start) ||
            !walk_from(walk, input, start, UINT64_MAX))
            return false;
        *reached =
            walk->values.at < walk->values.count ? nonzeros_offset(&walk->values) : UINT64_MAX;
    }
    return true;
}

bool extend_seeds(struct finding *finding, const struct stored *input, uint64_t filter_limit)
{
    struct walk *walk = allocate(1, sizeof *walk);
    uint64_t nonzeros = finding->census.nonzeros;
    size_t wholes = finding->claims.size;

    if (!walk)
        return false;
    walk->finding = finding;
    walk->longest_zeros = SHORT_ZEROS;
    bool good =
        keyset_build(&walk->set, finding, filter_limit) && walk_seeds(walk, input, FIRST_PATIENCE);
    if (good && walk->found < nonzeros - nonzeros / NEGLIGIBLE) {
        finding->claims.size = wholes;
        good = walk_seeds(walk, input, MIN(MAX(nonzeros, LEAST_PATIENCE), MOST_PATIENCE));
    }
    free(walk->set.filter.words);
    free(walk);
    return good;
}

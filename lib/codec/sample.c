/* Every piece gets a guess and a random key. A stratum's sample is its pieces with the lowest keys,
 * and measures only how wrong its guesses are: the difference estimator of survey sampling. */
#include "codec/sample.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"

/* How wrong the guesses of a stratum may be as a whole, in spreads, if none of it is measured. */
#define UNMEASURED_BIAS 2.5

/* What the variance of the total would gain if a stratum lost one piece of its sample. Dropping
 * where that is least gives Neyman's allocation. */
static double loss_of_one(const struct stratum *stratum)
{
    double kept = (double)stratum->kept, variance = stratum->spreads * stratum->spreads;

    return stratum->kept > 1 ? variance / (kept * (kept - 1))
                             : variance * UNMEASURED_BIAS * UNMEASURED_BIAS;
}

/* However small a stream is, it keeps a piece. So does a stratum, while such pieces are few: it may
 * yet grow large, and its threshold never rises again. */
static void evict(struct sample *sample)
{
    struct drawn *worst = NULL, *end = sample->drawn + sample->count;
    size_t lone = 0;

    for (const struct drawn *one = sample->drawn; one < end; one++)
        lone += one->stratum && one->stratum->kept == 1;
    size_t least = lone < sample->capacity / 8;
    for (struct drawn *one = sample->drawn; one < end; one++)
        if (one->stratum && one->stratum->kept > least && sample->kept[one->piece.stream] > 1 &&
            (!worst || (one->stratum == worst->stratum
                            ? one->random_key > worst->random_key
                            : loss_of_one(one->stratum) < loss_of_one(worst->stratum))))
            worst = one;
    if (!worst)
        return;
    worst->stratum->kept--;
    sample->kept[worst->piece.stream]--;
    worst->stratum->threshold = worst->random_key;
    buffer_free(&worst->piece.memory);
    *worst = sample->drawn[--sample->count];
    sample->whole = false;
}

static bool measure_piece(void *context, const struct piece *piece, void *guess)
{
    const struct sample *sample = context;

    *(struct guess *)guess =
        piece_bytes(piece).size == sample->piece_size ? guess_piece(piece) : (struct guess){0};
    return true;
}

static bool offer(void *context, struct piece *piece, const void *result)
{
    struct sample *sample = context;
    const struct guess *guess = result;
    struct drawn drawn = {*piece, *guess,
                          .random_key = splitmix64(sample->seed + sample->offered++)};

    sample->bytes[piece->stream] += piece_bytes(piece).size;
    sample->drifts[piece->stream] += guess->drift;
    if (piece_bytes(piece).size < sample->piece_size) {
        sample->tails++;
    } else {
        drawn.stratum = &sample->strata[piece->stream][guess->stratum];
        drawn.stratum->pieces++;
        drawn.stratum->guesses += guess->packed;
        drawn.stratum->spreads += guess->spread;
        if (drawn.random_key > drawn.stratum->threshold)
            return true;
        drawn.stratum->kept++;
        sample->kept[piece->stream]++;
    }
    sample->drawn[sample->count++] = drawn;
    piece->memory = (struct buffer){0};
    if (sample->count - sample->tails > sample->capacity)
        evict(sample);
    return true;
}

/* The first stage takes two pieces of a stratum if there are two, so that it has a variance. */
static void assign_stages(struct sample *sample)
{
    const struct drawn *end = sample->drawn + sample->count;

    for (struct drawn *one = sample->drawn; one < end; one++) {
        size_t rank = 0;

        for (const struct drawn *other = sample->drawn; one->stratum && other < end; other++)
            rank += other->stratum == one->stratum && other->random_key < one->random_key;
        while (rank >= 2 && rank << (SAMPLE_STAGES - 1 - one->stage) >= one->stratum->kept)
            one->stage++;
    }
}

struct sample *sample_draw(struct streams streams, struct sample_settings settings,
                           size_t piece_size, size_t history, int threads)
{
    struct sample *sample = allocate(1, sizeof *sample);
    struct block_job job = {
        .size = piece_size,
        .history = history,
        .measure = measure_piece,
        .collect = offer,
        .context = sample,
        .result_size = sizeof(struct guess),
    };

    if (!sample)
        return NULL;
    sample->piece_size = piece_size;
    sample->capacity = (size_t)MIN(MAX(settings.size / piece_size, 1), MOST_DRAWN);
    sample->seed = splitmix64(settings.seed);
    sample->whole = true;
    for (size_t i = 0; i < (size_t)MOST_STREAMS * STRATA; i++)
        sample->strata[i / STRATA][i % STRATA].threshold = UINT64_MAX;
    if (!pieces_run(streams, &job, threads)) {
        sample_free(sample);
        return NULL;
    }
    assign_stages(sample);
    return sample;
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; sample && i < sample->count; i++)
        buffer_free(&sample->drawn[i].piece.memory);
    free(sample);
}

/* Of the measured pieces of a stratum, in shares of a piece. */
struct moments {
    double count, sum, squares;
};

/* Returns the sum over the stream's short pieces. `weight` says how much of a guess to take off. */
static double add_up(const struct sample *sample, size_t stream, int stage, const double *values,
                     double weight, struct moments strata[STRATA], struct moments *all)
{
    double tails = 0;

    for (size_t i = 0; i < sample->count; i++) {
        const struct drawn *one = &sample->drawn[i];

        if (one->piece.stream != stream || one->stage > stage)
            continue;
        if (!one->stratum) {
            tails += values[i];
            continue;
        }
        double residual = values[i] / (double)sample->piece_size - weight * one->guess.packed;
        struct moments *moments = &strata[one->guess.stratum];
        *moments = (struct moments){moments->count + 1, moments->sum + residual,
                                    moments->squares + residual * residual};
        *all = (struct moments){all->count + 1, all->sum + residual, 0};
    }
    return tails;
}

/* A sample that agrees with itself may have missed a few pieces that do not. So each stratum's
 * variance includes one more observation, which lies the stratum's whole spread from the mean. */
static double variance_of(const struct stratum *stratum, struct moments measured)
{
    double all = (double)stratum->pieces, count = measured.count, spread = stratum->spreads / all;

    if (count == 0)
        return pow(UNMEASURED_BIAS * stratum->spreads, 2);
    double scatter = fmax(measured.squares - measured.sum * measured.sum / count, 0);
    return all * (all - count) / count * (scatter + spread * spread) / count;
}

/* The mean residual of a stratum, or if none of it is measured, that of the most similar one. */
static double mean_residual(const struct moments strata[STRATA], size_t wanted)
{
    size_t nearest = wanted;

    for (size_t i = 0; i < STRATA; i++)
        if (strata[i].count > 0 && (strata[nearest].count == 0 ||
                                    strata_distance(i, wanted) < strata_distance(nearest, wanted)))
            nearest = i;
    return strata[nearest].sum / fmax(strata[nearest].count, 1);
}

struct total sample_packed(const struct sample *sample, size_t stream, int stage,
                           const double *packed)
{
    struct moments strata[STRATA] = {0}, all = {0};
    double tails = add_up(sample, stream, stage, packed, 1, strata, &all);
    double sum = 0, variance = 0, fourth = 0;

    for (size_t i = 0; i < STRATA; i++) {
        const struct stratum *stratum = &sample->strata[stream][i];

        if (!stratum->pieces)
            continue;
        double own = variance_of(stratum, strata[i]);
        sum += fmax(stratum->guesses + (double)stratum->pieces * mean_residual(strata, i), 0);
        variance += own;
        fourth += own * own / (strata[i].count + 2);
    }
    /* Student's t, with Satterthwaite's degrees of freedom. */
    double t = 1.96 + (variance > 0 ? 2.4 * fourth / (variance * variance) : 0);
    return (struct total){tails + sum * (double)sample->piece_size,
                          t * sqrt(variance) * (double)sample->piece_size};
}

double sample_scale(const struct sample *sample, size_t stream, int stage, const double *values)
{
    struct moments strata[STRATA] = {0}, all = {0};
    double tails = add_up(sample, stream, stage, values, 0, strata, &all), sum = 0;

    for (size_t i = 0; i < STRATA; i++) {
        const struct moments *measured = strata[i].count > 0 ? &strata[i] : &all;

        sum += (double)sample->strata[stream][i].pieces * measured->sum / fmax(measured->count, 1);
    }
    return tails + sum * (double)sample->piece_size;
}

bool sample_is_enough(struct total total, uint64_t bytes)
{
    return total.error <= 0.003 * (double)bytes;
}

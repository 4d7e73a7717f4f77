/* The size of a packed file from a sample of its segments. The plan expects a size for each, and a
 * systematic sample in proportion to that corrects their sum. So a cast, which takes next to
 * nothing, is seldom coded, and the error does not depend on how the kinds of tensors are mixed. */
#include <math.h>
#include <stdlib.h>

#include "io/progress.h"
#include "packer.h"

/* Up to this much is coded whole. A byte without a type counts as several, since zstd is so much
 * slower than the codings of numbers. */
enum { EXACT_LIMIT = 128 << 20, UNTYPED_WEIGHT = 4 };

/* The points are doubled until the 95% interval is within this share of the size: once in any case,
 * and further while they meet at most one segment in so many. */
enum { FEWEST_POINTS = 64, SEGMENTS_PER_POINT = 6, ROUGH_POINTS = 8 };
#define TOLERANCE 0.03

/* About what a segment takes beside its pieces, with its entry in the index, and what a command
 * takes. */
enum { SEGMENT_COST = 40, COMMAND_COST = 6 };

/* No piece is expected to take less, in case its trial has missed some changes. */
#define LEAST_SHARE 0.002

/* What lies between two points may be unlike both. That counts as one more difference, of this
 * share of the mean. */
#define UNSEEN_JUMP 0.25

struct estimator {
    const struct plan *plan;
    double expected, first_point; /* in expected bytes */
    struct sampled {
        unsigned points;
        double ratio; /* of its size to the expected one; 0 until it is coded */
    } * segments;
};

static double expected_size(const struct plan *plan, const struct planned_segment *segment)
{
    const struct planned_piece *pieces = plan_piece(plan, segment->first_piece);
    double size = SEGMENT_COST + COMMAND_COST * (double)segment->piece_count;

    for (size_t i = 0; i < segment->piece_count; i++)
        if (pieces[i].command.kind == LITERAL)
            size += fmax(pieces[i].share, LEAST_SHARE) * (double)pieces[i].command.size;
    return size;
}

double expected_total(const struct plan *plan)
{
    double total = 0;

    for (size_t i = 0; i < plan_segment_count(plan); i++)
        total += expected_size(plan, plan_segment(plan, i));
    return total;
}

static struct sampled *sampled(const struct estimator *estimator,
                               const struct planned_segment *segment)
{
    return &estimator->segments[segment - plan_segment(estimator->plan, 0)];
}

/* Twice as many points include the earlier ones. */
static void place_points(const struct estimator *estimator, unsigned count)
{
    double spacing = estimator->expected / count, position = -estimator->first_point;

    for (size_t i = 0; i < plan_segment_count(estimator->plan); i++) {
        double before = floor(position / spacing);

        position += expected_size(estimator->plan, plan_segment(estimator->plan, i));
        estimator->segments[i].points = (unsigned)(floor(position / spacing) - before);
    }
}

static bool is_wanted(void *estimator, const struct planned_segment *segment)
{
    return sampled(estimator, segment)->points && sampled(estimator, segment)->ratio == 0;
}

static bool note_size(void *context, const struct encoded *encoded)
{
    enum { INDEX_ENTRY_SIZE = 8 };
    const struct estimator *estimator = context;
    size_t framing = encoded->planned->is_later_slice ? 0 : RECORD_OVERHEAD + INDEX_ENTRY_SIZE;

    sampled(estimator, encoded->planned)->ratio =
        (double)(framing + encoded->payload.size + encoded->body.size) /
        expected_size(estimator->plan, encoded->planned);
    return true;
}

/* The variance of a systematic sample comes from the differences between neighbours. */
static void sum_up(const struct estimator *estimator, struct estimate *estimate)
{
    double points = 0, sum = 0, last = 0, jumps = 0;

    for (size_t i = 0; i < plan_segment_count(estimator->plan); i++) {
        struct sampled own = estimator->segments[i];

        if (!own.points)
            continue;
        jumps += points > 0 ? (own.ratio - last) * (own.ratio - last) : 0;
        last = own.ratio;
        points += own.points;
        sum += own.points * own.ratio;
    }
    double mean = sum / points, unseen = UNSEEN_JUMP * mean;
    estimate->packed = (uint64_t)(mean * estimator->expected);
    estimate->error = 2 * sqrt((jumps + unseen * unseen) / 2) / points * estimator->expected;
}

static bool estimate_segments(const struct packer *packer, unsigned fewest_points,
                              size_t most_points, struct estimate *estimate)
{
    struct estimator estimator = {.plan = &packer->plan, .expected = expected_total(&packer->plan)};
    struct segment_user user = {.wants = is_wanted, .use = note_size, .context = &estimator};
    size_t count = plan_segment_count(&packer->plan);
    bool good = (estimator.segments = allocate(count, sizeof *estimator.segments));

    estimator.first_point = estimator.expected / fewest_points / 3;
    for (unsigned points = fewest_points; good && points <= most_points; points *= 2) {
        place_points(&estimator, points);
        good = packer_encode(packer, user);
        sum_up(&estimator, estimate);
        if (estimate->error <= TOLERANCE * (double)estimate->packed)
            break;
    }
    free(estimator.segments);
    return good;
}

bool estimate_roughly(const struct packer *packer, uint64_t *size)
{
    struct estimate estimate = {0};
    bool good = estimate_segments(packer, ROUGH_POINTS, ROUGH_POINTS, &estimate);

    *size = estimate.packed;
    return good;
}

static uint64_t work_to_code(const struct plan *plan)
{
    uint64_t work = 0;

    for (size_t i = 0; i < plan_piece_count(plan); i++) {
        const struct command *command = &plan_piece(plan, i)->command;

        if (command->kind == LITERAL)
            work += command->size * (command->type == UNTYPED ? UNTYPED_WEIGHT : 1);
    }
    return work;
}

bool wpk_estimate(const struct packing *packing, struct estimate *estimate)
{
    struct packer packer;
    bool good = packer_open(&packer, packing);

    *estimate = (struct estimate){.bytes = packing->source->size};
    if (good && work_to_code(&packer.plan) > EXACT_LIMIT) {
        good = plan_slice(&packer.plan, packer.threads) &&
               estimate_segments(
                   &packer, FEWEST_POINTS,
                   MAX(2 * FEWEST_POINTS, plan_segment_count(&packer.plan) / SEGMENTS_PER_POINT),
                   estimate);
        good = good && packer_add_framing(&packer, &estimate->packed);
    } else if (good) {
        progress_expect(estimate->bytes);
        good = packer_write(&packer, counting_sink(&estimate->packed));
    }
    packer_close(&packer);
    return good;
}

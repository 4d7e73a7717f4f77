/* The size of a packed file from a sample of its segments. The plan expects a size for each, and a
 * systematic sample in proportion to that corrects their sum. So a cast, which takes next to
 * nothing, is seldom coded, and the error does not depend on how the kinds of tensors are mixed. */
#include <math.h>

#include "packer.h"

enum { EXACT_LIMIT = 128 << 20, SAMPLE_POINTS = 64 };

/* About what a segment takes beside its pieces, with its entry in the index, and what a command
 * takes. */
enum { SEGMENT_COST = 40, COMMAND_COST = 6 };

/* No piece is expected to take less, in case its trial has missed some changes. */
#define LEAST_SHARE 0.002

/* What lies between two points may be unlike both. That counts as one more difference, this large.
 */
#define UNSEEN_JUMP 0.25

struct estimator {
    const struct plan *plan;
    double spacing;
    double passed; /* of the expected bytes, up to the segment that is looked at */

    size_t given;  /* the number of the next segment that may be handed over */
    double summed; /* of the expected bytes, up to that one */
    double points, ratios, last_ratio, jumps;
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

/* Moves `position` past a segment, and returns how many points of the sample lie in it. */
static double pass_over(const struct estimator *estimator, const struct planned_segment *segment,
                        double *position)
{
    double before = round(*position / estimator->spacing);

    *position += expected_size(estimator->plan, segment);
    return round(*position / estimator->spacing) - before;
}

static bool is_sampled(void *context, const struct planned_segment *segment)
{
    struct estimator *estimator = context;

    return pass_over(estimator, segment, &estimator->passed) > 0;
}

static bool add_sample(void *context, const struct encoded *encoded)
{
    enum { INDEX_ENTRY_SIZE = 8 };
    struct estimator *estimator = context;
    const struct planned_segment *segment;
    double points;

    do {
        segment = plan_segment(estimator->plan, estimator->given++);
        points = pass_over(estimator, segment, &estimator->summed);
    } while (segment != encoded->planned);
    double ratio =
        (double)(RECORD_OVERHEAD + encoded->payload.size + encoded->body.size + INDEX_ENTRY_SIZE) /
        expected_size(estimator->plan, segment);
    if (estimator->points > 0)
        estimator->jumps += (ratio - estimator->last_ratio) * (ratio - estimator->last_ratio);
    estimator->last_ratio = ratio;
    estimator->points += points;
    estimator->ratios += points * ratio;
    return true;
}

/* The variance of a systematic sample comes from the differences between neighbours. */
static bool estimate_from_sample(const struct packer *packer, struct estimate *estimate)
{
    struct estimator estimator = {.plan = &packer->plan};
    double expected = 0;

    for (size_t i = 0; i < plan_segment_count(&packer->plan); i++)
        expected += expected_size(&packer->plan, plan_segment(&packer->plan, i));
    estimator.spacing = expected / SAMPLE_POINTS;
    if (!packer_encode(packer, (struct segment_user){
                                   .wants = is_sampled, .use = add_sample, .context = &estimator}))
        return false;
    estimate->packed =
        (uint64_t)(estimator.ratios / estimator.points * expected) + packer->names.size;
    estimate->error =
        2 * sqrt((estimator.jumps + UNSEEN_JUMP * UNSEEN_JUMP) / 2) / estimator.points * expected;
    return true;
}

bool wpk_estimate(const struct packing *packing, struct estimate *estimate)
{
    struct packer packer;
    bool good = packer_open(&packer, packing);
    uint64_t uncopied = 0;

    *estimate = (struct estimate){.bytes = packing->source->size};
    for (size_t i = 0; good && i < plan_segment_count(&packer.plan); i++)
        uncopied += plan_segment(&packer.plan, i)->uncopied;
    good =
        good && (uncopied > EXACT_LIMIT ? estimate_from_sample(&packer, estimate)
                                        : packer_write(&packer, counting_sink(&estimate->packed)));
    packer_close(&packer);
    return good;
}

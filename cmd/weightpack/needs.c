/* Which files of the base an update needs. Each is one more that must stay as it is, so the update
 * does without those that together save it under 1%. The savings are measured, by coding what
 * refers to a file both with the base and without. */
#include <math.h>
#include <stdlib.h>

#include "packer.h"

#define LEAST_SAVING 0.01

/* A copy is sure to save, and is always measured. Of all else that refers to a file, the first so
 * many bytes are, and then a sample at this spacing. */
enum { MEASURED_WHOLE = 4 << 20, SAMPLE_SPACING = 16 << 20 };

struct account {
    size_t file;
    bool is_used;
    uint64_t bytes; /* that refer to it, other than copies */
    double saving;
};

struct audit {
    const struct plan *plan;
    struct account *accounts;
    double enough; /* a saving that need not be measured further */
    struct panels panels;
    struct encoded encoded;
    struct encode_space space;
};

/* The files that a piece may refer to are those from `first` to before `end`. */
struct file_range {
    size_t first, end;
};

static struct file_range files_of_values(const struct plan *plan, const struct planned_piece *piece)
{
    uint64_t source = piece->command.from.source;

    if (!piece_refers(piece) || !piece->command.from.in_base)
        return (struct file_range){0};
    return (struct file_range){files_find(plan->base.files, source),
                               files_find(plan->base.files, source + piece_extent(piece) - 1) + 1};
}

static struct file_range files_of_patch(const struct plan *plan, const struct planned_piece *piece)
{
    size_t file = piece->patch.size ? files_find(plan->base.files, piece->patch.source) : 0;

    return (struct file_range){file, file + (piece->patch.size > 0)};
}

/* Returns a flag for each file of the base, for the caller to free. */
static bool *find_used(const struct plan *plan)
{
    bool *is_used = allocate(files_count(plan->base.files) + 1, sizeof *is_used);

    for (size_t i = 0; is_used && i < plan_piece_count(plan); i++) {
        struct file_range ranges[] = {files_of_values(plan, plan_piece(plan, i)),
                                      files_of_patch(plan, plan_piece(plan, i))};

        for (size_t j = 0; j < LENGTH(ranges); j++)
            memset(is_used + ranges[j].first, true, ranges[j].end - ranges[j].first);
    }
    return is_used;
}

/* What some pieces take as a segment of their own. */
static bool measure(struct audit *audit, struct planned_piece *pieces, size_t count, size_t size,
                    double *packed)
{
    struct plan plan = *audit->plan;
    struct planned_segment segment = {.offset = pieces->command.offset,
                                      .last_use = pieces->command.offset,
                                      .size = size,
                                      .uncopied = size,
                                      .piece_count = count};

    plan.pieces.data = pieces;
    audit->encoded.planned = &segment;
    bool good = encode_segment(&(struct encoding){.plan = &plan,
                                                  .panels = &audit->panels,
                                                  .encoded = &audit->encoded,
                                                  .space = &audit->space});
    audit->encoded.planned = NULL;
    *packed = (double)(audit->encoded.payload.size + audit->encoded.body.size);
    return good;
}

/* How many times these bytes count in the sample; 0 if they are not in it. */
static double weight_of(struct account *account, size_t size)
{
    uint64_t before = account->bytes, after = account->bytes += size;

    if (before < MEASURED_WHOLE)
        return 1;
    return (before + SAMPLE_SPACING / 2) / SAMPLE_SPACING ==
                   (after + SAMPLE_SPACING / 2) / SAMPLE_SPACING
               ? 0
               : (double)SAMPLE_SPACING / (double)size;
}

/* For one piece, or a run of them that has a patch. A copy that spans files counts for each. */
static bool add_saving(struct audit *audit, struct planned_piece *pieces)
{
    struct file_range files =
        (pieces->patch.size ? files_of_patch : files_of_values)(audit->plan, pieces);
    struct planned_piece alone = {.command = {.offset = pieces->command.offset,
                                              .size = MAX(pieces->command.size, pieces->patch.size),
                                              .type = pieces->command.type},
                                  .row = pieces->row};
    bool has_copy = false, is_settled = true;
    double with, without;

    for (size_t i = files.first; i < files.end; i++)
        is_settled &= audit->accounts[i].saving >= audit->enough;
    for (size_t i = 0; i < piece_span(pieces); i++)
        has_copy |= pieces[i].command.kind == COPY;
    double weight = is_settled ? 0
                    : has_copy ? 1
                               : weight_of(&audit->accounts[files.first], alone.command.size);
    if (weight == 0)
        return true;
    if (!measure(audit, pieces, piece_span(pieces), alone.command.size, &with) ||
        !measure(audit, &alone, 1, alone.command.size, &without))
        return false;
    for (size_t i = files.first; i < files.end; i++)
        audit->accounts[i].saving += weight * fmax(without - with, 0);
    return true;
}

static int by_saving(const void *first, const void *second)
{
    const struct account *a = first, *b = second;

    if (a->saving != b->saving)
        return a->saving < b->saving ? -1 : 1;
    return (a->file > b->file) - (a->file < b->file);
}

static bool measure_savings(const struct plan *plan, struct account *accounts, double enough)
{
    struct audit *audit = allocate(1, sizeof *audit);
    bool good = audit;

    if (!good)
        return false;
    audit->plan = plan;
    audit->accounts = accounts;
    audit->enough = enough;
    audit->panels = PANELS_EMPTY;
    for (size_t i = 0; good && i < plan_piece_count(plan); i += piece_span(plan_piece(plan, i)))
        good = add_saving(audit, plan_piece(plan, i));
    panels_free(&audit->panels);
    encoded_free(&audit->encoded);
    encode_space_free(&audit->space);
    free(audit);
    return good;
}

/* The plan expects too much of bytes without a type, which serves as a bound. Only if a file saves
 * less than 1% of that is the size estimated. */
static bool choose_left_out(struct packer *packer, struct account *accounts, size_t count)
{
    struct plan *plan = &packer->plan;
    double enough = LEAST_SAVING * expected_total(plan), total = 0;
    bool any_is_small = false, must_plan_again = false;
    uint64_t size;

    if (!measure_savings(plan, accounts, enough))
        return false;
    for (size_t i = 0; i < count; i++)
        any_is_small |= accounts[i].is_used && accounts[i].saving < enough;
    if (!any_is_small)
        return true;
    if (!estimate_roughly(packer, &size) || !(plan->is_left_out = allocate(count, sizeof(bool))))
        return false;
    qsort(accounts, count, sizeof *accounts, by_saving);
    for (size_t i = 0;
         i < count && (total += accounts[i].saving) < fmin(LEAST_SAVING * (double)size, enough);
         i++) {
        plan->is_left_out[accounts[i].file] = true;
        must_plan_again |= accounts[i].is_used;
    }
    return !must_plan_again || plan_segments(plan);
}

bool packer_choose_needs(struct packer *packer)
{
    const struct buffer *files = packer->plan.base.files;
    size_t count = files_count(files);
    struct account *accounts = allocate(count + 1, sizeof *accounts);
    bool *is_used = accounts ? find_used(&packer->plan) : NULL;

    for (size_t i = 0; is_used && i < count; i++)
        accounts[i] = (struct account){.file = i, .is_used = is_used[i]};
    bool good = is_used && choose_left_out(packer, accounts, count);
    free(accounts);
    free(is_used);
    good = (is_used = good ? find_used(&packer->plan) : NULL);
    for (size_t i = 0; good && i < count; i++)
        good = !is_used[i] || files_add(&packer->header.base_files, *files_at(files, i));
    free(is_used);
    return good;
}

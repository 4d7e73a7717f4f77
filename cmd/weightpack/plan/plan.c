/* Cutting the regions into pieces, at their copies, and gathering the pieces into segments. */
#include "plan.h"

#include <stdlib.h>

#include "patches.h"
#include "relatives.h"

/* A segment ends once it has so many bytes to code, but in the midst of bytes without a type only
 * at its limit: a chain of dictionaries must break every few segments, which costs. Typing by
 * classes may make three commands of a piece. */
enum { BLOCK = 2 << 20, FULL = 3 << 19, MOST_PIECES = COMMAND_LIMIT / 4 };

/* A tensor of this size shares no segment with other bytes, unless it is a copy. */
enum { LARGE_TENSOR = 512 << 10 };

/* Where most values are as in the relative, a shorter copy saves less than the tables that the
 * blocks around it would need. */
enum { LEAST_COPY_BESIDE_RELATIVE = 256 << 10 };

/* A region's sample also has its copies and its zeros, so what lies between those takes more than
 * the sample says. It is expected to take at least this share of its bytes. */
#define LEAST_SHARE_BETWEEN_COPIES 0.25f

struct planner {
    struct plan *plan;
    struct relatives *relatives;
    struct patcher *patcher;
    size_t copy; /* the first of the region */

    const struct region *region;
    struct relation relation;
    const struct region *large; /* the tensor that the last segment is reserved for, or NULL */
};

static bool needs_new_segment(const struct planner *planner, const struct planned_piece *piece,
                              bool is_large)
{
    size_t count = plan_segment_count(planner->plan);
    const struct planned_segment *last = count ? plan_segment(planner->plan, count - 1) : NULL;
    bool goes_on =
        planner->region->type == UNTYPED && piece->command.offset > planner->region->offset;

    return !last || last->size + piece->command.size > SEGMENT_LIMIT ||
           (last->uncopied >= FULL && !goes_on) || last->piece_count == MOST_PIECES ||
           (planner->large ? planner->large != planner->region
                           : is_large && last->offset < planner->region->offset);
}

static void close_segment(const struct planner *planner)
{
    patcher_plan(planner->patcher,
                 plan_segment(planner->plan, plan_segment_count(planner->plan) - 1));
    plan_close_segment(planner->plan);
}

static bool add_piece(struct planner *planner, struct planned_piece piece)
{
    struct plan *plan = planner->plan;
    bool is_large = piece.command.kind == LITERAL && piece.command.type != UNTYPED &&
                    planner->region->size >= LARGE_TENSOR;

    if (needs_new_segment(planner, &piece, is_large)) {
        struct planned_segment next = {.offset = piece.command.offset,
                                       .last_use = piece.command.offset,
                                       .first_piece = plan_piece_count(plan)};

        if (next.offset)
            close_segment(planner);
        if (!buffer_append(&plan->segments, &next, sizeof next))
            return false;
        planner->large = NULL;
    }
    struct planned_segment *segment = plan_segment(plan, plan_segment_count(plan) - 1);
    plan_settle_depth(plan, &piece, 0);
    planner->large = is_large ? planner->region : planner->large;
    segment->size += piece.command.size;
    segment->uncopied += piece.command.kind == LITERAL ? piece.command.size : 0;
    segment->piece_count++;
    return buffer_append(&plan->pieces, &piece, sizeof piece);
}

/* Numbers are cut into blocks of one size, in whole rows if those are short. */
static size_t block_size(const struct region *region, uint64_t left)
{
    if (region->type == UNTYPED)
        return (size_t)MIN(left, BLOCK);
    uint64_t unit = region_unit(region), blocks = (left - 1) / BLOCK + 1;

    unit *= region->row && region->row * unit <= BLOCK / 8 ? region->row : 1;
    return (size_t)MIN(((left + blocks - 1) / blocks + unit - 1) / unit * unit, left);
}

static struct planned_piece piece_at(const struct planner *planner, uint64_t offset, uint64_t end)
{
    const struct region *region = planner->region;

    return (struct planned_piece){.command = {.offset = offset,
                                              .size = block_size(region, end - offset),
                                              .type = region->type},
                                  .row = (size_t)MIN(region->row, SEGMENT_LIMIT),
                                  .plain_share = planner->relation.plain_share,
                                  .share =
                                      MAX(planner->relation.plain_share, planner->relation.share)};
}

static bool add_uncopied(struct planner *planner, uint64_t offset, uint64_t end)
{
    const struct region *region = planner->region;
    uint64_t shared_end = region->offset + planner->relation.shared;

    while (offset < end) {
        struct planned_piece piece =
            piece_at(planner, offset, offset < shared_end ? MIN(end, shared_end) : end);

        if ((piece.has_relative = offset < shared_end)) {
            piece.command.from = reference_after(planner->relation.from,
                                                 (offset - region->offset) / region_unit(region));
            piece.share = planner->relation.share;
        }
        if (!add_piece(planner, piece))
            return false;
        offset += piece.command.size;
    }
    return true;
}

static bool add_copy(struct planner *planner, const struct copy *copy)
{
    for (uint64_t done = 0; done < copy->size;) {
        struct planned_piece piece =
            piece_at(planner, copy->offset + done, copy->offset + copy->size);

        piece.command.kind = copy->origin == FROM_ZEROS ? ZEROS : COPY;
        piece.command.from =
            (struct reference){.source = copy->source + done, .in_base = copy->origin == FROM_BASE};
        if (!add_piece(planner, piece))
            return false;
        done += piece.command.size;
    }
    return true;
}

/* The next copy of the region, or NULL. */
static const struct copy *copy_in_region(const struct planner *planner, size_t number)
{
    const struct buffer *copies = &planner->plan->repeats.copies;
    const struct copy *copy =
        number < copies->size / sizeof *copy ? (struct copy *)copies->data + number : NULL;

    return copy && copy->offset < planner->region->offset + planner->region->size ? copy : NULL;
}

bool plan_leaves_out(const struct plan *plan, uint64_t offset, uint64_t size)
{
    if (!plan->is_left_out)
        return false;
    size_t first = files_find(plan->base.files, offset);
    return memchr(plan->is_left_out + first, true,
                  files_find(plan->base.files, offset + size - 1) + 1 - first);
}

static bool is_usable(const struct planner *planner, const struct copy *copy)
{
    if (copy->origin == FROM_BASE)
        return !plan_leaves_out(planner->plan, copy->source, copy->size);
    return copy->origin != FROM_ORIGINAL || copy->source >= planner->region->offset ||
           plan_depth(planner->plan, copy->source, copy->size) < DEPTH_LIMIT;
}

static bool add_region(struct planner *planner)
{
    const struct region *region = planner->region;
    const struct copy *copy = copy_in_region(planner, planner->copy);
    bool is_one_copy = copy && copy->size == region->size && is_usable(planner, copy);
    uint64_t offset = region->offset;

    planner->relation = (struct relation){.plain_share = 1, .share = 1};
    if (!relatives_next(planner->relatives, is_one_copy ? NULL : &planner->relation))
        return false;
    for (; copy; copy = copy_in_region(planner, ++planner->copy)) {
        if (!is_usable(planner, copy) ||
            (planner->relation.is_mostly_same && region->type != UNTYPED &&
             copy->size < LEAST_COPY_BESIDE_RELATIVE))
            continue;
        planner->relation.share = MAX(planner->relation.share, LEAST_SHARE_BETWEEN_COPIES);
        if (!add_uncopied(planner, offset, copy->offset) || !add_copy(planner, copy))
            return false;
        offset = copy->offset + copy->size;
    }
    return add_uncopied(planner, offset, region->offset + region->size);
}

bool plan_segments(struct plan *plan)
{
    struct planner planner = {.plan = plan};
    bool good =
        (planner.relatives = relatives_create(plan)) && (planner.patcher = patcher_create(plan));

    plan->pieces.size = plan->segments.size = 0;
    for (size_t i = 0; good && i < plan->regions.count; i++) {
        planner.region = region_at(&plan->regions, i);
        good = add_region(&planner);
    }
    if (good && plan->segments.size)
        close_segment(&planner);
    patcher_free(planner.patcher);
    relatives_free(planner.relatives);
    return good;
}

void plan_free(struct plan *plan)
{
    regions_free(&plan->regions);
    regions_free(&plan->base);
    repeats_free(&plan->repeats);
    free(plan->is_left_out);
    buffer_free(&plan->pieces);
    buffer_free(&plan->segments);
}

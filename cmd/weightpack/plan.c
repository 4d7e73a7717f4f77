/* Cutting a file into segments, at its regions and its copies. */
#include "base/error.h"
#include "segment.h"

/* A segment ends once it is full, and so has less than one more block. */
enum { BLOCK = 2 << 20, FULL = 3 << 19, MOST_PIECES = COMMAND_LIMIT / 2 };

/* Numbers are cut into blocks of one size, in whole rows if those are short. */
static uint64_t block_size(const struct region *region, uint64_t left)
{
    if (region->type == UNTYPED)
        return MIN(left, BLOCK);
    uint64_t unit = number_types[region->type].size, blocks = (left - 1) / BLOCK + 1;

    unit *= region->row && region->row * unit <= BLOCK / 8 ? region->row : 1;
    return MIN(((left + blocks - 1) / blocks + unit - 1) / unit * unit, left);
}

static struct command next_piece(const struct planner *planner)
{
    const struct first_pass *first_pass = planner->first_pass;
    const struct region *region = region_at(&first_pass->regions, planner->region);
    const struct copy *copy = planner->copy < first_pass->repeats.copies.size / sizeof *copy
                                  ? (struct copy *)first_pass->repeats.copies.data + planner->copy
                                  : NULL;
    const char *name = region_name(&first_pass->regions, region);
    uint64_t end = MIN(region->offset + region->size, copy ? copy->offset : UINT64_MAX);

    if (copy && copy->offset == planner->offset)
        return (struct command){copy->from_base ? BASE_COPY : COPY, .size = copy->size,
                                .source = copy->source, .name = name};
    return (struct command){LITERAL,
                            region->type,
                            block_size(region, end - planner->offset),
                            region->old == NOWHERE ? NOWHERE
                                                   : region->old + planner->offset - region->offset,
                            .name = name,
                            .row = (size_t)MIN(region->row, SEGMENT_LIMIT)};
}

bool segment_plan(struct planner *planner, struct segment *segment)
{
    const struct regions *regions = &planner->first_pass->regions;

    segment->offset = planner->offset;
    segment->history = planner->history;
    segment->size = segment->uncopied = segment->pieces.size = 0;
    while (planner->region < regions->count && segment->size < FULL &&
           segment->pieces.size < MOST_PIECES * sizeof(struct command)) {
        const struct region *region = region_at(regions, planner->region);
        struct command piece = next_piece(planner);

        if (segment->size && segment->size + piece.size > SEGMENT_LIMIT)
            break;
        if (!buffer_append(&segment->pieces, &piece, sizeof piece))
            return false;
        segment->size += piece.size;
        segment->uncopied += piece.kind == LITERAL ? piece.size : 0;
        planner->copy += piece.kind != LITERAL;
        planner->offset += piece.size;
        planner->region += planner->offset == region->offset + region->size;
    }
    planner->history = segment->size <= SEGMENT_LIMIT ? segment->size : 0;
    return true;
}

/* The references of a plan: how deep they lie, and when each segment is last needed. */
#include "base/search.h"
#include "plan.h"

enum { WORTH_DICTIONARY = 16 << 10, LONGEST_DICTIONARY = 2 << 20 };

/* A chain of dictionaries leaves a level for copies, and among numbers most levels for relatives.
 */
enum { DEEPEST_DICTIONARY = DEPTH_LIMIT - 1, DEEPEST_DICTIONARY_OF_NUMBERS = 3 };

int plan_depth(const struct plan *plan, uint64_t offset, uint64_t size)
{
    size_t count = plan_piece_count(plan);
    int depth = 0;

    for (size_t i = count_up_to(offset, plan->pieces.data, count, sizeof(struct planned_piece)) - 1;
         i < count && plan_piece(plan, i)->command.offset < offset + size; i++)
        depth = MAX(depth, plan_piece(plan, i)->depth);
    return depth;
}

uint64_t piece_extent(const struct planned_piece *piece)
{
    const struct command *command = &piece->command;

    if (!piece_refers(piece))
        return 0;
    if (command->kind == COPY || command->type == UNTYPED)
        return command->size;
    return reference_extent(&command->from, command_count(command));
}

static uint64_t extent_in_original(const struct planned_piece *piece)
{
    return piece->command.from.in_base ? 0 : piece_extent(piece);
}

void plan_settle_depth(const struct plan *plan, struct planned_piece *piece, int least)
{
    uint64_t extent = extent_in_original(piece);
    int depth = extent ? plan_depth(plan, piece->command.from.source, extent) + 1 : 0;

    if (depth > DEPTH_LIMIT) {
        piece->command.kind = LITERAL;
        piece->has_relative = false;
        piece->share = piece->plain_share;
        depth = 0;
    }
    piece->depth = (uint8_t)(piece->command.kind == LITERAL ? MAX(depth, least) : depth);
}

static bool is_all_numbers(const struct plan *plan, const struct planned_segment *segment)
{
    const struct planned_piece *pieces = plan_piece(plan, segment->first_piece);

    for (size_t i = 0; i < segment->piece_count; i++)
        if (pieces[i].command.kind == LITERAL && pieces[i].command.type == UNTYPED)
            return false;
    return true;
}

/* The bytes at its end that are not of tensors. */
static size_t untyped_tail(const struct plan *plan, const struct planned_segment *segment)
{
    const struct planned_piece *pieces = plan_piece(plan, segment->first_piece);
    size_t size = 0;

    for (size_t i = segment->piece_count; i > 0 && pieces[i - 1].command.type == UNTYPED; i--)
        size += pieces[i - 1].command.size;
    return size;
}

/* The bytes at its end that do not refer to the base. */
static size_t tail_without_base(const struct plan *plan, const struct planned_segment *segment)
{
    const struct planned_piece *pieces = plan_piece(plan, segment->first_piece);
    uint64_t start = segment->offset;

    for (const struct planned_piece *piece = pieces; piece < pieces + segment->piece_count; piece++)
        if (piece->patch.size || (piece_refers(piece) && piece->command.from.in_base))
            start = MAX(start, piece->command.offset + MAX(piece->command.size, piece->patch.size));
    return (size_t)(segment->offset + segment->size - start);
}

/* The size of its dictionary, or 0. Headers do not refer to tensors, so that a listing decodes
 * none. Literals do not come to need the base by it, unless they may be a patch anyway. */
static size_t choose_dictionary(const struct plan *plan, const struct planned_segment *segment)
{
    const struct planned_piece *pieces = plan_piece(plan, segment->first_piece);
    bool of_numbers = is_all_numbers(plan, segment);
    size_t dictionary =
        MIN(of_numbers ? segment[-1].size : untyped_tail(plan, segment - 1), LONGEST_DICTIONARY);
    uint64_t matches = 0, size = 0;

    if (pieces->patch.size < segment->size)
        dictionary = MIN(dictionary, tail_without_base(plan, segment - 1));
    for (size_t i = 0; i < segment->piece_count; i++) {
        const struct command *command = &pieces[i].command;

        if (command->kind == LITERAL && !(pieces[i].has_relative && command->type != UNTYPED)) {
            matches += repeats_recent_matches(&plan->repeats, command->offset, command->size);
            size += command->size;
        }
    }
    return MIN(size, dictionary) >= WORTH_DICTIONARY && matches_are_common(matches, size) &&
                   plan_depth(plan, segment->offset - dictionary, dictionary) <
                       (of_numbers ? DEEPEST_DICTIONARY_OF_NUMBERS : DEEPEST_DICTIONARY)
               ? dictionary
               : 0;
}

static void note_use(struct plan *plan, uint64_t user, uint64_t offset, uint64_t size,
                     bool is_reread)
{
    size_t count = plan_segment_count(plan);

    for (size_t i =
             count_up_to(offset, plan->segments.data, count, sizeof(struct planned_segment)) - 1;
         i < count && plan_segment(plan, i)->offset < offset + size; i++) {
        plan_segment(plan, i)->last_use = user;
        plan_segment(plan, i)->is_reread |= is_reread;
    }
}

void plan_close_segment(struct plan *plan)
{
    struct planned_segment *segment = plan_segment(plan, plan_segment_count(plan) - 1);
    struct planned_piece *pieces = plan_piece(plan, segment->first_piece);
    int least = 0;

    if (segment->offset && (segment->dictionary = choose_dictionary(plan, segment))) {
        least = plan_depth(plan, segment->offset - segment->dictionary, segment->dictionary) + 1;
        note_use(plan, segment->offset, segment->offset - 1, 1, true);
    }
    segment->uncopied = 0;
    for (struct planned_piece *piece = pieces; piece < pieces + segment->piece_count; piece++) {
        if (least)
            plan_settle_depth(plan, piece, least);
        if (extent_in_original(piece))
            note_use(plan, segment->offset, piece->command.from.source, extent_in_original(piece),
                     piece->has_relative);
        segment->uncopied += piece->command.kind == LITERAL ? piece->command.size : 0;
    }
}

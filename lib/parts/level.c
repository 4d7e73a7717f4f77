#include "parts/level.h"

#include "wpk/format.h"

const char leaf_damaged[] = "damaged", leaf_unreadable[] = "unreadable";

/* A container in a .wpk file cannot tell damage to that from any other failure to read. */
void level_report_fault(const struct level *level, bool damaged)
{
    level->walk->error = damaged || error_is(ERROR_DAMAGE) ? leaf_damaged : leaf_unreadable;
    level->walk->report(level->walk->context, level->address, true);
}

void level_report_notice(const struct level *level)
{
    level->walk->report(level->walk->context, level->address, false);
}

/* Turns an offset of the level into one of its place in the outer level. A member that has not been
 * unpacked is shared out by length. */
static bool find_spent(const struct level *level, uint64_t *offset)
{
    struct listing *outer = level->outer->listing;
    uint64_t size = level->self.bytes, room = level->place.end - level->place.offset;

    if (*offset >= size)
        *offset = room;
    else if (level->place.part->contents)
        return !*offset || outer->format->spent(outer, *offset, offset);
    else if (level->spending)
        return spending_before(level->spending, *offset, offset);
    else if (size != room)
        *offset = (uint64_t)((double)*offset / (double)size * (double)room + 0.5);
    return true;
}

/* How much of the file lies before this offset, through all the streams around it. */
static uint64_t stored_before(const struct level *level, uint64_t offset)
{
    for (; level->outer; level = level->outer) {
        if (!find_spent(level, &offset))
            level_report_fault(level, false);
        offset = level->place.offset + MIN(offset, level->place.end - level->place.offset);
    }
    return offset;
}

void level_start_charging(struct level *level)
{
    level->charged = level->outer ? stored_before(level->outer, level->place.offset) : 0;
}

uint64_t level_charge(struct level *level, uint64_t end)
{
    uint64_t from = level->charged, to = stored_before(level, end);

    level->charged = MAX(from, to);
    return level->charged - from;
}

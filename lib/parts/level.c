#include "parts/level.h"

const char leaf_damaged[] = "damaged", leaf_unreadable[] = "unreadable";

void level_report_fault(const struct level *level, bool damaged)
{
    level->walk->error = damaged ? leaf_damaged : leaf_unreadable;
    level->walk->report(level->walk->context, level->address, true);
}

void level_report_notice(const struct level *level)
{
    level->walk->report(level->walk->context, level->address, false);
}

/* How much of the file lies before this offset, through all the streams around it. A member that
 * has not been unpacked is shared out by length. */
static uint64_t stored_before(const struct level *level, uint64_t offset)
{
    for (; level->outer; level = level->outer) {
        uint64_t size = level->self.bytes, room = level->place.end - level->place.offset;

        if (offset >= size)
            offset = room;
        else if (level->spending && !spending_before(level->spending, offset, &offset))
            level_report_fault(level, false);
        else if (!level->spending && size != room)
            offset = (uint64_t)((double)offset / (double)size * (double)room + 0.5);
        offset = level->place.offset + MIN(offset, room);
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

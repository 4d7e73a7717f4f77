/* Types for bytes whose container declares none. */
#include "stats/classes.h"

#include "base/error.h"
#include "segment.h"

enum { WINDOW = 32 << 10, SHORTEST_WINDOW = 4 << 10 };

static bool add_stretch(struct buffer *commands, const struct command *piece, uint8_t type,
                        size_t start, size_t end)
{
    struct command command = *piece;

    command.type = type;
    command.size = end - start;
    command.source += piece->source == NOWHERE ? 0 : start;
    return start == end || buffer_append(commands, &command, sizeof command);
}

/* A run of numbers has whole values. The bytes between runs have no type. */
bool segment_add_classified(struct buffer *commands, struct command piece, const uint8_t *bytes,
                            struct float_tally *tally)
{
    size_t size = (size_t)piece.size, done = 0, start = 0, width = 1;
    uint8_t type = UNTYPED;

    for (size_t at = 0; at < size + WINDOW; at += WINDOW) {
        struct verdict verdict = {.content = CONTENT_OTHER};

        if (at + SHORTEST_WINDOW <= size) {
            classes_count(tally, (struct span){bytes + at, MIN(WINDOW, size - at)});
            verdict = classify(tally);
        }
        uint8_t own = number_type_of(verdict_dtype(verdict));
        if (own == type && (at + verdict.phase - start) % width == 0)
            continue;
        size_t end = start + (MIN(at, size) - start) / width * width;
        if (type != UNTYPED && (!add_stretch(commands, &piece, UNTYPED, done, start) ||
                                !add_stretch(commands, &piece, type, start, end)))
            return false;
        done = type == UNTYPED ? done : end;
        type = own;
        start = at + verdict.phase;
        width = own == UNTYPED ? 1 : number_types[own].size;
    }
    return add_stretch(commands, &piece, UNTYPED, done, size);
}

/* Types for bytes whose container declares none. */
#include "stats/classes.h"

#include "base/error.h"
#include "encode.h"

enum { WINDOW = 32 << 10, SHORTEST_WINDOW = 4 << 10 };

/* Nothing is known of these numbers, and 16-bit floats held in f32 take about this much. */
#define LOW_PLAIN_SHARE 0.33f

static bool add_stretch(struct buffer *pieces, const struct planned_piece *whole, uint8_t type,
                        size_t start, size_t end)
{
    struct planned_piece piece = *whole;

    piece.command.offset += start;
    piece.command.size = end - start;
    piece.command.type = piece.command.from.type = type;
    piece.command.from.source += start;
    piece.plain_share = LOW_PLAIN_SHARE;
    return start == end || buffer_append(pieces, &piece, sizeof piece);
}

/* A run of numbers has whole values. The bytes between runs have no type. */
bool add_classified(struct buffer *pieces, struct planned_piece piece, const uint8_t *bytes,
                    struct float_tally *tally)
{
    size_t size = piece.command.size, done = 0, start = 0, width = 1;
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
        if (type != UNTYPED && (!add_stretch(pieces, &piece, UNTYPED, done, start) ||
                                !add_stretch(pieces, &piece, type, start, end)))
            return false;
        done = type == UNTYPED ? done : end;
        type = own;
        start = at + verdict.phase;
        width = own == UNTYPED ? 1 : number_types[own].size;
    }
    return add_stretch(pieces, &piece, UNTYPED, done, size);
}

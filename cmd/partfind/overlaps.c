#include "overlaps.h"

#include <stdlib.h>

static int compare_offsets(const void *first, const void *second)
{
    const struct claim *a = first, *b = second;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool is_whole(const struct finding *finding)
{
    return finding->won >= finding->census.nonzeros * finding->census.type->width;
}

/* The longer run of matches wins, which tells tensors apart that are nearly equal. Those that match
 * equally well, as a matrix and its transpose do, get one copy each, and the first any others. */
static bool beats(const struct claim *a, const struct claim *b)
{
    if (a->strength != b->strength)
        return a->strength > b->strength;
    if (is_whole(a->finding) != is_whole(b->finding))
        return is_whole(b->finding);
    return a->finding < b->finding;
}

static bool add_piece(struct buffer *pieces, struct claim piece)
{
    struct claim *last =
        pieces->size ? (struct claim *)((char *)pieces->data + pieces->size) - 1 : NULL;

    if (!last || last->end != piece.offset || last->finding != piece.finding)
        return buffer_append(pieces, &piece, sizeof piece);
    last->end = piece.end;
    return true;
}

/* A sweep. The claims that hold `offset` are moved to the front of the array. */
static bool sweep(struct claim *claims, size_t count, struct buffer *pieces)
{
    uint64_t offset = 0;

    for (size_t open = 0, next = 0; open || next < count;) {
        offset = open ? offset : claims[next].offset;
        while (next < count && claims[next].offset == offset)
            claims[open++] = claims[next++];
        struct claim winner = claims[0];
        for (size_t i = 1; i < open; i++)
            winner = beats(&claims[i], &winner) ? claims[i] : winner;
        winner.offset = offset;
        offset = winner.end = next < count ? MIN(winner.end, claims[next].offset) : winner.end;
        winner.finding->won += winner.end - winner.offset;
        if (!add_piece(pieces, winner))
            return false;
        for (size_t i = open; i-- > 0;)
            if (claims[i].end <= offset)
                claims[i] = claims[--open];
    }
    return true;
}

bool overlaps_settle(struct finding *findings, size_t count, struct buffer *pieces)
{
    struct buffer claims = {0};
    bool good = true;

    for (size_t i = 0; good && i < count; i++) {
        good = buffer_append(&claims, findings[i].claims.data, findings[i].claims.size);
        buffer_free(&findings[i].claims);
    }
    if (good && claims.size) {
        qsort(claims.data, claims.size / sizeof(struct claim), sizeof(struct claim),
              compare_offsets);
        good = sweep(claims.data, claims.size / sizeof(struct claim), pieces);
    }
    buffer_free(&claims);
    return good;
}

#include "overlaps.h"

#include <stdlib.h>

enum { SHORT_GAP = 256 }; /* bytes */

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
        if (!buffer_append(pieces, &winner, sizeof winner))
            return false;
        for (size_t i = open; i-- > 0;)
            if (claims[i].end <= offset)
                claims[i] = claims[--open];
    }
    return true;
}

/* Joins the pieces of a tensor that touch. While it lacks values, it also gets the short gaps
 * between its pieces, where it is likely to have a layout that no key fits. */
static void join_pieces(struct buffer *pieces)
{
    struct claim *all = pieces->data, *last = all;

    for (const struct claim *next = all + 1; next < all + pieces->size / sizeof *all; next++) {
        struct finding *finding = next->finding;
        uint64_t gap = next->offset - last->end;
        uint64_t dense = finding->tensor->values * finding->census.type->width;

        if (last->finding == finding &&
            (!gap || (gap <= SHORT_GAP && finding->won + gap <= dense))) {
            finding->won += gap;
            last->end = next->end;
        } else {
            *++last = *next;
        }
    }
    pieces->size = (size_t)(last + 1 - all) * sizeof *all;
}

bool overlaps_settle(struct finding *findings, size_t count, struct buffer *pieces)
{
    struct buffer claims = {0};
    bool good = true;

    pieces->size = 0;
    for (size_t i = 0; good && i < count; i++) {
        good = buffer_append(&claims, findings[i].claims.data, findings[i].claims.size);
        findings[i].won = 0;
    }
    if (good && claims.size) {
        qsort(claims.data, claims.size / sizeof(struct claim), sizeof(struct claim),
              compare_offsets);
        good = sweep(claims.data, claims.size / sizeof(struct claim), pieces);
    }
    if (good && claims.size)
        join_pieces(pieces);
    buffer_free(&claims);
    return good;
}

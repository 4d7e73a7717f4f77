/* A plan cut finer, for an estimate. Bytes without a type vary too much for a few whole segments to
 * stand for them, and no trial has told yet what they will take. */
#include <zstd.h>

#include "base/workers.h"
#include "plan.h"

enum { SHORTEST_SLICE = ZSTD_BLOCKSIZE_MAX, MOST_SLICES = 1024 };

/* To load a dictionary takes longer than to code a slice, so it is longer only for a distant
 * repeat. */
enum { SHORTEST_DICTIONARY = 512 << 10 };

/* A piece's share is that of a few runs of its bytes under zstd -1. */
enum { RUNS = 4, RUN_SIZE = 4 << 10 };

struct slicer {
    const struct plan *plan;
    size_t slice_size; /* of the bytes without a type that are to be coded */
    struct buffer pieces, segments;
};

static bool is_sliced(const struct planned_piece *piece)
{
    return piece->command.kind == LITERAL && piece->command.type == UNTYPED;
}

static bool add_slice(struct slicer *slicer, const struct planned_segment *whole,
                      struct planned_segment slice)
{
    size_t before = whole->dictionary + (size_t)(slice.offset - whole->offset);
    size_t reach = repeats_reach(&slicer->plan->repeats, slice.offset, slice.size, before);

    slice.last_use = slice.offset;
    slice.is_later_slice = slice.offset > whole->offset;
    slice.dictionary =
        slice.size == whole->size ? before : MIN(before, MAX(reach, SHORTEST_DICTIONARY));
    slice.first_piece = slicer->pieces.size / sizeof(struct planned_piece) - slice.piece_count;
    return buffer_append(&slicer->segments, &slice, sizeof slice);
}

static bool slice_segment(struct slicer *slicer, const struct planned_segment *whole)
{
    struct planned_segment slice = {.offset = whole->offset};
    size_t room = slicer->slice_size;
    uint64_t patch_end = 0; /* a patch is not cut */

    for (size_t i = 0; i < whole->piece_count; i++) {
        struct planned_piece piece = *plan_piece(slicer->plan, whole->first_piece + i);

        patch_end = MAX(patch_end, piece.command.offset + piece.patch.size);
        for (size_t left = piece.command.size; left; left -= piece.command.size) {
            if (!room) {
                if (!add_slice(slicer, whole, slice))
                    return false;
                slice = (struct planned_segment){.offset = piece.command.offset};
                room = slicer->slice_size;
            }
            if (is_sliced(&piece) && piece.command.offset >= patch_end)
                room -= piece.command.size = MIN(left, room);
            if (!buffer_append(&slicer->pieces, &piece, sizeof piece))
                return false;
            slice.piece_count++;
            slice.size += piece.command.size;
            slice.uncopied += piece.command.kind == LITERAL ? piece.command.size : 0;
            piece.command.offset += piece.command.size;
            piece.command.from.source += piece.command.size;
        }
    }
    return add_slice(slicer, whole, slice);
}

static bool measure_share(void *context, size_t number)
{
    const struct plan *plan = context;
    struct planned_piece *piece = plan_piece(plan, number);
    uint8_t runs[RUNS * RUN_SIZE], frame[ZSTD_COMPRESSBOUND(sizeof runs)];

    if (!is_sliced(piece) || piece->command.size < sizeof runs)
        return true;
    for (size_t i = 0; i < RUNS; i++) {
        size_t at = (piece->command.size - RUN_SIZE) * (2 * i + 1) / RUNS / 2;

        if (!source_read_all(plan->regions.source, piece->command.offset + at, runs + i * RUN_SIZE,
                             RUN_SIZE))
            return false;
    }
    size_t size = ZSTD_compress(frame, sizeof frame, runs, sizeof runs, 1);
    piece->share = (float)size / sizeof runs;
    return !ZSTD_isError(size) || fail_memory();
}

bool plan_slice(struct plan *plan, int threads)
{
    struct slicer slicer = {.plan = plan};
    uint64_t untyped = 0;
    bool good = true;

    for (size_t i = 0; i < plan_piece_count(plan); i++)
        untyped += is_sliced(plan_piece(plan, i)) ? plan_piece(plan, i)->command.size : 0;
    slicer.slice_size =
        (size_t)MIN(untyped / MOST_SLICES / SHORTEST_SLICE + 1, SEGMENT_LIMIT / SHORTEST_SLICE) *
        SHORTEST_SLICE;
    for (size_t i = 0; good && i < plan_segment_count(plan); i++)
        good = slice_segment(&slicer, plan_segment(plan, i));
    buffer_free(&plan->pieces);
    buffer_free(&plan->segments);
    plan->pieces = slicer.pieces;
    plan->segments = slicer.segments;
    return good && workers_each(plan_piece_count(plan), threads, measure_share, plan);
}

#include "padding.h"

enum {
    STEP = 32 << 10,  /* bytes */
    FEWEST_TILES = 4, /* pieces of one copy, for the zeros after them to be a pattern */
};

uint64_t zeros_among(struct span bytes)
{
    uint32_t zeros = 0;

#pragma omp simd reduction(+ : zeros)
    for (size_t i = 0; i < bytes.size; i++)
        zeros += !bytes.bytes[i];
    return zeros;
}

bool zeros_at_edge(const struct stored *input, uint64_t offset, uint64_t end, bool at_start,
                   uint64_t *zeros)
{
    uint8_t bytes[STEP];

    *zeros = 0;
    for (size_t size = 0, found = 0; found == size && *zeros < end - offset; *zeros += found) {
        size = (size_t)MIN(MIN(*zeros + 256, STEP), end - offset - *zeros);
        if (!source_read_all(input->source,
                             input->offset + (at_start ? offset + *zeros : end - *zeros - size),
                             bytes, size))
            return false;
        for (found = 0; found < size && !bytes[at_start ? found : size - 1 - found];)
            found++;
    }
    return true;
}

/* Adds the piece's values to its finding's. The next piece starts at `next`. */
static bool count_values(struct claim *piece, uint64_t next, const struct stored *input)
{
    struct found_values *found = &piece->finding->found;
    size_t width = piece->finding->census.type->width;
    uint64_t run = 0, longest = found->longest_zeros, after;
    _Alignas(CACHE_LINE) uint8_t bytes[STEP];
    uint16_t symbols[STEP];

    for (uint64_t offset = piece->offset; offset < piece->end; offset += STEP) {
        size_t size = (size_t)MIN(STEP, piece->end - offset), count = size / width;

        if (!source_read_all(input->source, input->offset + offset, bytes, size))
            return false;
        piece->zeros += zeros_among((struct span){bytes, size});
        symbols_of(width, bytes, count, symbols);
        size_t zeros = symbols_count_zeros(symbols, count);
        for (size_t i = 0; zeros && i < count; i++) {
            run = (run + 1) & -(uint64_t)!symbols[i];
            longest = MAX(longest, run);
        }
        run = zeros ? run : 0;
        found->zeros += zeros;
        found->nonzeros += count - zeros;
    }
    if (!zeros_at_edge(input, piece->end, next, true, &after))
        return false;
    found->longest_zeros = longest;
    found->fewest_after = found->pieces++ ? MIN(found->fewest_after, after / width) : after / width;
    return true;
}

/* How many of the zero bytes before a piece, or after it, are the tensor's.
 *
 * A padded tensor takes those after it, up to its longest run. If other tensors lie between all its
 * tiles, that is the run which follows each. A tensor that has no more zeros than its source is not
 * padded, and takes only those that it lacks. */
static uint64_t take_zeros(struct finding *finding, uint64_t bytes, bool before)
{
    const struct census *census = &finding->census;
    struct found_values *found = &finding->found;
    uint64_t width = census->type->width, values = bytes / width;
    uint64_t copies = MAX((found->nonzeros + census->nonzeros / 2) / census->nonzeros, 1);
    uint64_t after_each = found->pieces >= FEWEST_TILES * copies ? found->fewest_after : 0;

    if (after_each || found->zeros > copies * census->zeros)
        return before ? 0 : MIN(values, MAX(found->longest_zeros, after_each)) * width;
    values = MIN(values, copies * census->zeros - found->zeros);
    values = before ? MIN(values, census->leading_zeros) : values;
    found->zeros += values;
    return values * width;
}

/* `bound` is the other end of the gap before the piece, or after it. */
static bool widen(struct claim *piece, uint64_t bound, bool before, const struct stored *input)
{
    uint64_t zeros;

    if (!zeros_at_edge(input, before ? bound : piece->end, before ? piece->offset : bound, !before,
                       &zeros))
        return false;
    zeros = take_zeros(piece->finding, zeros, before);
    piece->offset -= before ? zeros : 0;
    piece->end += before ? 0 : zeros;
    piece->zeros += zeros;
    return true;
}

bool padding_add(struct claim *pieces, size_t count, const struct stored *input)
{
    bool good = true;

    for (size_t i = 0; good && i < count; i++)
        good = count_values(&pieces[i], i + 1 < count ? pieces[i + 1].offset : input->bytes, input);
    for (size_t i = 0; good && i < count; i++)
        good = widen(&pieces[i], i ? pieces[i - 1].end : 0, true, input);
    for (size_t i = 0; good && i < count; i++)
        good = widen(&pieces[i], i + 1 < count ? pieces[i + 1].offset : input->bytes, false, input);
    return good;
}

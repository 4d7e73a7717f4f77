/* Weights of 8 bits, two to a symbol. A value's class is its next four bits above some raw ones,
 * counted from the least value that has a class. The few that have none are listed apart. */
#include "base/varint.h"
#include "stats/histogram.h"
#include "wpk/codings/planes.h"
#include "wpk/codings/steps.h"

enum { CLASSES = 16, MOST_RAW_BITS = 4, SAMPLE = 16 << 10, EXCEPTION_BITS = 20 };

/* In bits per value, over the entropy of the values. A window may lose more than the whole coding,
 * as the scales win some back. Past the final loss, even zstd's Huffman codes do better. */
#define WINDOW_LOSS 0.1
#define FINAL_LOSS 0.05

struct window {
    uint8_t least, raw_bits;
};

struct encoder {
    struct workspace *space;
    struct window window;
    uint8_t zero, *symbols, *raw;
    uint16_t *levels;
    size_t after_exception;
};

static double cost_of(struct window window, const struct histogram *sample, size_t count)
{
    uint64_t classes[CLASSES] = {0}, exceptions = 0;

    for (size_t i = 0; i < SYMBOLS; i++) {
        size_t own = (uint8_t)(i - window.least) >> window.raw_bits;

        classes[own < CLASSES ? own : CLASSES / 2] += sample->counts[i];
        exceptions += own < CLASSES ? 0 : sample->counts[i];
    }
    return entropy_of(classes, CLASSES) + window.raw_bits +
           EXCEPTION_BITS * (double)exceptions / (double)count;
}

/* Returns whether any window is good enough. */
static bool choose_window(const struct block *block, uint8_t zero, struct window *best,
                          double *entropy)
{
    struct histogram sample = {0};
    size_t count = 0;
    bool found = false;

    for (size_t i = 0; i < block->count; i += block->count / SAMPLE | 1, count++)
        sample.counts[block->bytes[i]]++;
    *entropy = histogram_entropy(&sample);
    double limit = *entropy + WINDOW_LOSS;
    for (unsigned bits = 0; bits <= MOST_RAW_BITS; bits++) {
        struct window window = {(uint8_t)(zero - (CLASSES / 2 << bits)), (uint8_t)bits};
        double cost = cost_of(window, &sample, count);

        if (cost < limit) {
            *best = window;
            limit = cost;
            found = true;
        }
    }
    return found;
}

static bool list_exceptions(struct encoder *encoder, const uint8_t *values, size_t first,
                            size_t count, uint8_t *classes)
{
    struct buffer *list = &encoder->space->exceptions;

    for (size_t i = 0; i < count; i++) {
        if (classes[i] < CLASSES)
            continue;
        if (!varint_append(list, first + i - encoder->after_exception) ||
            !buffer_append(list, values + i, 1))
            return false;
        encoder->after_exception = first + i + 1;
        classes[i] = CLASSES / 2;
    }
    return true;
}

KERNEL_BODY bool split_group(struct encoder *encoder, const uint8_t *values, size_t first,
                             size_t count)
{
    struct window window = encoder->window;
    uint8_t classes[GROUP], sizes[GROUP], beyond = 0, zero = encoder->zero;
    uint8_t *symbols = encoder->symbols + first / 2;
    uint16_t *levels = encoder->levels + first / 2;
    struct raw_group raw;

#pragma omp simd reduction(| : beyond)
    for (size_t i = 0; i < count; i++) {
        raw.bytes[0][i] = (uint8_t)(values[i] - window.least);
        beyond |= classes[i] = raw.bytes[0][i] >> window.raw_bits;
        sizes[i] = MIN((uint8_t)(values[i] - zero), (uint8_t)(zero - values[i]));
    }
    if (beyond >= CLASSES && !list_exceptions(encoder, values, first, count, classes))
        return false;
#pragma omp simd
    for (size_t i = 0; i < count / 2; i++) {
        uint16_t both = load_le16(classes + 2 * i), two = load_le16(sizes + 2 * i);

        symbols[i] = (uint8_t)(both | both >> 4);
        levels[i] = level_of_step(1 + (two & 255) + (two >> 8));
    }
    encoder->raw = planes_put(encoder->raw, &raw, count, window.raw_bits);
    return true;
}

KERNEL_BODY bool split(struct encoder *encoder, const uint8_t *values, size_t count)
{
    size_t first = 0;

    for (; first + GROUP <= count; first += GROUP)
        if (!split_group(encoder, values + first, first, GROUP))
            return false;
    return split_group(encoder, values + first, first, count - first);
}

FOR_AVX2 static bool split_avx2(struct encoder *encoder, const uint8_t *values, size_t count)
{
    return split(encoder, values, count);
}

static bool write_block(struct encoder encoder, const struct block *block, struct buffer *out)
{
    struct workspace *space = encoder.space;
    size_t pairs = block->count / 2, row = block->row % 2 ? 0 : block->row / 2;

    if (!(encoder.levels = workspace_keys(space, pairs)) || !buffer_reserve(&space->side, pairs) ||
        !buffer_reserve(&space->raw, pairs + GROUP))
        return false;
    encoder.symbols = space->side.data;
    encoder.raw = space->raw.data;
    space->exceptions.size = 0;
    return (machine_has_avx2() ? split_avx2 : split)(&encoder, block->bytes, 2 * pairs) &&
           buffer_append(out, (uint8_t[]){encoder.window.least, encoder.window.raw_bits}, 2) &&
           buffer_append(out, block->bytes + 2 * pairs, block->count % 2) &&
           steps_write(space, encoder.symbols, encoder.levels, pairs, row, out) &&
           buffer_append(out, space->raw.data,
                         (size_t)(encoder.raw - (uint8_t *)space->raw.data)) &&
           buffer_append(out, space->exceptions.data, space->exceptions.size);
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    struct encoder encoder = {space, .zero = steps_zero(block)};
    size_t start = out->size;
    double entropy;

    if (block->count < 2 || !choose_window(block, encoder.zero, &encoder.window, &entropy))
        return true;
    if (!write_block(encoder, block, out))
        return false;
    if (8 * (double)(out->size - start) > (entropy + FINAL_LOSS) * (double)block->count)
        out->size = start;
    return true;
}

KERNEL_BODY void join_group(struct window window, const uint8_t *symbols, const uint8_t *planes,
                            size_t count, uint8_t *values)
{
    uint8_t top[GROUP], classes[GROUP];
    const uint8_t *raw[RAW_BYTES];

    planes_get(planes, count, window.raw_bits, top, raw);
#pragma omp simd
    for (size_t i = 0; i < count / 2; i++)
        store_le16(classes + 2 * i, (uint16_t)((uint16_t)((symbols[i] | symbols[i] << 4) & 0x0f0f)
                                               << window.raw_bits));
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = (uint8_t)(window.least + classes[i] + raw[0][i]);
}

KERNEL_BODY void join_with(struct window window, struct workspace *space, const uint8_t *planes,
                           size_t pairs, uint8_t *values)
{
    _Alignas(CACHE_LINE) uint8_t symbols[STRIP_VALUES];

    for (size_t first = 0; first < pairs; first += STRIP_VALUES) {
        size_t count = MIN(STRIP_VALUES, pairs - first), at = 0;

        steps_read(space, first, count, symbols);
        for (; at + GROUP / 2 <= count;
             at += GROUP / 2, planes += planes_size(GROUP, window.raw_bits))
            join_group(window, symbols + at, planes, GROUP, values + 2 * (first + at));
        if (at < count)
            join_group(window, symbols + at, planes, 2 * (count - at), values + 2 * (first + at));
    }
}

KERNEL_BODY void join(struct window window, struct workspace *space, const uint8_t *planes,
                      size_t pairs, uint8_t *values)
{
#pragma GCC unroll 5
    for (unsigned bits = 0; bits <= MOST_RAW_BITS; bits++) /* compiled for each */
        if (window.raw_bits == bits)
            join_with((struct window){window.least, (uint8_t)bits}, space, planes, pairs, values);
}

FOR_AVX2 static void join_avx2(struct window window, struct workspace *space, const uint8_t *planes,
                               size_t pairs, uint8_t *values)
{
    join(window, space, planes, pairs, values);
}

static bool apply_exceptions(struct span list, const struct block *block)
{
    for (uint64_t place = 0, gap; list.size; place++, span_skip(&list, 1)) {
        if (!varint_take(&list, &gap) || !list.size || gap >= block->count - place)
            return false;
        block->bytes[place += gap] = *list.bytes;
    }
    return true;
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    size_t pairs = block->count / 2, odd = block->count % 2;

    if (coded.size < 2 + odd || coded.bytes[1] > MOST_RAW_BITS)
        return false;
    struct window window = {coded.bytes[0], coded.bytes[1]};
    size_t raw_size = 2 * pairs / GROUP * planes_size(GROUP, window.raw_bits) +
                      planes_size(2 * pairs % GROUP, window.raw_bits);

    memcpy(block->bytes + 2 * pairs, coded.bytes + 2, odd);
    span_skip(&coded, 2 + odd);
    if (!steps_open(space, &coded, pairs) || raw_size > coded.size)
        return false;
    (machine_has_avx2() ? join_avx2 : join)(window, space, coded.bytes, pairs, block->bytes);
    span_skip(&coded, raw_size);
    return rans_close(&space->decoder) && apply_exceptions(coded, block);
}

const struct coding coding_pairs = {is_byte_weight, encode, decode};

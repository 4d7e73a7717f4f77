/* Detects numbers in tiles or slots that are mostly zeros. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "stats/detect.h"
#include "stats/padding.h"

enum { WIDEST_INTEGER = 8 };

/* Counts and sizes have far more bytes from 1 to 8 than from -1 to -8, in either way of writing a
 * sign. Weights do not. */
static bool has_small_integers(const struct histogram *total)
{
    uint64_t negative = MAX(count_between(total, 0x81, 0x88), count_between(total, 0xf8, 0xff));

    return count_between(total, 1, 8) > 2 * negative + count_between(total, 1, 255) / 16;
}

/* An f32 that was a bf16 has two zero bytes of its own. Its high byte has under 4 bits of entropy,
 * and that of an f16 in a slot of four bytes has more. */
static bool is_widened(const struct float_tally *tally, struct verdict verdict, uint64_t zeros)
{
    return verdict.content == CONTENT_F32 && 20 * zeros < 11 * tally->bytes &&
           !count_between(&tally->lanes[(verdict.phase + 1) % CLASS_LANES], 1, 255) &&
           histogram_entropy(&tally->lanes[(verdict.phase + 3) % CLASS_LANES]) < 4;
}

/* Whether bytes of each magnitude are as often negative as positive, and few are large. Unlike
 * is_i8, this needs only a few dozen values. */
static bool is_signed_bell(const struct histogram *total)
{
    uint64_t positive[7], negative[7], set = count_between(total, 1, 255);

    for (size_t bit = 0; bit < LENGTH(positive); bit++) {
        positive[bit] = count_between(total, (size_t)1 << bit, ((size_t)2 << bit) - 1);
        negative[bit] = count_between(total, 257 - ((size_t)2 << bit), 256 - ((size_t)1 << bit));
    }
    return set >= 48 && negative[0] < 2 * positive[0] + 8 &&
           6 * count_between(total, 64, 192) < set && 3 * count_between(total, 128, 255) > set &&
           3 * count_between(total, 1, 127) > set &&
           distance(positive, negative, LENGTH(positive)) < 0.05 + 2.5 / sqrt((double)set);
}

/* The byte below an 8-bit exponent is noise. In the top bytes of an f64, which otherwise look the
 * same, half of it is exponent. */
static bool has_full_mantissa(const struct float_tally *tally, size_t width)
{
    struct histogram below = tally->lanes[width - 2];

    below.counts[0] = 0;
    return histogram_entropy(&below) > MIN(log2((double)count_between(&below, 1, 255)) - 1.2, 7);
}

/* The type of the values between the padding, or NULL. A shorter run of bytes than the widest
 * integer may be just one, so only floats and signed bytes count there. */
static const char *sample_dtype(const struct padding *padding)
{
    struct float_tally tally;

    classes_count(&tally, (struct span){padding->sample, padding->sample_size});
    struct verdict verdict = classify(&tally);
    struct histogram total = float_tally_total(&tally);
    size_t width = verdict_width(verdict);

    if (verdict.phase || padding->mean_run < width)
        return NULL;
    if (verdict.content == CONTENT_BF16 || verdict.content == CONTENT_F32)
        return has_full_mantissa(&tally, width) ? verdict_dtype(verdict) : NULL;
    if (verdict.content == CONTENT_F16)
        return verdict_dtype(verdict);
    if (padding->mean_run >= WIDEST_INTEGER && is_i4(&total))
        return "i4";
    if (padding->mean_run >= WIDEST_INTEGER && verdict_dtype(verdict))
        return verdict_dtype(verdict);
    return is_signed_bell(&total) ? "i8" : NULL;
}

void find_padded(const struct float_tally *tally, struct span bytes, struct verdict *verdict)
{
    struct padding padding;
    uint64_t zeros = 0;

    for (size_t lane = 0; lane < CLASS_LANES; lane++)
        zeros += tally->lanes[lane].counts[0];
    if (2 * zeros < bytes.size || zeros == bytes.size || is_widened(tally, *verdict, zeros))
        return;
    struct histogram total = float_tally_total(tally);
    if (has_small_integers(&total) || !padding_find(bytes, &padding))
        return;

    struct verdict padded = {CONTENT_PADDED, padding.first, sample_dtype(&padding), padding.period};
    /* Like is_widened, for values that were pruned too. */
    if (verdict->content == CONTENT_F32 && padding.period == 4 &&
        !(padded.dtype && strcmp(padded.dtype, "f16") == 0))
        return;
    /* The lowest byte of an f32 that was an f16 looks like padding, so the lanes decide. */
    if (verdict->content == CONTENT_F32 && padding.mean_run == 3 && padding.period > 8)
        padded = (struct verdict){CONTENT_PADDED, verdict->phase, "f32", padding.period};
    padded.phase %= verdict_width(padded);
    if (padded.dtype)
        *verdict = padded;
}

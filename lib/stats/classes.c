#include "stats/classes.h"

#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "base/error.h"
#include "stats/detect.h"

enum { FEWEST_BYTES = 64 };

const struct content_class content_classes[] = {
    [CONTENT_ZERO] = {.name = "zero"},
    [CONTENT_DESCRIPTOR] = {.name = "descriptor"},
    [CONTENT_TEXT] = {.name = "text"},
    [CONTENT_F16] = {"f16", .width = 2, .floats = true},
    [CONTENT_BF16] = {"bf16", .width = 2, .floats = true},
    [CONTENT_F32] = {"f32", .width = 4, .floats = true},
    [CONTENT_F8] = {"f8", .width = 1, .floats = true},
    [CONTENT_I8] = {"i8", .width = 1},
    [CONTENT_I16] = {"i16", .width = 2},
    [CONTENT_PADDED] = {.name = "padded"},
    [CONTENT_RANDOM] = {.name = "random"},
    [CONTENT_OTHER] = {.name = "other"},
};

const char *verdict_dtype(struct verdict verdict)
{
    if (verdict.dtype)
        return verdict.dtype;
    return content_classes[verdict.content].width ? content_classes[verdict.content].name : NULL;
}

size_t verdict_width(struct verdict verdict)
{
    return MAX(dtype_bits(verdict_dtype(verdict)) / 8, 1);
}

bool verdicts_alike(struct verdict a, struct verdict b)
{
    return a.content == b.content && a.period == b.period &&
           (!a.dtype || strcmp(a.dtype, b.dtype) == 0);
}

void classes_count(struct float_tally *tally, struct span bytes)
{
    float_tally_count(tally, &float_types[FLOAT_F32], false, bytes);
}

static void fold(struct folded *folded, const struct histogram *lane)
{
    folded->counts[0] = folded->total = 0;
    for (size_t i = 1; i < FOLDED; i++)
        folded->total += folded->counts[i] = lane->counts[i] + lane->counts[FOLDED + i];
    folded->set = folded->total + lane->counts[FOLDED];
    folded->spread = folded->total ? entropy_of(folded->counts, FOLDED) : 0;
    folded->lane = lane;
}

static enum content by_elimination(const struct features *features)
{
    if (is_descriptor(features))
        return CONTENT_DESCRIPTOR;
    if (is_i8(features))
        return CONTENT_I8;
    if (features->printable)
        return CONTENT_TEXT;
    return 5 * features->total.counts[0] > 2 * features->bytes ? CONTENT_DESCRIPTOR : CONTENT_OTHER;
}

struct verdict classify(const struct float_tally *tally)
{
    struct features features = {.bytes = tally->bytes, .total = float_tally_total(tally)};
    double bytes = (double)tally->bytes;
    struct verdict verdict;

    if ((double)features.total.counts[0] >= 0.97 * bytes)
        return (struct verdict){.content = CONTENT_ZERO};
    features.printable = is_printable(&features.total, tally->bytes);
    if (tally->bytes < FEWEST_BYTES)
        return (struct verdict){.content = features.printable ? CONTENT_TEXT : CONTENT_OTHER};
    features.entropy = histogram_entropy(&features.total);

    /* n random bytes fall short of 8 bits by 255 / (2 n ln 2), or 184 / n. */
    if (features.entropy > 7.9 - MIN(1.3 * 184 / bytes, 1))
        return (struct verdict){.content = CONTENT_RANDOM};
    for (size_t lane = 0; lane < CLASS_LANES; lane++) {
        fold(&features.lanes[lane], &tally->lanes[lane]);
        histogram_merge(&features.parity[lane % 2], &tally->lanes[lane]);
    }
    if (is_utf16(&features))
        return (struct verdict){.content = CONTENT_TEXT};
    if (!features.printable && (find_floats(&features, &verdict) || find_i16(&features, &verdict)))
        return verdict;
    return (struct verdict){.content = by_elimination(&features)};
}

struct verdict classify_window(struct float_tally *tally, struct span bytes)
{
    classes_count(tally, bytes);
    struct verdict verdict = classify(tally);
    find_padded(tally, bytes, &verdict);
    return verdict;
}

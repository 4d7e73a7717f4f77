#include "entropy.h"

#include <stdlib.h>

#include "base/dtype.h"

#define ALL_ZEROS_PCT 97

static const struct leaf *largest_opaque(const struct operand *operand)
{
    const struct leaf *largest = NULL;

    for (const struct leaf *leaf = operand->leaves; leaf < operand->leaves + operand->leaf_count;
         leaf++)
        if (leaf->role == ROLE_OPAQUE && leaf->measurable && leaf->bytes &&
            (!largest || leaf->stored > largest->stored))
            largest = leaf;
    return largest;
}

/* A window is what the leaf in its middle is, and a declared type beats a class. */
static struct rows *classify_windows(const struct operand *operand, const struct entropy *entropy)
{
    struct rows *found =
        run(NULL, "winclass -w %s -- %a", entropy->settings->window, entropy->source);
    struct rows *windows = rows_like(found, "opaque");
    const struct leaf *leaf = operand->leaves, *end = leaf + operand->leaf_count;

    for (size_t i = 0; i < found->count; i++) {
        uint64_t offset = cell_size(found, i, "offset");
        uint64_t middle = offset + cell_size(found, i, "bytes") / 2;

        while (leaf < end && (!leaf->measurable || strcmp(leaf->name, entropy->source) != 0 ||
                              leaf->offset + leaf->bytes <= middle))
            leaf++;
        rows_copy(windows, found, i);
        if (leaf == end || leaf->offset > middle)
            continue;
        rows_set(windows, "opaque", leaf->role == ROLE_OPAQUE ? "yes" : NULL);
        if (leaf->role == ROLE_TYPED) {
            uint64_t width = MAX(dtype_bits(leaf->dtype) / 8, 1);

            rows_set(windows, "class", leaf->dtype);
            rows_set(windows, "dtype", leaf->dtype);
            rows_set(windows, "phase", count_cell((leaf->offset + width - offset % width) % width));
        }
    }
    return windows;
}

/* As winent -s has it: between the two nearest windows. */
static double percentile(const struct rows *full, const size_t *order, double share)
{
    double place = share * (double)(full->count - 1);
    size_t below = (size_t)place, above = MIN(below + 1, full->count - 1);
    double lower = cell_number(full, order[below], "entropy");

    return lower + (place - (double)below) * (cell_number(full, order[above], "entropy") - lower);
}

static void summarize(struct entropy *entropy, const size_t *order)
{
    const struct rows *full = entropy->full;
    double threshold = strtod(entropy->settings->low, NULL);

    for (size_t i = 0; i < full->count; i++) {
        double bits = cell_number(full, i, "entropy");

        entropy->mean += bits / (double)full->count;
        if (bits >= threshold)
            continue;
        if (!entropy->low++)
            entropy->low_from = cell_size(full, i, "offset");
        entropy->low_to = cell_size(full, i, "offset") + cell_size(full, i, "bytes");
    }
    entropy->p10 = percentile(full, order, 0.1);
    entropy->p50 = percentile(full, order, 0.5);
    entropy->p90 = percentile(full, order, 0.9);
}

/* The lanes of the whole file mean something if most of it is floats of one type. */
static const char *main_float_type(const struct entropy *entropy)
{
    static const char *const types[] = {"f16", "bf16", "f32", "f64"};
    const struct rows *windows = entropy->windows;

    for (size_t i = 0; i < LENGTH(types) && !entropy->settings->dtype; i++) {
        uint64_t bytes = 0;

        for (size_t j = 0; j < windows->count; j++)
            bytes += cell_is(windows, j, "class", types[i]) ? cell_size(windows, j, "bytes") : 0;
        if (bytes > entropy->bytes / 2)
            return types[i];
    }
    return entropy->settings->dtype;
}

static void pick(struct rows *picked, const struct rows *full, size_t row, const char *kind)
{
    rows_copy(picked, full, row);
    rows_set(picked, "kind", kind);
}

static void measure_lanes(struct entropy *entropy, const size_t *order)
{
    const struct rows *full = entropy->full;
    const char *type = main_float_type(entropy), *dtype = entropy->settings->dtype;
    struct rows *picked = rows_like(full, "kind");
    size_t low = (size_t)entropy->low, highest = full->count - 1;

    entropy->lanes = rows_create("kind window offset class entropy zero_pct hi_entropy lo_entropy");
    if (type) {
        rows_copy(entropy->lanes, run(NULL, "fp16split -t %s -- %a", type, entropy->source), 0);
        rows_set(entropy->lanes, "kind", "whole file");
        rows_set(entropy->lanes, "offset", NULL);
        rows_set(entropy->lanes, "class", type);
    }
    if (full->count < 2)
        return;
    pick(picked, full, order[0], "lowest");
    if (low)
        pick(picked, full, order[(low - 1) / 2], "typical low");
    if (low < full->count)
        pick(picked, full, order[low + (full->count - low - 1) / 2], "typical high");
    pick(picked, full, order[highest], "highest");
    struct rows *lanes = dtype ? run(picked, "fp16split -t %s --phase auto -r -", dtype)
                               : run(picked, "fp16split -r -");
    for (size_t i = 0; i < lanes->count; i++)
        rows_copy(entropy->lanes, lanes, i);
}

static struct rows *windows_below(const struct rows *full, double threshold)
{
    struct rows *rows = rows_create("name offset bytes");

    for (size_t i = 0; i < full->count; i++)
        if (cell_number(full, i, "zero_pct") < ALL_ZEROS_PCT &&
            cell_number(full, i, "entropy") < threshold)
            rows_copy(rows, full, i);
    return rows;
}

/* Zeros are all alike, so they are left out. The low windows go first, if there are two. */
static void test_pairs(struct entropy *entropy)
{
    struct rows *windows = windows_below(entropy->full, strtod(entropy->settings->low, NULL));
    const char *among = windows->count > 1 ? "low windows" : "windows";

    if (windows->count < 2 && (windows = windows_below(entropy->full, 9))->count < 2)
        return;
    struct rows *pairs = run(windows, "paircost --pairs 20 -r -");
    for (size_t i = 0; i < pairs->count; i++) {
        entropy->pairs += !cell_is(pairs, i, "verdict", "blind");
        entropy->shared += cell_is(pairs, i, "verdict", "shared");
        entropy->best_pair_pct = MAX(entropy->best_pair_pct, cell_number(pairs, i, "saved_pct"));
    }
    entropy->pairs_among = entropy->pairs ? among : NULL;
}

void entropy_measure(struct operand *operand, const struct entropy_settings *settings)
{
    const struct leaf *opaque = largest_opaque(operand);
    struct entropy *entropy = keep_zeroed(1, sizeof *entropy);
    bool called_for = opaque && opaque->stored && opaque->stored >= (operand->stored + 9) / 10;

    entropy->settings = settings;
    entropy->source = called_for ? opaque->name : operand->largest_source;
    if (!entropy->source || !(called_for || settings->wanted))
        return;
    struct rows *windows = entropy->windows = classify_windows(operand, entropy);
    if (!windows->count)
        return;
    entropy->full = rows_like(windows, "");
    for (size_t i = 0; i < windows->count; i++) {
        entropy->bytes += cell_size(windows, i, "bytes");
        if (cell_size(windows, i, "bytes") == cell_size(windows, 0, "bytes"))
            rows_copy(entropy->full, windows, i);
    }
    const size_t *order = rows_order(entropy->full, "entropy", false);
    summarize(entropy, order);
    entropy_deflate(operand, entropy);
    measure_lanes(entropy, order);
    test_pairs(entropy);
    operand->entropy = entropy;
}

double entropy_class_share(const struct entropy *entropy, const char *class)
{
    for (size_t i = 0; i < entropy->classes->count; i++)
        if (cell_is(entropy->classes, i, "class", class))
            return cell_number(entropy->classes, i, "bytes") / (double)entropy->bytes;
    return 0;
}

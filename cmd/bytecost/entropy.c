#include "entropy.h"

#include <math.h>
#include <stdlib.h>

#include "base/dtype.h"

#define ALL_ZEROS_PCT 97

/* A larger source is deflated from a sample. */
enum { EXACT_LIMIT = 16 << 20 };

/* Among several files, the least size of one that is studied: if it is half of them, and if not. */
enum { LEAST_MAIN_FILE = 64 << 10, LEAST_OTHER_FILE = 1 << 20 };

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

/* Parts under a twentieth are left out: short pieces say little of their class. */
static struct rows *large_opaque_parts(const struct operand *operand, const struct entropy *entropy)
{
    struct rows *ranges = rows_create("name offset bytes");

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (leaf->role == ROLE_OPAQUE && leaf->measurable && leaf->bytes > entropy->bytes / 20 &&
            strcmp(leaf->name, entropy->source) == 0)
            rows_copy(ranges, operand->parts, i);
    }
    return ranges;
}

/* Where a sample of each class covers the source, those add up to its estimate. */
static void deflate(const struct operand *operand, struct entropy *entropy)
{
    const struct rows *ranges = large_opaque_parts(operand, entropy);
    struct strings *sampling = list_create();

    if ((entropy->sampled = entropy->bytes > EXACT_LIMIT)) {
        list_add(sampling, "-e");
        list_add(sampling, "--sample=1M");
    }
    bool by_excerpt = entropy->sampled && cell_size(ranges, 0, "bytes") == entropy->bytes;
    struct job *job =
        by_excerpt ? NULL : job_start(NULL, "deflratio %l -- %a", sampling, entropy->source);
    const struct rows *classes =
        by_excerpt ? excerpt_classes(entropy)
                   : run(ranges, "winclass -s %l -w %s -r -", sampling, entropy->settings->window);
    const struct rows *whole = job ? job_rows(job) : classes;

    entropy->classes = run(classes, "sumby -g class -c bytes,packed,saving");
    for (size_t i = 0; i < whole->count; i++) {
        double share = cell_number(whole, i, "bytes") / (double)entropy->bytes;

        entropy->deflated += cell_size(whole, i, "packed");
        entropy->deflated_error_pct =
            hypot(entropy->deflated_error_pct, share * cell_number(whole, i, "error_pct"));
    }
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

static void measure_lanes(struct entropy *entropy)
{
    const struct rows *full = entropy->full;
    const size_t *order = rows_order(full, "entropy", false);
    const char *type = main_float_type(entropy), *dtype = entropy->settings->dtype;
    struct rows *picked = rows_like(full, "kind");
    size_t low = MIN(cell_size(entropy->spread, 0, "low"), full->count), highest = full->count - 1;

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
    struct rows *pairs = run(windows, "paircost --pairs %s -r -", entropy->sampled ? "10" : "20");
    for (size_t i = 0; i < pairs->count; i++) {
        entropy->pairs += !cell_is(pairs, i, "verdict", "blind");
        entropy->shared += cell_is(pairs, i, "verdict", "shared");
        entropy->best_pair_pct = MAX(entropy->best_pair_pct, cell_number(pairs, i, "saved_pct"));
    }
    entropy->pairs_among = entropy->pairs ? among : NULL;
}

static bool is_worth_studying(const struct operand *operand, const struct leaf *opaque)
{
    if (!opaque || !opaque->stored || opaque->stored < (operand->stored + 9) / 10)
        return false;
    return operand->file_count < 2 ||
           opaque->bytes >=
               (opaque->stored >= operand->stored / 2 ? LEAST_MAIN_FILE : LEAST_OTHER_FILE);
}

void entropy_measure(struct operand *operand, const struct entropy_settings *settings)
{
    const struct leaf *opaque = largest_opaque(operand);
    struct entropy *entropy = keep_zeroed(1, sizeof *entropy);
    bool called_for = is_worth_studying(operand, opaque);

    entropy->settings = settings;
    entropy->source = called_for ? opaque->name : operand->largest_source;
    if (!entropy->source || !(called_for || settings->wanted))
        return;
    struct job *spread = job_start(NULL, "winent -s -w %s --low %s -- %a", settings->window,
                                   settings->low, entropy->source);
    struct rows *windows = entropy->windows = classify_windows(operand, entropy);
    entropy->spread = job_rows(spread);
    if (!windows->count)
        return;
    entropy->full = rows_like(windows, "");
    for (size_t i = 0; i < windows->count; i++) {
        entropy->bytes += cell_size(windows, i, "bytes");
        if (cell_size(windows, i, "bytes") == cell_size(windows, 0, "bytes"))
            rows_copy(entropy->full, windows, i);
    }
    deflate(operand, entropy);
    measure_lanes(entropy);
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

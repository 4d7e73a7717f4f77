/* How far the studied source deflates, and each class of its parts without a type. */
#include <math.h>

#include "entropy.h"

/* A larger source is estimated from some windows of each class, of at least deflate's two windows.
 */
enum { EXACT_LIMIT = 16 << 20, SAMPLED_WINDOWS = 48, LEAST_SAMPLED = 4, LEAST_EXTENT = 64 << 10 };

static struct rows *sum_classes(const struct rows *rows)
{
    return run(rows, "sumby -g class -c bytes,packed");
}

/* Parts under a twentieth are left out: short pieces say little of their class. */
static void deflate_all(const struct operand *operand, struct entropy *entropy)
{
    struct job *whole = job_start(NULL, "deflratio -- %a", entropy->source);
    struct rows *ranges = rows_create("name offset bytes");

    for (size_t i = 0; i < operand->leaf_count; i++) {
        const struct leaf *leaf = &operand->leaves[i];

        if (leaf->role == ROLE_OPAQUE && leaf->measurable && leaf->bytes > entropy->bytes / 20 &&
            strcmp(leaf->name, entropy->source) == 0)
            rows_copy(ranges, operand->parts, i);
    }
    entropy->classes =
        sum_classes(run(ranges, "winclass -s -w %s -r -", entropy->settings->window));
    entropy->deflated = cell_size(job_rows(whole), 0, "packed");
}

/* The windows of one class, with or without a declared type. */
struct stratum {
    size_t first; /* one of its windows */
    double windows, bytes, passed;
    double count, sum, squares; /* of the ratios of those that were deflated */
};

/* Returns each window's stratum. */
static size_t *stratify(const struct rows *windows, struct stratum *strata, size_t *count)
{
    size_t *numbers = keep_zeroed(windows->count, sizeof *numbers);

    for (size_t i = 0; i < windows->count; i++) {
        size_t number = 0;

        while (number < *count &&
               !(cell_is(windows, i, "class", cell_name(windows, strata[number].first, "class")) &&
                 cell_is(windows, i, "opaque", cell_name(windows, strata[number].first, "opaque"))))
            number++;
        if (number == *count)
            strata[(*count)++].first = i;
        strata[number].windows++;
        strata[number].bytes += cell_number(windows, i, "bytes");
        numbers[i] = number;
    }
    return numbers;
}

/* Each stratum gets its share of the sample, at even steps. */
static struct rows *draw_sample(const struct entropy *entropy, struct stratum *strata,
                                const size_t *numbers)
{
    const struct rows *windows = entropy->windows;
    struct rows *sample = rows_create("name offset bytes stratum");

    for (size_t i = 0; i < windows->count; i++) {
        struct stratum *stratum = &strata[numbers[i]];
        double wanted =
            fmax(SAMPLED_WINDOWS * stratum->bytes / (double)entropy->bytes, LEAST_SAMPLED);
        double before = stratum->passed;
        uint64_t offset = cell_size(windows, i, "offset");
        uint64_t bytes = MAX(cell_size(windows, i, "bytes"), LEAST_EXTENT);

        stratum->passed += wanted / stratum->windows;
        if (lround(before) != lround(stratum->passed))
            rows_add(sample, entropy->source, count_cell(offset),
                     count_cell(MIN(bytes, entropy->bytes - offset)), count_cell(numbers[i]));
    }
    return sample;
}

static void deflate_sample(struct entropy *entropy)
{
    struct stratum *strata = keep_zeroed(entropy->windows->count, sizeof *strata);
    struct rows *classes = rows_create("class bytes packed");
    size_t count = 0;
    const size_t *numbers = stratify(entropy->windows, strata, &count);
    struct rows *sample = run(draw_sample(entropy, strata, numbers), "deflratio -r -");
    double variance = 0;

    for (size_t i = 0; i < sample->count; i++) {
        struct stratum *stratum = &strata[MIN(cell_size(sample, i, "stratum"), count - 1)];
        double ratio = cell_number(sample, i, "packed") / cell_number(sample, i, "bytes");

        stratum->count++;
        stratum->sum += ratio;
        stratum->squares += ratio * ratio;
    }
    for (const struct stratum *stratum = strata; stratum < strata + count; stratum++) {
        double ratio = stratum->count ? stratum->sum / stratum->count : 1;
        uint64_t packed = (uint64_t)(ratio * stratum->bytes);

        entropy->deflated += packed;
        if (stratum->count > 1)
            variance += pow(stratum->bytes, 2) * fmax(stratum->squares - ratio * stratum->sum, 0) /
                        (stratum->count * (stratum->count - 1));
        if (cell(entropy->windows, stratum->first, "opaque"))
            rows_add(classes, cell(entropy->windows, stratum->first, "class"),
                     count_cell((uint64_t)stratum->bytes), count_cell(packed));
    }
    entropy->sampled = true;
    entropy->deflated_error_pct = 100 * 2 * sqrt(variance) / (double)entropy->bytes;
    entropy->classes = sum_classes(classes);
}

void entropy_deflate(const struct operand *operand, struct entropy *entropy)
{
    if (entropy->bytes <= EXACT_LIMIT)
        deflate_all(operand, entropy);
    else
        deflate_sample(entropy);
}

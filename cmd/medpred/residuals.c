#include "residuals.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "image/scan.h"
#include "stats/histogram.h"

bool residuals_write(struct image *image, enum predictor predictor, enum color color, bool undo,
                     struct image_output output)
{
    const struct shape *shape = &image->shape;
    struct image_writer writer = {0};
    struct scan scan;
    bool good = scan_open(&scan, image) && image_writer_open(&writer, shape, output);

    while (good && image->rows_read < shape->height && (good = scan_next_row(&scan))) {
        if (undo) {
            predict_undo(predictor, shape, scan.above, scan.row, 0, shape->width);
            memcpy(scan.result, scan.row, shape_row_samples(shape) * sizeof *scan.row);
            color_undo(color, shape, scan.result);
        } else {
            color_apply(color, shape, scan.row);
            predict_row(predictor, shape, scan.above, scan.row, scan.result);
        }
        good = image_write_row(&writer, scan.result);
    }
    image_writer_close(&writer);
    scan_close(&scan);
    return good;
}

static struct residual_stats summarize(const uint64_t *counts, size_t modulus)
{
    struct residual_stats stats = {.zeros = counts[0], .entropy = entropy_of(counts, modulus)};
    double distance = 0;

    for (size_t value = 0; value < modulus; value++) {
        stats.samples += counts[value];
        distance += (double)counts[value] * (double)MIN(value, modulus - value);
    }
    stats.mean_abs = distance / (double)stats.samples;
    return stats;
}

bool residuals_measure(struct image *image, const enum predictor *predictors, size_t count,
                       enum color color, struct residual_stats stats[][MOST_CHANNELS])
{
    const struct shape *shape = &image->shape;
    size_t channels = shape->channels, modulus = shape->maxval + 1;
    uint64_t *counts = allocate(count * channels * modulus, sizeof *counts);
    struct scan scan;
    bool good = scan_open(&scan, image) && counts;

    while (good && image->rows_read < shape->height && (good = scan_next_row(&scan))) {
        color_apply(color, shape, scan.row);
        for (size_t i = 0; i < count; i++) {
            uint64_t *tables = counts + i * channels * modulus;

            predict_row(predictors[i], shape, scan.above, scan.row, scan.result);
            for (size_t at = 0; at < shape_row_samples(shape); at += channels)
                for (size_t channel = 0; channel < channels; channel++)
                    tables[channel * modulus + scan.result[at + channel]]++;
        }
    }
    for (size_t i = 0; good && i < count * channels; i++)
        stats[i / channels][i % channels] = summarize(counts + i * modulus, modulus);
    scan_close(&scan);
    free(counts);
    return good;
}

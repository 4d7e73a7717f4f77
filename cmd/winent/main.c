/* winent: the entropy of each window of a file, or a summary of them. */
#include <math.h>

#include "bytes.h"
#include "cli/measure.h"
#include "cli/options.h"
#include "cli/row.h"
#include "summary.h"

static bool summarize, full, extended;
static double low_bits = 6.5;

static const struct flag flags[] = {
    {"-s, --summary", "one row per input: percentiles and low windows", .set = &summarize},
    {"--low BITS", "a window below this entropy is low (6.5)", .real = &low_bits},
    {"--full", "leave out short windows", .set = &full},
    {"-x, --extended", "append mean, chi-square and serial correlation", .set = &extended},
    {0},
};

static const struct tool tool = {
    .name = "winent",
    .purpose = "Print the entropy and the share of zeros of each 64K window.",
    .example = "winent -s model.bin",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static struct summary summary;
static struct byte_tally total;

static bool count(const struct input *input, struct span bytes, void *tally)
{
    (void)input;
    byte_tally_count(tally, bytes, extended);
    return true;
}

static void merge(void *tally, const void *next)
{
    byte_tally_merge(tally, next);
}

static void end_row(const struct byte_tally *tally)
{
    row_bits(histogram_entropy(&tally->histogram));
    row_percent(tally->histogram.counts[0], tally->bytes);
    if (extended) {
        row_fraction(byte_tally_mean(tally));
        row_fraction(byte_tally_chi_square(tally));
        row_bits(byte_tally_serial_correlation(tally));
    }
    row_end();
}

static bool print_window(const struct extent *window, void *tally)
{
    if (!full || window->bytes == options.window) {
        extent_begin_row(window);
        end_row(tally);
    }
    return true;
}

static bool note(const struct extent *window, const struct byte_tally *tally)
{
    double entropy = histogram_entropy(&tally->histogram);

    return summary_add(&summary, window->offset, window->bytes, entropy, entropy < low_bits);
}

static bool add_window(const struct extent *window, void *tally)
{
    byte_tally_merge(&total, tally);
    return window->bytes < options.window || note(window, tally);
}

static bool print_summary(const struct extent *whole)
{
    double p10, p50, p90;

    if (!summary.windows && whole->bytes && !note(whole, &total))
        return false;
    if (!summary_percentile(&summary, 10, &p10) || !summary_percentile(&summary, 50, &p50) ||
        !summary_percentile(&summary, 90, &p90))
        return false;
    extent_begin_row(whole);
    row_count(summary.windows);
    row_bits(p10);
    row_bits(p50);
    row_bits(p90);
    row_bits(summary.windows ? summary.sum / (double)summary.windows : NAN);
    row_count(summary.low);
    if (summary.low) {
        row_count(summary.low_from);
        row_count(summary.low_to);
    } else {
        row_missing(2);
    }
    end_row(&total);
    return true;
}

static bool conclude(const struct extent *whole)
{
    bool good = !whole || print_summary(whole);

    summary_reset(&summary);
    total = (struct byte_tally){0};
    return good;
}

int main(int argc, char **argv)
{
    options.window = 64 << 10;
    options_parse(&tool, argc, argv);
    extent_declare(!summarize);
    if (summarize)
        rows_declare("windows p10 p50 p90 mean low low_from low_to");
    rows_declare(extended ? "entropy zero_pct mean_byte chi_square serial_corr"
                          : "entropy zero_pct");
    return measure_run(&(struct measure){
        .tally_size = sizeof(struct byte_tally),
        .count = count,
        .merge = merge,
        .report = summarize ? add_window : print_window,
        .conclude = summarize ? conclude : NULL,
    });
}

/* medpred: an image's prediction residuals, their statistics, or the image back from them. */
#include "cli/input.h"
#include "cli/process.h"
#include "cli/row.h"
#include "delta.h"
#include "image/flags.h"
#include "residuals.h"

static struct strings names;
static int color;
static bool undo, planar, stats, total;
static uint64_t delta;

static const struct flag flags[] = {
    {"-p, --predictor " PREDICTOR_NAMES,
     "the predictor (med); with -s, several with commas between", .words = &names},
    {"-c, --color " COLOR_NAMES, "reversible colour transform, applied first (none)",
     .choice = &color},
    {"-d, --decode", "restore the image; give the same options", .set = &undo},
    {"-s, --stats", "print the residuals' statistics instead", .set = &stats},
    {"--total", "with -s, one row over all channels", .set = &total},
    {"--planar", "write bare planes, one after another", .set = &planar},
    {"--delta N", "take plain bytes, and subtract the byte N back", .size = &delta, .min = 1},
    {0},
};

static const struct tool tool = {
    .name = "medpred",
    .purpose = "Write each sample of a PNG or Netpbm image minus its prediction.",
    .example = "medpred -s -p med,paeth,none shot.png",
    .flags = flags,
    .shared = image_flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static enum predictor predictors[PREDICTORS] = {PREDICT_MED};
static const char *predictor_names[PREDICTORS] = {"med"};
static size_t predictor_count;

/* Each channel keeps a histogram of its own, as a codec's would. */
static struct residual_stats add_up(const struct residual_stats *channels, size_t count)
{
    struct residual_stats sum = {0};

    for (size_t i = 0; i < count; i++) {
        sum.samples += channels[i].samples;
        sum.zeros += channels[i].zeros;
        sum.entropy += channels[i].entropy / (double)count;
        sum.mean_abs += channels[i].mean_abs / (double)count;
    }
    return sum;
}

static bool print_stats(struct image *image)
{
    struct residual_stats results[PREDICTORS][MOST_CHANNELS];

    if (!residuals_measure(image, predictors, predictor_count, (enum color)color, results))
        return false;
    for (size_t i = 0; i < predictor_count; i++)
        for (size_t channel = 0; channel < (total ? 1 : image->shape.channels); channel++) {
            struct residual_stats sum = add_up(results[i], image->shape.channels);
            const struct residual_stats *result = total ? &sum : &results[i][channel];

            row_begin(image->reader->source->path, NULL);
            row_text(predictor_names[i]);
            if (total)
                row_text("all");
            else
                row_count(channel);
            row_count(result->samples);
            row_bits(result->entropy);
            row_percent(result->zeros, result->samples);
            row_fraction(result->mean_abs);
            row_end();
        }
    return true;
}

static bool write_as(struct image *image, bool bare)
{
    enum image_layout layout = planar && !undo ? LAYOUT_PLANAR : bare ? LAYOUT_BARE : LAYOUT_NETPBM;

    return residuals_write(image, predictors[0], (enum color)color, undo,
                           (struct image_output){.sink = standard_output, .layout = layout});
}

static bool use_image(struct image *image)
{
    return stats ? print_stats(image) : write_as(image, image_options.bare);
}

static bool restore_raw(struct image *image)
{
    return write_as(image, true);
}

static bool use_input(const struct input *input, struct reader *reader)
{
    (void)input;
    if (delta)
        return delta_write(reader, (size_t)delta, undo, standard_output);
    if (!image_options.raw.width)
        return images_each(reader, use_image);
    /* Residuals made from --raw input have a header, and the same options give that input back. */
    if (undo && !planar && images_have_raw_header(reader))
        return images_each(reader, restore_raw);
    return images_use_bare(reader, planar && undo, use_image);
}

static void choose_predictors(void)
{
    for (size_t i = 0; i < names.count; i++) {
        int predictor = options_choice(PREDICTOR_NAMES, names.items[i]);

        if (predictor < 0)
            usage_error("--predictor: '%s' is not one of " PREDICTOR_NAMES, names.items[i]);
        if (strings_find(&names, names.items[i]) == (int)i) {
            predictor_names[predictor_count] = names.items[i];
            predictors[predictor_count++] = (enum predictor)predictor;
        }
    }
    predictor_count = MAX(predictor_count, 1);
    if (predictor_count > 1 && !stats)
        usage_error("only --stats takes several predictors");
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    image_options_check();
    choose_predictors();
    options_exclude("stats", "decode planar");
    options_exclude("delta", "predictor color stats planar raw");
    if (total && !stats)
        usage_error("--total goes with -s");
    if (delta > DELTA_LIMIT)
        usage_error("--delta reaches back at most %dM", DELTA_LIMIT >> 20);
    if (delta && options.operands.count > 1)
        usage_error("--delta takes one file at a time, or it could not be undone");
    if (undo && planar && !image_options.raw.width)
        usage_error("planes have no header, so -d --planar needs --raw WxHxC");
    if (stats) {
        rows_declare("predictor channel samples entropy zero_pct mean_abs");
        rows_start(ROWS_NAMED, NULL);
    } else {
        options_refuse_terminal("give -s for a table");
    }
    inputs_each(use_input);
    return process_finish();
}

/* An image's rows, gathered into strips for each run of tiles: one run, or one for each plane. */
#include <stdlib.h>

#include "base/error.h"
#include "image/predict.h"
#include "image/scan.h"
#include "select.h"

enum { SPOOL_MEMORY = 4 << 20 };

struct run {
    struct strip strip;
    size_t channel;
    struct selector *selector; /* NULL if there is a single mode */
    struct tile_output *output, waiting;
};

struct tiling tiles_tiling(const struct tile_options *options, const struct shape *shape)
{
    bool references = options->allowed[FAMILY_REF] || options->allowed[FAMILY_GEOM];
    struct tiling tiling = {*shape, options->tile, references ? options->reach : 0,
                            options->planar};

    tiling.shape.channels = options->channel < 0 ? shape->channels : 1;
    return tiling;
}

static bool encode_row(struct run *run, const struct scan *scan, const struct tiling *tiling,
                       enum tile_mode plain)
{
    const struct image *image = scan->image;
    struct strip *strip = &run->strip;

    if (((run->selector || plain == TILE_LITERAL) &&
         !strip_add_row(strip, ON_SAMPLES, &image->shape, run->channel, scan->row)) ||
        ((run->selector || plain == TILE_MED) &&
         !strip_add_row(strip, ON_RESIDUALS, &image->shape, run->channel, scan->result)))
        return false;
    if (++strip->height < tiling->tile && image->rows_read < image->shape.height)
        return true;
    bool good = run->selector ? selector_add(run->selector, strip)
                              : strip_write_plain(strip, tiling->tile, plain, run->output->sink);
    run->output->tiles[plain] += run->selector ? 0 : tiling_across(tiling);
    strip->first_tile += tiling_across(tiling);
    strip_clear(strip);
    return good;
}

static bool open_run(struct run *run, size_t number, const struct tiling *tiling,
                     const struct tile_options *options, struct tile_output *output)
{
    bool choosing =
        tiling->reach || (options->allowed[FAMILY_LITERAL] && options->allowed[FAMILY_MED]);

    run->strip.shape = tiling_plane(tiling);
    run->channel = options->channel < 0 ? number : (size_t)options->channel;
    run->output = number ? &run->waiting : output;
    if (number && !tile_output_spool(&run->waiting, SPOOL_MEMORY))
        return false;
    /* A selector may drop the reach from the header, but only if no other plane needs it. */
    bool headed = !number && !options->bare, delegated = headed && choosing && !tiling->planar;
    return (!headed || delegated || tile_output_header(output, tiling)) &&
           (!choosing || (run->selector = selector_open(tiling, options, run->output, delegated)));
}

static void close_run(struct run *run)
{
    selector_close(run->selector);
    source_close(run->waiting.spool);
    strip_free(&run->strip);
}

bool tiles_encode(struct image *image, const struct tile_options *options,
                  struct tile_output *output)
{
    struct tiling tiling = tiles_tiling(options, &image->shape);
    enum tile_mode plain = options->allowed[FAMILY_MED] ? TILE_MED : TILE_LITERAL;
    size_t count = tiling_runs(&tiling);
    struct run runs[MOST_CHANNELS] = {0};
    struct scan scan;

    if (options->channel >= (int)image->shape.channels)
        return fail("has no channel %d; the channels are 0 to %u", options->channel,
                    image->shape.channels - 1);
    bool good = scan_open(&scan, image);
    for (size_t i = 0; good && i < count; i++)
        good = open_run(&runs[i], i, &tiling, options, output);
    while (good && image->rows_read < image->shape.height && (good = scan_next_row(&scan))) {
        if (plain == TILE_MED || runs[0].selector)
            predict_row(PREDICT_MED, &image->shape, scan.above, scan.row, scan.result);
        for (size_t i = 0; good && i < count; i++)
            good = encode_row(&runs[i], &scan, &tiling, plain);
    }
    for (size_t i = 0; i < count; i++) {
        good = good && (!runs[i].selector || selector_finish(runs[i].selector)) &&
               (!i || tile_output_append(output, &runs[i].waiting));
        close_run(&runs[i]);
    }
    scan_close(&scan);
    return good;
}

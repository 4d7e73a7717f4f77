#include "plan.h"

#include <stdlib.h>

#include "base/error.h"
#include "codec/pack.h"
#include "image/color.h"
#include "image/predict.h"
#include "image/scan.h"
#include "io/progress.h"
#include "tiles/strip.h"

struct packer {
    const struct plan *plan;
    const struct picture *picture;
    struct scan scan;
    struct strip strips[MOST_CHANNELS];
    struct buffer records[BASES];
    struct coder coder;
    struct sink sink;

    /* For a map: the bits of each column since the last row of tiles, and those of the ranks. */
    tile_cost_use *use_cost;
    void *context;
    double *column_bits, shared_bits;
};

static bool next_row(struct scan *scan)
{
    const struct shape *shape = &scan->image->shape;

    progress_add(shape_row_samples(shape) * shape_sample_bytes(shape));
    return scan_next_row(scan);
}

/* The bits of the value map are shared among the tiles by area. */
static void map_strip(struct packer *packer, uint32_t rows_done)
{
    const struct shape *shape = &packer->picture->shape;
    uint32_t side = packer->plan->header.tile ? packer->plan->header.tile : TPK_TILE,
             top = (rows_done - 1) / side * side;

    for (uint32_t x = 0; (rows_done % side == 0 || rows_done == shape->height) && x < shape->width;
         x += side) {
        struct tile_cost cost = {x, top, MIN(side, shape->width - x), .height = rows_done - top};

        cost.bits = packer->shared_bits * cost.width * cost.height / shape->width / shape->height;
        for (uint32_t i = x; i < x + cost.width; i++) {
            cost.bits += packer->column_bits[i];
            packer->column_bits[i] = 0;
        }
        packer->use_cost(packer->context, cost);
    }
}

static bool pack_mixed(struct packer *packer)
{
    const struct tpk_header *header = &packer->plan->header;
    struct model_settings settings = tpk_model_settings(header);
    struct scan *scan = &packer->scan;
    struct shape shape = scan->image->shape;
    struct value_map *map = header->ranked ? allocate(1, sizeof *map) : NULL;
    struct ans ans;

    if (map)
        *map = *packer->picture->map;
    bool good = ans_open_encoder(&ans, packer->sink);
    ans.column_bits = packer->use_cost ? &packer->shared_bits : NULL;
    good = good && (!header->ranked || (map && value_map_code(map, &ans, &shape)));
    ans.column_bits = packer->column_bits;
    struct model *model = good ? model_open(&shape, &settings) : NULL;
    good = model;
    while (good && scan->image->rows_read < shape.height && (good = next_row(scan))) {
        if (map)
            value_map_apply(map, scan->row, shape_row_samples(&shape));
        good = model_encode_row(model, &ans, scan->row);
        if (packer->use_cost)
            map_strip(packer, scan->image->rows_read);
    }
    good = good && ans_finish(&ans);
    ans_close(&ans);
    free(model);
    free(map);
    return good;
}

static bool is_allowed(const struct plan *plan, enum tile_mode mode)
{
    return plan->modes != (mode == TILE_MED ? MODES_LITERAL : MODES_MED);
}

/* A strip tried alone cannot show its matches with others, and literal tiles have more of those.
 * So MED has to save an eighth of a bit on each byte, or else a third of the size. */
static bool pack_strip(struct packer *packer, struct strip *strip, bool last)
{
    static const struct backend quick = {&codec_zstd, .level = 3};
    uint64_t sizes[BASES] = {0};
    struct span records[BASES];

    for (enum tile_mode mode = TILE_LITERAL; mode <= TILE_MED; mode++) {
        struct buffer *buffer = &packer->records[mode];

        buffer->size = 0;
        if (is_allowed(packer->plan, mode) &&
            !strip_write_plain(strip, packer->plan->header.tile, mode, buffer_sink(buffer)))
            return false;
        records[mode] = (struct span){buffer->data, buffer->size};
        if (packer->plan->modes == MODES_BY_STRIP &&
            !pack_bytes(&quick, records[mode], &sizes[mode]))
            return false;
    }
    uint64_t margin = MIN(records[TILE_MED].size / 64, sizes[TILE_MED] / 2);
    bool med = packer->plan->modes == MODES_MED || sizes[TILE_MED] + margin < sizes[TILE_LITERAL];
    strip_clear(strip);
    return coder_pump(&packer->coder, records[med], last, packer->sink);
}

static bool pack_row(struct packer *packer)
{
    const struct tpk_header *header = &packer->plan->header;
    struct scan *scan = &packer->scan;
    const struct shape *shape = &scan->image->shape;
    struct tiling tiling = tpk_tiling(header);
    size_t runs = tiling_runs(&tiling);
    bool last = scan->image->rows_read == shape->height, good = true;

    color_apply(header->color, shape, scan->row);
    predict_row(PREDICT_MED, shape, scan->above, scan->row, scan->result);
    for (size_t run = 0; good && run < runs; run++) {
        struct strip *strip = &packer->strips[run];

        good = strip_add_row(strip, ON_SAMPLES, shape, run, scan->row) &&
               strip_add_row(strip, ON_RESIDUALS, shape, run, scan->result) &&
               ((++strip->height < header->tile && !last) ||
                pack_strip(packer, strip, last && run + 1 == runs));
    }
    return good;
}

static bool pack_tiles(struct packer *packer)
{
    const struct tpk_header *header = &packer->plan->header;
    const struct image *image = packer->scan.image;
    struct backend backend = tpk_backend(header);
    struct tiling tiling = tpk_tiling(header);
    bool good = coder_open(&packer->coder, &backend.codec->encoder, &backend,
                           tpk_stream_size(header, image->shape.height));

    for (size_t i = 0; i < MOST_CHANNELS; i++)
        packer->strips[i].shape = tiling_plane(&tiling);
    while (good && image->rows_read < image->shape.height)
        good = next_row(&packer->scan) && pack_row(packer);
    coder_close(&packer->coder);
    for (size_t i = 0; i < MOST_CHANNELS; i++)
        strip_free(&packer->strips[i]);
    for (size_t i = 0; i < BASES; i++)
        buffer_free(&packer->records[i]);
    return good;
}

static bool run_packer(struct packer *packer)
{
    struct picture_reader reader;
    bool good = picture_open(&reader, packer->picture) && scan_open(&packer->scan, &reader.image) &&
                (packer->plan->header.backend == TPK_MIX ? pack_mixed : pack_tiles)(packer);

    scan_close(&packer->scan);
    picture_close(&reader);
    return good;
}

bool plan_pack(const struct plan *plan, const struct picture *picture, struct sink sink)
{
    return run_packer(&(struct packer){plan, picture, .sink = sink});
}

bool plan_map(const struct plan *plan, const struct picture *picture, tile_cost_use *use,
              void *context)
{
    uint64_t size = 0;
    struct packer packer = {
        plan, picture, .sink = counting_sink(&size),
        use,  context, .column_bits = allocate(picture->shape.width, sizeof(double))};
    bool good = packer.column_bits && run_packer(&packer);

    free(packer.column_bits);
    return good;
}

#include "unpack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/process.h"
#include "fast/fast.h"
#include "file.h"
#include "io/spool.h"
#include "mix/value_map.h"
#include "tiles/records.h"

#define TOO_LONG "it goes on after its last row"

enum { METADATA_MEMORY = 64 << 10 };

struct unpacker {
    struct tpk_file file;
    struct image_writer writer;
    uint16_t *row;

    /* For the general backends. */
    struct coder coder;
    struct records runs[MOST_CHANNELS];
    size_t run_count;
    uint8_t *strip;
    size_t filled;
};

static bool next_bytes(void *file, struct span *bytes)
{
    return tpk_next(file, bytes) && (bytes->size || fail_damaged(TPK_TOO_SHORT));
}

static bool unpack_mixed(struct unpacker *unpacker)
{
    const struct tpk_header *header = &unpacker->file.header;
    struct model_settings settings = tpk_model_settings(header);
    struct shape shape = header->shape;
    struct value_map *map = header->ranked ? allocate(1, sizeof *map) : NULL;
    struct byte_source payload = {next_bytes, &unpacker->file};
    struct ans ans;

    ans_open_decoder(&ans, (struct span){0}, &payload);
    bool good = !header->ranked || (map && value_map_code(map, &ans, &shape));
    struct model *model = good ? model_open(&shape, &settings) : NULL;
    good = model;
    for (uint32_t y = 0; good && y < shape.height; y++) {
        good = model_decode_row(model, &ans, unpacker->row);
        if (map)
            value_map_apply(map, unpacker->row, shape_row_samples(&shape));
        good = good && image_write_row(&unpacker->writer, unpacker->row);
    }
    free(model);
    free(map);
    return good && ans_finish(&ans) && (ans.ahead.size || tpk_next(&unpacker->file, &ans.ahead)) &&
           (!ans.ahead.size || fail_damaged(TOO_LONG));
}

static bool restore_runs(struct unpacker *unpacker)
{
    const uint8_t *bytes = unpacker->strip;

    for (struct records *run = unpacker->runs; run < unpacker->runs + unpacker->run_count; run++) {
        const uint8_t *start = bytes;

        for (size_t i = 0, across = tiling_across(&run->tiling); i < across; i++) {
            if (*bytes > TILE_MED)
                return fail_damaged("a tile has the mode %d", *bytes);
            bytes += records_size(run, i, *bytes);
        }
        if (!records_restore(run, start))
            return false;
    }
    return true;
}

static bool write_strip(struct unpacker *unpacker)
{
    const struct tpk_header *header = &unpacker->file.header;
    size_t runs = unpacker->run_count, count = shape_row_samples(&unpacker->runs->tiling.shape);
    bool good = restore_runs(unpacker);

    for (size_t y = 0; good && y < unpacker->runs->height; y++) {
        const uint16_t *row = records_row(unpacker->runs, y);

        if (header->planar || header->color) {
            for (size_t run = 0; run < runs; run++) {
                const uint16_t *values = records_row(&unpacker->runs[run], y);

                for (size_t i = 0; i < count; i++)
                    unpacker->row[i * runs + run] = values[i];
            }
            color_undo(header->color, &header->shape, unpacker->row);
            row = unpacker->row;
        }
        good = image_write_row(&unpacker->writer, row);
    }
    return good;
}

static bool take_records(void *context, struct span bytes)
{
    struct unpacker *unpacker = context;

    while (bytes.size) {
        size_t whole =
            (size_t)tpk_stream_size(&unpacker->file.header, records_next_height(unpacker->runs));
        size_t size = MIN(bytes.size, whole - unpacker->filled);

        if (!whole)
            return fail_damaged(TOO_LONG);
        memcpy(unpacker->strip + unpacker->filled, bytes.bytes, size);
        span_skip(&bytes, size);
        unpacker->filled = (unpacker->filled + size) % whole;
        if (!unpacker->filled && !write_strip(unpacker))
            return false;
    }
    return true;
}

static bool unpack_tiles(struct unpacker *unpacker)
{
    const struct tpk_header *header = &unpacker->file.header;
    struct backend backend = tpk_backend(header);
    struct tiling tiling = tpk_tiling(header);
    struct coder_ops one_stream = backend.codec->decoder;
    struct span bytes;

    one_stream.concatenates = false;
    unpacker->run_count = tiling_runs(&tiling);
    unpacker->strip =
        allocate((size_t)tpk_stream_size(header, MIN(header->tile, header->shape.height)), 1);
    bool good = unpacker->strip && coder_open(&unpacker->coder, &one_stream, &backend, UINT64_MAX);
    for (size_t i = 0; good && i < unpacker->run_count; i++)
        good = records_open(&unpacker->runs[i], &tiling);
    while (good && (good = tpk_next(&unpacker->file, &bytes)) && bytes.size)
        good = coder_pump(&unpacker->coder, bytes, false, (struct sink){take_records, unpacker});
    good = good && ((unpacker->coder.done && !records_next_height(unpacker->runs)) ||
                    fail_damaged(TPK_TOO_SHORT));
    coder_close(&unpacker->coder);
    for (size_t i = 0; i < unpacker->run_count; i++)
        records_close(&unpacker->runs[i]);
    free(unpacker->strip);
    return good;
}

static bool unpack_bands(struct unpacker *unpacker, struct budget budget)
{
    const struct tpk_header *header = &unpacker->file.header;
    int threads = (int)MIN((uint64_t)budget.threads, budget.memory / tpk_memory(header));
    struct span rest;

    return fast_unpack(&unpacker->file, threads, &unpacker->writer) &&
           tpk_next(&unpacker->file, &rest) && (!rest.size || fail_damaged(TOO_LONG));
}

/* Only PNG can hold the metadata. For any other output it is checked and dropped. */
static bool read_metadata(struct tpk_file *file, struct image_output *output, bool restores_png)
{
    struct source *spool = NULL;

    if (!file->header.has_metadata)
        return true;
    output->layout = restores_png ? LAYOUT_PNG : output->layout;
    output->metadata = &file->metadata;
    return (output->layout != LAYOUT_PNG || (spool = spool_create(METADATA_MEMORY))) &&
           tpk_read_metadata(file, spool);
}

static void notice_dropped(const char *path, const struct png_metadata *metadata)
{
    char names[CHUNK_NAMES_SIZE], text[CHUNK_NAMES_SIZE + 64];

    png_metadata_name(metadata, names);
    snprintf(text, sizeof text, "Netpbm cannot hold its %s; --png keeps that", names);
    notice(path, text);
}

bool tpk_unpack(struct reader *reader, struct budget budget, struct image_output output,
                bool restores_png)
{
    struct unpacker *unpacker = allocate(1, sizeof *unpacker);

    if (!unpacker)
        return false;
    const struct tpk_header *header = &unpacker->file.header;
    bool good = tpk_open(&unpacker->file, reader) &&
                (tpk_memory(header) <= budget.memory ||
                 fail("needs %" PRIu64 " bytes of memory to decode, and --max-memory is %" PRIu64,
                      tpk_memory(header), budget.memory)) &&
                read_metadata(&unpacker->file, &output, restores_png) &&
                (unpacker->row = allocate(shape_row_samples(&header->shape), sizeof(uint16_t))) &&
                image_writer_open(&unpacker->writer, &header->shape, output) &&
                (header->backend == TPK_FAST  ? unpack_bands(unpacker, budget)
                 : header->backend == TPK_MIX ? unpack_mixed(unpacker)
                                              : unpack_tiles(unpacker));
    if (good && output.layout == LAYOUT_NETPBM && unpacker->file.metadata.type_count)
        notice_dropped(reader->source->path, output.metadata);
    image_writer_close(&unpacker->writer);
    source_close(unpacker->file.metadata.spool);
    free(unpacker->row);
    free(unpacker);
    return good;
}

bool tpk_inspect(struct reader *reader, struct tpk_summary *summary)
{
    struct tpk_file *file = allocate(1, sizeof *file);
    bool good = file && tpk_open(file, reader) &&
                (!file->header.has_metadata || tpk_read_metadata(file, NULL));

    for (struct span bytes; good && !file->chunks.ended;)
        good = tpk_next(file, &bytes);
    if (good)
        *summary = (struct tpk_summary){.header = file->header,
                                        .shown = shape_shown(&file->header.shape, &file->metadata),
                                        .size = file->chunks.offset};
    free(file);
    return good;
}

/* The mixed coder as a backend. It turns a tile stream back into rows and codes those, with the
 * mode bytes and selectors beside them, so the modes hardly change its price. All else, and a tile
 * stream from where it is damaged or has a strip longer than a block, it codes as plain bytes. */
#include <stdlib.h>

#include "backends/blocks.h"
#include "backends/variant.h"
#include "base/error.h"
#include "mix/byte_model.h"
#include "tiles/records.h"

/* A block is a series of these. Plain bytes take all the rest of it. */
enum unit { UNIT_STRIP, UNIT_HEADER, UNIT_PLAIN };

struct mixer {
    struct ans ans;
    struct byte_model *bytes;
    size_t bytes_memory, model_memory;

    struct tiling tiling;
    size_t runs; /* of tiles, still to come or under way */
    struct records records;
    struct model *model;
    struct buffer rows, heads, stream;
};

static void close_mixer(void *own)
{
    struct mixer *mixer = own;

    records_close(&mixer->records);
    buffer_free(&mixer->rows);
    buffer_free(&mixer->heads);
    buffer_free(&mixer->stream);
    free(mixer->model);
    free(mixer->bytes);
    free(mixer);
}

static bool start_runs(struct mixer *mixer, size_t runs)
{
    free(mixer->model);
    mixer->model = NULL;
    records_close(&mixer->records);
    mixer->runs = runs;
    return !runs || records_open(&mixer->records, &mixer->tiling);
}

static bool start_image(struct mixer *mixer, const struct tiling *tiling)
{
    mixer->tiling = *tiling;
    return start_runs(mixer, tiling->shape.width ? tiling_runs(tiling) : 0);
}

static bool end_strips(struct mixer *mixer)
{
    return records_next_height(&mixer->records) || start_runs(mixer, mixer->runs - 1);
}

static struct mixer *mixer_of(struct carryover *carry)
{
    if (carry->own)
        return carry->own;
    carry->own = allocate(1, sizeof(struct mixer));
    return carry->own && start_image(carry->own, &carry->position.tiling) ? carry->own : NULL;
}

static enum unit code_unit(struct mixer *mixer, enum unit unit)
{
    if (mixer->runs && ans_code_bit(&mixer->ans, ANS_ONE - 64, unit == UNIT_STRIP))
        return UNIT_STRIP;
    return ans_code_bit(&mixer->ans, ANS_ONE / 2, unit == UNIT_HEADER) ? UNIT_HEADER : UNIT_PLAIN;
}

/* Reads `from` when encoding, and writes `to` when decoding. The model is made for `expected`
 * bytes, and made anew should far more come. */
static bool code_bytes(struct mixer *mixer, const uint8_t *from, uint8_t *to, size_t size,
                       size_t expected)
{
    if (byte_model_memory(expected) > mixer->bytes_memory) {
        free(mixer->bytes);
        mixer->bytes_memory = byte_model_memory(expected);
        if (!(mixer->bytes = byte_model_open(expected)))
            return false;
    }
    for (size_t i = 0; i < size && !mixer->ans.failed; i++) {
        uint8_t byte = byte_model_code(mixer->bytes, &mixer->ans, from ? from[i] : 0);

        if (to)
            to[i] = byte;
    }
    return !mixer->ans.failed;
}

/* The settings are two bytes: whether there are candidates, and the grid. */
static bool open_model(struct mixer *mixer, const uint8_t *from, uint8_t *bytes)
{
    const struct shape *shape = &mixer->records.tiling.shape;

    if (!code_bytes(mixer, from, bytes, 2, 0))
        return false;
    struct model_settings settings = model_defaults(shape, bytes[0], bytes[1]);
    mixer->model_memory = model_memory(shape, &settings);
    return (mixer->model = model_open(shape, &settings));
}

/* Restores the next strip and keeps its rows and heads, if it is all there and sound. `missing`
 * says that more bytes might make it so. */
static bool gather_strip(struct mixer *mixer, struct span *plain, bool *missing)
{
    struct records *records = &mixer->records;
    size_t size = 0, row = shape_row_samples(&records->tiling.shape) * sizeof(uint16_t);

    for (size_t i = 0; i < tiling_across(&records->tiling); i++) {
        unsigned mode = size < plain->size ? plain->bytes[size] : 0;

        *missing = records_size(records, i, mode) > plain->size - size;
        if (*missing || !records_check_mode(records, i, mode) ||
            !buffer_append(&mixer->heads, plain->bytes + size, 1 + tile_selector_size(mode)))
            return false;
        size += records_size(records, i, mode);
    }
    if (!records_restore(records, plain->bytes) ||
        !buffer_append(&mixer->rows, records_row(records, 0), records->height * row))
        return false;
    span_skip(plain, size);
    return true;
}

static bool pack_strips(struct mixer *mixer, struct span *plain, bool *stuck, bool *missing)
{
    const struct tiling *tiling = &mixer->records.tiling;
    struct model_settings settings = {0};
    struct shape gathered = tiling->shape;

    mixer->rows.size = mixer->heads.size = gathered.height = 0;
    while (records_next_height(&mixer->records) && !(*stuck = !gather_strip(mixer, plain, missing)))
        gathered.height += mixer->records.height;
    if (*stuck && !*missing && error_is(ERROR_MEMORY))
        return false;
    const uint16_t *rows = mixer->rows.data;
    const uint8_t *heads = mixer->heads.data;
    bool good = mixer->model || !gathered.height || choose_variant(&gathered, rows, &settings);
    uint8_t chosen[] = {settings.candidates, settings.grid};

    for (uint32_t y = 0; good && y < gathered.height; y++) {
        if (y % tiling->tile == 0) {
            size_t size = 0;

            for (size_t i = 0; i < tiling_across(tiling); i++)
                size += 1 + tile_selector_size(heads[size]);
            code_unit(mixer, UNIT_STRIP);
            good = code_bytes(mixer, heads, NULL, size, 0) &&
                   (mixer->model || open_model(mixer, chosen, chosen));
            heads += size;
        }
        good = good &&
               model_encode_row(mixer->model, &mixer->ans, rows + y * shape_row_samples(&gathered));
    }
    return good && (*stuck || end_strips(mixer));
}

static bool pack_units(struct mixer *mixer, struct span *block, bool last)
{
    struct span rest = *block;
    bool stuck = false, missing = false;
    struct tiling tiling;

    while (rest.size && !stuck) {
        if (mixer->runs) {
            if (!pack_strips(mixer, &rest, &stuck, &missing))
                return false;
        } else if (tiling_read_header(rest, &tiling)) {
            code_unit(mixer, UNIT_HEADER);
            if (!code_bytes(mixer, rest.bytes, NULL, TILING_HEADER_SIZE, 0) ||
                !start_image(mixer, &tiling))
                return false;
            span_skip(&rest, TILING_HEADER_SIZE);
        } else {
            stuck = true;
            missing = rest.size < TILING_HEADER_SIZE;
        }
    }
    if (!rest.size || (missing && !last && rest.size < block->size)) {
        block->size -= rest.size;
        return true;
    }
    code_unit(mixer, UNIT_PLAIN);
    return start_runs(mixer, 0) && code_bytes(mixer, rest.bytes, NULL, rest.size, rest.size);
}

static bool pack(struct carryover *carry, struct span *plain, bool last, struct buffer *packed)
{
    struct mixer *mixer = mixer_of(carry);

    if (!mixer)
        return false;
    bool good = ans_open_encoder(&mixer->ans, buffer_sink(packed)) &&
                pack_units(mixer, plain, last) && ans_finish(&mixer->ans);
    ans_close(&mixer->ans);
    return good;
}

static bool unpack_heads(struct mixer *mixer, size_t room)
{
    mixer->heads.size = 0;
    for (size_t i = 0; i < tiling_across(&mixer->records.tiling); i++) {
        uint8_t head[6];

        if (!code_bytes(mixer, NULL, head, 1, 0) ||
            !records_check_mode(&mixer->records, i, *head) ||
            !code_bytes(mixer, NULL, head + 1, tile_selector_size(*head), 0) ||
            !buffer_append(&mixer->heads, head, 1 + tile_selector_size(*head)))
            return false;
        if (records_size(&mixer->records, i, *head) > room)
            return fail("a strip is longer than its block");
        room -= records_size(&mixer->records, i, *head);
    }
    return true;
}

static bool unpack_strip(struct mixer *mixer, struct out_span *plain)
{
    size_t count = shape_row_samples(&mixer->records.tiling.shape),
           height = records_next_height(&mixer->records);
    uint8_t chosen[2];

    mixer->rows.size = mixer->stream.size = 0;
    if (!unpack_heads(mixer, plain->size) || (!mixer->model && !open_model(mixer, NULL, chosen)))
        return false;
    uint16_t *rows = buffer_extend(&mixer->rows, height * count * sizeof *rows);
    bool good = rows;
    for (size_t y = 0; good && y < height; y++)
        good = model_decode_row(mixer->model, &mixer->ans, rows + y * count);
    if (!good || !records_write(&mixer->records, rows, mixer->heads.data, &mixer->stream))
        return false;
    memcpy(plain->bytes, mixer->stream.data, mixer->stream.size);
    *plain = (struct out_span){plain->bytes + mixer->stream.size, plain->size - mixer->stream.size};
    return end_strips(mixer);
}

static bool unpack_unit(struct mixer *mixer, struct out_span *plain)
{
    enum unit unit = code_unit(mixer, UNIT_PLAIN);
    struct span made = {plain->bytes,
                        unit == UNIT_HEADER ? MIN(TILING_HEADER_SIZE, plain->size) : plain->size};
    struct tiling tiling = {0};

    if (unit == UNIT_STRIP)
        return unpack_strip(mixer, plain);
    if (!code_bytes(mixer, NULL, plain->bytes, made.size, unit == UNIT_PLAIN ? made.size : 0))
        return false;
    *plain = (struct out_span){plain->bytes + made.size, plain->size - made.size};
    return (unit == UNIT_PLAIN || tiling_read_header(made, &tiling)) && start_image(mixer, &tiling);
}

static bool unpack(struct carryover *carry, struct span packed, uint8_t *plain, size_t size)
{
    struct mixer *mixer = mixer_of(carry);
    struct out_span room = {plain, size};

    if (!mixer)
        return false;
    ans_open_decoder(&mixer->ans, packed, NULL);
    while (room.size) {
        if (!unpack_unit(mixer, &room))
            return false;
        /* The strip is there three times: as decoded, as restored, and as records. */
        size_t held = mixer->bytes_memory + mixer->model_memory + 2 * mixer->rows.capacity +
                      mixer->stream.capacity;
        carry->own_size = MAX(carry->own_size, held);
    }
    return ans_finish(&mixer->ans);
}

static const struct block_coder mix = {
    .pack = pack,
    .unpack = unpack,
    .decoder_memory = sizeof(struct mixer),
    .close = close_mixer,
    .nanoseconds_per_byte = 400,
    .mebibytes = 80,
    .copies = true,
};
const struct codec codec_mix = BLOCK_CODEC("mix", &mix);

/* Values of which a block has at most 256, as weights have that were once quantized. */
#include "base/byteorder.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/varint.h"
#include "wpk/codings/codings.h"

enum { HASH_BITS = 10 };

static bool suits(const struct number_type *type)
{
    return type->size == 2 || type->size == 4 || type->size == 8;
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    uint16_t *keys = workspace_keys(space, block->count), places[1 << HASH_BITS] = {0};
    size_t size = block->type->size, count = 0;
    uint64_t values[SYMBOLS];

    for (size_t i = 0; keys && i < block->count; i++) {
        const uint8_t *bytes = block->bytes + i * size;
        uint64_t value = size == 2   ? load_le16(bytes)
                         : size == 4 ? load_le32(bytes)
                                     : load_le(bytes, 8);
        size_t at = (size_t)(value * HASH_GOLDEN >> (64 - HASH_BITS));

        while (places[at] && values[places[at] - 1] != value)
            at = (at + 1) % LENGTH(places);
        if (!places[at] && count == SYMBOLS)
            return true;
        if (!places[at]) {
            values[count] = value;
            places[at] = (uint16_t)++count;
        }
        keys[i] = places[at] - 1;
    }
    uint8_t *listed = keys && varint_append(out, count) ? buffer_extend(out, count * size) : NULL;
    for (size_t i = 0; listed && i < count; i++)
        store_le(listed + i * size, size, values[i]);
    return listed && rans_encode(out, keys, block->count, 1);
}

static inline void look_up(size_t size, const uint8_t *values, const uint8_t *symbols, size_t count,
                           uint8_t *out)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, values + symbols[i] * size, size);
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    size_t size = block->type->size;
    uint8_t values[SYMBOLS * sizeof(uint64_t)] = {0};
    uint64_t count;

    if (!varint_take(&coded, &count) || count > SYMBOLS || count * size > coded.size ||
        !buffer_reserve(&space->side, block->count))
        return false;
    memcpy(values, coded.bytes, (size_t)count * size);
    span_skip(&coded, (size_t)count * size);
    if (!rans_decode_bytes(&space->decoder, &coded, space->side.data, block->count))
        return false;
    if (size == 2)
        look_up(2, values, space->side.data, block->count, block->bytes);
    else if (size == 4)
        look_up(4, values, space->side.data, block->count, block->bytes);
    else
        look_up(8, values, space->side.data, block->count, block->bytes);
    return !coded.size;
}

const struct coding coding_palette = {suits, encode, decode};

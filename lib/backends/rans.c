/* Static rANS with a table of exact counts for each context. order0 has one context. order1 has one
 * for each kind of field and each bucket of the magnitude that stood a pixel before. */
#include <stdlib.h>

#include "backends/blocks.h"
#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"

/* With as many bits as a block's size, every symbol gets its probability almost exactly. The state
 * stays between LOWEST and 2^63, and moves by words of 32 bits. */
#define LOWEST ((uint64_t)1 << 31)
enum { PRECISION = BLOCK_BITS, INDEX_BITS = 10, BUCKETS = 8, CONTEXTS = FIELDS * BUCKETS };

struct frequencies {
    uint32_t counts[256], starts[257];
    uint8_t index[1 << INDEX_BITS]; /* the symbol at each coarse step of the range */
};

static size_t context_of(const struct tile_context *position, size_t contexts)
{
    unsigned previous = tile_context_previous(position),
             magnitude = previous < 128 ? previous : 256 - previous;

    if (contexts == 1)
        return 0;
    /* A sample is its own magnitude. A difference is signed, and its buckets double in width. */
    unsigned bucket = position->kind == FIELD_SAMPLE ? previous / 32
                      : magnitude ? MIN(32 - (unsigned)__builtin_clz(magnitude), BUCKETS - 1)
                                  : 0;
    return (size_t)position->kind * BUCKETS + (position->kind == FIELD_MODE ? 0 : bucket);
}

/* What rounding leaves over goes to the commonest symbol. */
static void normalize(struct frequencies *table)
{
    uint64_t total = 0;
    uint32_t scaled[256], rest = 1 << PRECISION;
    size_t commonest = 0;

    for (size_t symbol = 0; symbol < 256; symbol++) {
        total += table->counts[symbol];
        commonest = table->counts[symbol] > table->counts[commonest] ? symbol : commonest;
    }
    for (size_t symbol = 0; symbol < 256; symbol++)
        rest -= scaled[symbol] =
            (uint32_t)(((uint64_t)table->counts[symbol] << PRECISION) / MAX(total, 1));
    scaled[commonest] += rest;
    for (size_t symbol = 0; symbol < 256; symbol++)
        table->starts[symbol + 1] = table->starts[symbol] + scaled[symbol];
    for (size_t step = 0, symbol = 0; total && step < LENGTH(table->index); step++) {
        while (table->starts[symbol + 1] <= step << (PRECISION - INDEX_BITS))
            symbol++;
        table->index[step] = (uint8_t)symbol;
    }
}

/* The counts of all contexts in a row, with a 0 followed by the number of further zeros. */
static bool write_counts(const struct frequencies *tables, size_t contexts, struct buffer *packed)
{
    bool good = true;

    for (size_t at = 0, end; good && at < 256 * contexts; at = end) {
        uint32_t count = tables[at / 256].counts[at % 256];

        for (end = at + 1; !count && end < 256 * contexts && !tables[end / 256].counts[end % 256];)
            end++;
        good = varint_append(packed, count) && (count || varint_append(packed, end - at - 1));
    }
    return good;
}

static bool read_counts(struct frequencies *tables, size_t contexts, struct span *packed,
                        size_t size)
{
    uint64_t count, zeros = 0;

    for (size_t at = 0; at < 256 * contexts;
         at += count ? 1 : 1 + (size_t)MIN(zeros, 256 * contexts)) {
        if (!varint_take(packed, &count) || count > size ||
            (!count && !varint_take(packed, &zeros)))
            return fail("a table of counts is damaged");
        tables[at / 256].counts[at % 256] = (uint32_t)count;
        size -= (size_t)count;
    }
    return true;
}

/* rANS works from the last symbol to the first, so the words are written from the end. */
static bool write_symbols(const struct frequencies *tables, const uint8_t *chosen,
                          struct span plain, struct buffer *packed)
{
    size_t start = packed->size, room = 3 * plain.size + 16;
    uint8_t *end = buffer_extend(packed, room);
    uint64_t state = LOWEST;

    if (!end)
        return false;
    uint8_t *to = end += room;
    for (size_t i = plain.size; i-- > 0;) {
        const uint32_t *starts = tables[chosen[i]].starts + plain.bytes[i];
        uint64_t frequency = starts[1] - starts[0];

        if (state >= (LOWEST >> PRECISION << 32) * frequency) {
            store_le(to -= 4, 4, (uint32_t)state);
            state >>= 32;
        }
        state = (state / frequency << PRECISION) + state % frequency + starts[0];
    }
    store_le(to -= 4, 4, (uint32_t)state);
    store_le(to -= 4, 4, (uint32_t)(state >> 32));
    memmove((uint8_t *)packed->data + start, to, (size_t)(end - to));
    packed->size = start + (size_t)(end - to);
    return true;
}

static bool pack(struct tile_context *position, struct span plain, struct buffer *packed,
                 size_t contexts)
{
    struct frequencies *tables = allocate(contexts, sizeof *tables);
    uint8_t *chosen = allocate(plain.size, 1);
    bool good = tables && chosen;

    for (size_t i = 0; good && i < plain.size; i++) {
        tables[chosen[i] = (uint8_t)context_of(position, contexts)].counts[plain.bytes[i]]++;
        tile_context_add(position, plain.bytes[i]);
    }
    for (size_t i = 0; good && i < contexts; i++)
        normalize(&tables[i]);
    good = good && write_counts(tables, contexts, packed) &&
           write_symbols(tables, chosen, plain, packed);
    free(tables);
    free(chosen);
    return good;
}

static bool refill(uint64_t *state, struct span *packed)
{
    if (packed->size < 4)
        return fail("a block ends too soon");
    *state = *state << 32 | load_le(packed->bytes, 4);
    span_skip(packed, 4);
    return true;
}

static bool unpack(struct tile_context *position, struct span packed, uint8_t *plain, size_t size,
                   size_t contexts)
{
    struct frequencies *tables = allocate(contexts, sizeof *tables);
    uint64_t state = 0;
    bool good = tables && read_counts(tables, contexts, &packed, size) && refill(&state, &packed);

    good = good && refill(&state, &packed);
    for (size_t i = 0; good && i < contexts; i++)
        normalize(&tables[i]);
    for (size_t i = 0; good && i < size; i++) {
        const struct frequencies *table = &tables[context_of(position, contexts)];
        uint32_t place = (uint32_t)(state & ((1 << PRECISION) - 1));
        size_t symbol = table->index[place >> (PRECISION - INDEX_BITS)];

        while (table->starts[symbol + 1] <= place)
            symbol++;
        state = (table->starts[symbol + 1] - table->starts[symbol]) * (state >> PRECISION) + place -
                table->starts[symbol];
        good = state >= LOWEST || refill(&state, &packed);
        tile_context_add(position, plain[i] = (uint8_t)symbol);
    }
    free(tables);
    return good && (state == LOWEST || fail("corrupt block: wrong final rANS state"));
}

static bool pack_order0(struct carryover *carry, struct span *plain, bool last,
                        struct buffer *packed)
{
    (void)last;
    return pack(&carry->position, *plain, packed, 1);
}

static bool pack_order1(struct carryover *carry, struct span *plain, bool last,
                        struct buffer *packed)
{
    (void)last;
    return pack(&carry->position, *plain, packed, CONTEXTS);
}

static bool unpack_order0(struct carryover *carry, struct span packed, uint8_t *plain, size_t size)
{
    return unpack(&carry->position, packed, plain, size, 1);
}

static bool unpack_order1(struct carryover *carry, struct span packed, uint8_t *plain, size_t size)
{
    return unpack(&carry->position, packed, plain, size, CONTEXTS);
}

static const struct block_coder order0 = {
    .pack = pack_order0,
    .unpack = unpack_order0,
    .decoder_memory = sizeof(struct frequencies),
    .nanoseconds_per_byte = 15,
    .mebibytes = 1,
};
static const struct block_coder order1 = {
    .pack = pack_order1,
    .unpack = unpack_order1,
    .decoder_memory = CONTEXTS * sizeof(struct frequencies),
    .nanoseconds_per_byte = 15,
    .mebibytes = 1,
};
const struct codec codec_order0 = BLOCK_CODEC("order0", &order0);
const struct codec codec_order1 = BLOCK_CODEC("order1", &order1);

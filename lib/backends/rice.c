/* Each byte as a signed difference: an adaptive Rice code for its magnitude, and then its sign.
 * After two zeros comes the length of the run of further ones. */
#include "backends/blocks.h"
#include "base/error.h"

enum {
    LONGEST_UNARY = 12, /* then the magnitude follows in eight bits */
    MEMORY_BITS = 4,    /* the mean is over the last 16 or so */
    ZEROS_BEFORE_RUN = 2,
};

/* Each kind of field, and each byte of a pixel, has a mean magnitude of its own. */
struct model {
    unsigned sums[FIELDS][LONGEST_PIXEL];
    unsigned zeros;
};

struct bits {
    uint64_t held;
    unsigned count;
    uint8_t *to;
    struct span from;
    bool overrun;
};

static unsigned parameter_of(unsigned sum)
{
    unsigned parameter = 0;

    while (3u << (parameter + MEMORY_BITS) < 2 * sum)
        parameter++;
    return parameter;
}

static void learn(struct model *model, struct tile_context *position, uint8_t byte)
{
    unsigned *sum = &model->sums[position->kind][position->lane];

    *sum += (byte < 128 ? byte : 256u - byte) - ((*sum + (1u << MEMORY_BITS) - 1) >> MEMORY_BITS);
    model->zeros = byte ? 0 : model->zeros + 1;
    tile_context_add(position, byte);
}

static void put(struct bits *bits, uint64_t value, unsigned count)
{
    bits->held |= value << bits->count;
    for (bits->count += count; bits->count >= 8; bits->count -= 8, bits->held >>= 8)
        *bits->to++ = (uint8_t)bits->held;
}

static uint32_t get(struct bits *bits, unsigned count)
{
    for (; bits->count < count; bits->count += 8) {
        bits->overrun |= !bits->from.size;
        if (bits->from.size) {
            bits->held |= (uint64_t)*bits->from.bytes << bits->count;
            span_skip(&bits->from, 1);
        }
    }
    uint32_t value = (uint32_t)(bits->held & (((uint64_t)1 << count) - 1));
    bits->held >>= count;
    bits->count -= count;
    return value;
}

/* Counts zeros up to a one, or up to `most`. */
static unsigned get_unary(struct bits *bits, unsigned most)
{
    unsigned count = 0;

    while (count < most && !get(bits, 1))
        count++;
    return count;
}

static bool pack(struct carryover *carry, struct span *block, bool last, struct buffer *packed)
{
    struct tile_context *position = &carry->position;
    struct span plain = *block;

    /* A byte takes at most 12 + 8 + 1 bits, and an empty run one more. */
    struct bits bits = {.to = buffer_extend(packed, 3 * plain.size + 1)};
    struct model model = {0};

    (void)last;
    for (size_t i = 0; bits.to && i < plain.size;) {
        uint8_t byte = plain.bytes[i++];
        unsigned magnitude = byte < 128 ? byte : 256u - byte,
                 parameter = parameter_of(model.sums[position->kind][position->lane]);
        unsigned high = magnitude >> parameter;

        if (high < LONGEST_UNARY)
            put(&bits, (2 * (uint64_t)(magnitude & ((1u << parameter) - 1)) + 1) << high,
                high + 1 + parameter);
        else
            put(&bits, (uint64_t)magnitude << LONGEST_UNARY, LONGEST_UNARY + 8);
        if (magnitude % 128)
            put(&bits, byte >> 7, 1);
        learn(&model, position, byte);
        if (model.zeros < ZEROS_BEFORE_RUN)
            continue;
        /* Elias's gamma code, of the length plus one. */
        uint32_t run = 1;
        for (; i < plain.size && !plain.bytes[i]; i++, run++)
            learn(&model, position, 0);
        unsigned length = 31 - (unsigned)__builtin_clz(run);
        put(&bits, (2 * (uint64_t)(run - (1u << length)) + 1) << length, 2 * length + 1);
    }
    if (!bits.to)
        return false;
    put(&bits, 0, 7);
    packed->size = (size_t)(bits.to - (uint8_t *)packed->data);
    return true;
}

static bool unpack(struct carryover *carry, struct span packed, uint8_t *plain, size_t size)
{
    struct tile_context *position = &carry->position;
    struct bits bits = {.from = packed};
    struct model model = {0};

    for (size_t i = 0; i < size && !bits.overrun;) {
        unsigned parameter = parameter_of(model.sums[position->kind][position->lane]),
                 high = get_unary(&bits, LONGEST_UNARY);
        unsigned magnitude =
            high < LONGEST_UNARY ? high << parameter | get(&bits, parameter) : get(&bits, 8);

        plain[i] = (uint8_t)(magnitude % 128 && get(&bits, 1) ? 256 - magnitude : magnitude);
        learn(&model, position, plain[i++]);
        if (model.zeros < ZEROS_BEFORE_RUN)
            continue;
        unsigned length = get_unary(&bits, BLOCK_BITS + 1);
        uint32_t run = (1u << length) + get(&bits, length) - 1;
        if (run > size - i)
            return fail("a run of zeros is longer than its block");
        for (; run; run--)
            learn(&model, position, plain[i++] = 0);
    }
    return !bits.overrun || fail("a block ends too soon");
}

static const struct block_coder rice = {
    .pack = pack,
    .unpack = unpack,
    .decoder_memory = sizeof(struct model),
    .nanoseconds_per_byte = 15,
    .mebibytes = 1,
};
const struct codec codec_rice = BLOCK_CODEC("rice", &rice);

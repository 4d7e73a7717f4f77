#include "mix/byte_model.h"

#include "mix/logistic.h"

enum { MOST_BITS = 22, SHORTEST_MATCH = 5, RUN_LENGTH = 32, LENGTHS = 24, NIBBLE = 16 };

/* Each context keeps these bytes of the last eight. The sparse ones suit numbers 2, 3 and 4 wide.
 */
static const uint64_t masks[] = {0,      0xff,     0xffff,    0xffffff, 0xffffffff, 0xffffffffffff,
                                 0xff00, 0xff0000, 0xff000000};

enum { CONTEXTS = LENGTH(masks) };

/* The weights for one nibble in one context. No bit uses the first, which holds a check. */
struct line {
    struct weight weights[NIBBLE];
};

struct byte_model {
    uint32_t bits; /* of the window; there are a quarter as many heads, and a 32nd as many lines */
    uint8_t *window;
    uint32_t *heads; /* where the byte after each hashed string last stood */
    uint32_t position, match, length;
    uint64_t recent;
    struct weight runs[LENGTHS], matches[LENGTHS][3 /* expected bit, or none */][8 /* bit */];
    struct line lines[];
};

static uint32_t bits_for(uint64_t size)
{
    return (uint32_t)clamp((int32_t)bit_length((uint32_t)MIN(size, 1 << MOST_BITS), MOST_BITS) + 6,
                           16, MOST_BITS);
}

size_t byte_model_memory(uint64_t size)
{
    return sizeof(struct byte_model) + ((2 + sizeof(struct line) / 32) << bits_for(size));
}

struct byte_model *byte_model_open(uint64_t size)
{
    struct byte_model *model = allocate(1, byte_model_memory(size));

    squash_tables_init();
    if (model) {
        model->bits = bits_for(size);
        model->heads = (uint32_t *)(model->lines + ((size_t)1 << model->bits) / 32);
        model->window = (uint8_t *)(model->heads + ((size_t)1 << model->bits) / 4);
    }
    return model;
}

static uint8_t *window_at(const struct byte_model *model, uint32_t position)
{
    return &model->window[position & (((uint32_t)1 << model->bits) - 1)];
}

/* `known` is 1 followed by the byte's bits so far. */
static void find_lines(struct byte_model *model, uint32_t known, struct line *lines[CONTEXTS])
{
    uint64_t hashes[CONTEXTS];

    for (size_t i = 0; i < CONTEXTS; i++) {
        hashes[i] = hash_add(hash_add(known * CONTEXTS + i, 0), model->recent & masks[i]);
        __builtin_prefetch(lines[i] = &model->lines[hashes[i] >> (69 - model->bits)]);
    }
    for (size_t i = 0; i < CONTEXTS; i++)
        if (lines[i]->weights->logit != (uint32_t)(hashes[i] >> 16))
            *lines[i] = (struct line){{{.logit = (uint32_t)(hashes[i] >> 16)}}};
}

static uint8_t code_literal(struct byte_model *model, struct ans *ans, uint32_t expected,
                            uint8_t byte)
{
    struct line *lines[CONTEXTS];
    struct weight *weights[CONTEXTS + 1];
    uint32_t known = 1, place = 1;

    for (int bit = 7; bit >= 0; bit--) {
        bool expecting = model->length && (expected | 256) >> (bit + 1) == known;

        if (bit % 4 == 3) {
            find_lines(model, known, lines);
            place = 1;
        }
        for (size_t i = 0; i < CONTEXTS; i++)
            weights[i] = &lines[i]->weights[place];
        weights[CONTEXTS] = &model->matches[log_bucket(model->length, LENGTHS - 1)]
                                           [expecting ? 1 + (expected >> bit & 1) : 0][bit];
        bool one = logistic_code_bit(ans, weights, CONTEXTS + 1, RATE_CANDIDATE, byte >> bit & 1);
        known = 2 * known + one;
        place = 2 * place + one;
    }
    return (uint8_t)known;
}

static void learn(struct byte_model *model, uint8_t byte, bool matched)
{
    *window_at(model, model->position++) = byte;
    model->recent = model->recent << 8 | byte;
    model->length = matched ? MIN(model->length + 1, UINT16_MAX) : 0;
    model->match++;

    uint32_t *head = &model->heads[hash_add(0, model->recent << 8 * (8 - SHORTEST_MATCH) >> 16) >>
                                   (66 - model->bits)];
    if (!model->length && *head) {
        model->match = *head;
        while (model->length < RUN_LENGTH - 1 &&
               *window_at(model, *head - 1 - model->length) ==
                   *window_at(model, model->position - 1 - model->length))
            model->length++;
    }
    *head = model->position;
}

uint8_t byte_model_code(struct byte_model *model, struct ans *ans, uint8_t byte)
{
    uint8_t expected = *window_at(model, model->match);
    struct weight *run = &model->runs[log_bucket(model->length, LENGTHS - 1)];

    if (model->length >= RUN_LENGTH &&
        logistic_code_bit(ans, &run, 1, RATE_SINGLE, byte == expected))
        byte = expected;
    else
        byte = code_literal(model, ans, expected, byte);
    learn(model, byte, model->length && byte == expected);
    return byte;
}

/* A file like a compiled model: stretches of descriptors between tensors of fp16 weights. */
#include "base/error.h"
#include "cli/process.h"
#include "sample.h"

enum { PAGE = 4096, DRAWS = 1 << 16 };

static uint64_t counter;

static uint64_t next_random(void)
{
    return splitmix64(counter++);
}

/* The bits of value / 2^24 as an fp16, rounded towards zero. */
static uint16_t half_of(int64_t value)
{
    uint64_t magnitude = (uint64_t)(value < 0 ? -value : value), exponent = 0;

    for (; magnitude >= 2048; magnitude >>= 1)
        exponent++;
    return (uint16_t)((value < 0 ? 0x8000u : 0) | ((exponent << 10) + magnitude));
}

/* Bell-shaped, and in one draw of four wider, as trained weights have heavy tails. */
uint16_t draw_weight(uint64_t *state)
{
    uint64_t bits = splitmix64((*state)++);
    int64_t sum = -2 * (int64_t)UINT16_MAX;

    for (int i = 0; i < 4; i++, bits >>= 16)
        sum += (int64_t)(bits & UINT16_MAX);
    bits = splitmix64((*state)++);
    return half_of(sum * (bits % 4 ? 11 : 29) + (int64_t)(bits >> 60));
}

static void fill_weights(uint8_t *page, const uint16_t *weights)
{
    for (int at = 0; at < PAGE; at += 8) {
        uint64_t bits = next_random();

        for (int i = 0; i < 8; i += 2, bits >>= 16)
            store_le(page + at + i, 2, weights[bits % DRAWS]);
    }
}

/* Records of 32-bit fields: an id, a type, a rank, dimensions, and an offset. */
static void fill_descriptors(uint8_t *page, bool wide)
{
    static uint64_t id, offset;

    for (int at = 0; at < PAGE; at += 32) {
        uint64_t bits = next_random();
        uint64_t fields[8] = {
            wide ? id++ : id++ % 251, bits % 7,
            1 + (bits >> 8) % 4,      1u << (bits >> 16) % 8,
            1 + (bits >> 24) % 96,    wide ? bits >> 32 & 0xffffff : 1,
            wide ? offset : 0,        wide ? bits >> 48 : bits >> 62,
        };

        offset += fields[3] * fields[4];
        for (int i = 0; i < 8; i++)
            store_le(page + at + 4 * i, 4, fields[i]);
    }
}

bool artifact_write(uint64_t size, uint64_t seed)
{
    static uint16_t weights[DRAWS];
    uint8_t page[PAGE];

    counter = splitmix64(seed);
    for (int i = 0; i < DRAWS; i++)
        weights[i] = draw_weight(&counter);
    for (uint64_t stretch = 0; size; stretch++) {
        /* About a third is descriptors, in stretches of a few windows. */
        uint64_t pages = stretch % 2 ? 48 + next_random() % 128 : 32 + next_random() % 48;

        for (; pages && size; pages--) {
            size_t length = (size_t)MIN(size, PAGE);

            if (stretch % 2)
                fill_weights(page, weights);
            else
                fill_descriptors(page, stretch % 6);
            if (!sink_write(standard_output, page, length))
                return false;
            size -= length;
        }
    }
    return true;
}

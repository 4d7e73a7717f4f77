#include "mix/ans.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

/* A bit moves at most two bytes, and the state takes five. */
enum { SEGMENT = 1 << 20, STATE_BYTES = 5, LONGEST_SEGMENT = 2 * SEGMENT + STATE_BYTES };

bool ans_open_encoder(struct ans *ans, struct sink sink)
{
    *ans = (struct ans){.sink = sink};
    return (ans->log = allocate(1, SEGMENT * sizeof *ans->log + LONGEST_SEGMENT));
}

void ans_open_decoder(struct ans *ans, struct span bytes, const struct byte_source *source)
{
    *ans = (struct ans){.decoding = true, .ahead = bytes, .source = source};
}

void ans_close(struct ans *ans)
{
    free(ans->log);
    ans->log = NULL;
}

static uint8_t next_byte(struct ans *ans)
{
    if (!ans->failed && !ans->ahead.size)
        ans->failed = !(ans->source ? ans->source->next(ans->source->context, &ans->ahead)
                                    : fail_damaged("its coded bytes end too soon"));
    if (ans->failed)
        return UINT8_MAX;
    span_skip(&ans->ahead, 1);
    return ans->ahead.bytes[-1];
}

void ans_refill(struct ans *ans)
{
    while (ans->state < ANS_LOWEST)
        ans->state = ans->state << 8 | next_byte(ans);
}

void ans_meter(struct ans *ans, uint32_t probability, bool bit)
{
    ans->column_bits[ans->column] += ANS_BITS - log2(bit ? probability : ANS_ONE - probability);
}

/* state / share, by a reciprocal that does not wait for the state. A state has 40 bits, so the
 * bias outweighs rounding, and yet adds less than 1 / share. */
static inline uint64_t whole_quotient(uint64_t state, uint64_t share)
{
    double reciprocal = (1 + 0x1p-44) / (double)(int64_t)share;

    return (uint64_t)(int64_t)((double)(int64_t)state * reciprocal);
}

/* The log holds the latest bit first. The bytes are made from the last to the first. */
static bool write_segment(struct ans *ans)
{
    uint8_t *end = (uint8_t *)(ans->log + SEGMENT) + LONGEST_SEGMENT, *to = end;
    uint64_t state = ANS_LOWEST;

    for (size_t i = ans->left; i < SEGMENT; i++) {
        uint64_t probability = ans->log[i] >> 1, bit = ans->log[i] & 1;
        uint64_t below = probability & (bit - 1);
        uint64_t share = probability + (ANS_ONE & (bit - 1)) - 2 * below;
        uint64_t limit = (ANS_LOWEST >> ANS_BITS << 8) * share;
        unsigned moved = (unsigned)(state >= limit) + (state >> 8 >= limit);

        to[-1] = (uint8_t)state;
        to[-2] = (uint8_t)(state >> 8);
        to -= moved;
        uint64_t quotient = whole_quotient(state, share) >> 8 * moved;
        state = (state >> 8 * moved) + below + quotient * (ANS_ONE - share);
    }
    for (; state; state >>= 8)
        *--to = (uint8_t)state;
    return sink_write(ans->sink, to, (size_t)(end - to));
}

bool ans_finish(struct ans *ans)
{
    if (ans->state && !ans->failed)
        ans->failed = !(ans->decoding ? ans->state == ANS_LOWEST ||
                                            fail_damaged("a coded segment does not add up")
                                      : write_segment(ans));
    ans->state = ans->left = 0;
    return !ans->failed;
}

void ans_next_segment(struct ans *ans)
{
    ans_finish(ans);
    ans->left = SEGMENT;
    if (ans->decoding)
        ans_refill(ans);
    else
        ans->state = ANS_LOWEST;
}

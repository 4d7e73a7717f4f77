/* The entropy coder: binary rANS, with a probability for each bit.
 *
 * One call serves both directions, so a model is written once. An encoder codes the bit that it is
 * given and returns it; a decoder ignores that argument and returns the bit in the stream. */
#ifndef MIX_ANS_H
#define MIX_ANS_H

#include "io/sink.h"

/* A probability is that of a 1, from 1 to ANS_ONE - 1. */
enum { ANS_BITS = 16, ANS_ONE = 1 << ANS_BITS };

/* The state stays between this and 256 times this. */
#define ANS_LOWEST ((uint64_t)1 << 32)

/* Gives the next bytes of a stream, at least one. */
struct byte_source {
    bool (*next)(void *context, struct span *bytes);
    void *context;
};

struct ans {
    uint32_t left; /* bits in this segment */
    bool decoding;
    bool failed; /* from then on the decoded bits mean nothing */

    /* rANS decodes in the opposite order, so an encoder collects a segment and then goes back. */
    uint32_t *log;
    struct sink sink;

    /* If an encoder has these, each bit's information is added to that of the model's column. */
    double *column_bits;
    size_t column;

    uint64_t state;
    struct span ahead;
    const struct byte_source *source; /* NULL if `ahead` is all there is */
};

/* Needs ans_close whether it succeeds or not. */
bool ans_open_encoder(struct ans *ans, struct sink sink);
void ans_open_decoder(struct ans *ans, struct span bytes, const struct byte_source *source);
void ans_close(struct ans *ans);

/* Ends a segment early. Afterwards an encoder has written all, and a decoder has checked all. */
bool ans_finish(struct ans *ans);

void ans_next_segment(struct ans *ans);
void ans_refill(struct ans *ans);
void ans_meter(struct ans *ans, uint32_t probability, bool bit);

static inline bool ans_code_bit(struct ans *ans, uint32_t probability, bool bit)
{
    if (__builtin_expect(!ans->left, 0))
        ans_next_segment(ans);
    ans->left--;
    if (!ans->decoding) {
        ans->log[ans->left] = probability << 1 | bit;
        if (__builtin_expect(ans->column_bits != NULL, 0))
            ans_meter(ans, probability, bit);
        return bit;
    }
    uint64_t place = ans->state % ANS_ONE, below = probability * (ans->state >> ANS_BITS);

    bit = place < probability;
    ans->state -= below + probability;
    ans->state ^= (ans->state ^ (below + place)) & -(uint64_t)bit;
    if (ans->state < ANS_LOWEST)
        ans_refill(ans);
    return bit;
}

#endif

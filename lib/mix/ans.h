/* The entropy coder: rANS over yes-or-no decisions, each with a probability of its own.
 *
 * One call serves both directions, so a model is written once. An encoder is told the answer and
 * returns it; a decoder ignores what it is told and returns what the stream says. */
#ifndef MIX_ANS_H
#define MIX_ANS_H

#include "buffer.h"

/* A probability is that of a yes, from 1 to ANS_ONE - 1. */
enum { ANS_BITS = 16, ANS_ONE = 1 << ANS_BITS };

/* The state stays between this and 256 times this. */
#define ANS_LOWEST ((uint64_t)1 << 32)

/* Gives the next bytes of a stream, at least one. */
typedef bool byte_source(void *context, struct span *bytes);

struct ans {
    uint32_t left; /* decisions in this segment */
    bool decoding;
    bool failed; /* from then on the answers mean nothing */
    void *context;

    /* rANS decodes in the opposite order, so an encoder collects a segment and then goes back. */
    uint32_t *log;
    byte_sink *sink;

    uint64_t state;
    struct span ahead;
    byte_source *source; /* NULL if `ahead` is all there is */
};

/* Needs ans_close whether it succeeds or not. */
bool ans_open_encoder(struct ans *ans, byte_sink *sink, void *context);
void ans_open_decoder(struct ans *ans, struct span bytes, byte_source *source, void *context);
void ans_close(struct ans *ans);

/* Ends a segment early. Afterwards an encoder has written all, and a decoder has checked all. */
bool ans_finish(struct ans *ans);

void ans_next_segment(struct ans *ans);
void ans_refill(struct ans *ans);

static inline bool ans_decide(struct ans *ans, uint32_t probability, bool yes)
{
    if (!ans->left)
        ans_next_segment(ans);
    ans->left--;
    if (!ans->decoding) {
        ans->log[ans->left] = probability << 1 | yes;
        return yes;
    }
    uint64_t place = ans->state % ANS_ONE, below = probability * (ans->state >> ANS_BITS);

    yes = place < probability;
    ans->state = yes ? below + place : ans->state - below - probability;
    if (ans->state < ANS_LOWEST)
        ans_refill(ans);
    return yes;
}

#endif

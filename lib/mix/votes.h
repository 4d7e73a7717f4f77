/* How contexts are mixed: each casts a vote, a logit that it has learned, and the sum of the votes
 * is the logit of a yes. That is online logistic regression. It is cheaper than a network over
 * counters, and packs nearly as well.
 *
 * All of lib/mix is integer arithmetic that bytecost-formats(5) specifies. No constant of the
 * model can change without a new version of the .tpk format. */
#ifndef MIX_VOTES_H
#define MIX_VOTES_H

#include "error.h"
#include "machine.h"
#include "mix/ans.h"

/* Zeroed, it knows nothing. */
struct vote {
    uint32_t logit;    /* signed, in 65536ths; unsigned here so that it may wrap */
    uint32_t evidence; /* the sum of its squared errors, which slows it down */
};

/* The more votes share an error, the less each should move. */
enum pace { PACE_ALONE, PACE_GUESS, PACE_SAMPLE, PACES };

enum { MOST_LOGIT = 11 * 256, EVIDENCE_BITS = 24, RATE_BITS = 10 };

extern struct curves {
    uint16_t probabilities[2 * MOST_LOGIT + 1]; /* by logit, in 256ths */
    uint16_t rates[PACES][1 << RATE_BITS];      /* by evidence */
} curves;

/* Fills the curves, once. Any thread may call it. */
void curves_prepare(void);

KERNEL_BODY int32_t clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* How many bits a value below 2^31 has, or `most` if that is less. */
KERNEL_BODY uint32_t bits_of(uint32_t value, uint32_t most)
{
    return MIN(31 - (uint32_t)__builtin_clz(2 * value + 1), most);
}

/* A finer scale, with two steps to each doubling: 0, 1, 2, 3, 4, 6, 8, 12 and so on. */
KERNEL_BODY uint32_t grade_of(uint32_t value, uint32_t most)
{
    uint32_t shift = bits_of(value >> 2, 30);

    return MIN(2 * shift + (value >> shift), most);
}

/* Only the high bits of the result are well mixed. */
KERNEL_BODY uint64_t hash_in(uint64_t hash, uint64_t value)
{
    return ((hash ^ hash >> 32) + value + 1) * 0x9e3779b97f4a7c15;
}

/* Decides by `count` votes, and teaches them the answer. */
KERNEL_BODY bool votes_decide(struct ans *ans, struct vote *const *votes, size_t count,
                              enum pace pace, bool yes)
{
    uint32_t sum = 0;

#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        sum += votes[i]->logit;
    int32_t logit = clamp((int32_t)sum >> 8, -MOST_LOGIT, MOST_LOGIT);
    int32_t probability = curves.probabilities[MOST_LOGIT + logit];

    yes = ans_decide(ans, (uint32_t)probability, yes);
    int32_t error = (yes ? ANS_ONE : 0) - probability;
    uint32_t square = (uint32_t)((int64_t)error * error >> 16);
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        struct vote *vote = votes[i];
        int32_t rate = curves.rates[pace][vote->evidence >> (EVIDENCE_BITS - RATE_BITS)];

        vote->logit += (uint32_t)((error * rate + (1 << 13)) >> 14);
        vote->evidence = MIN(vote->evidence + square, (1 << EVIDENCE_BITS) - 1);
    }
    return yes;
}

#endif

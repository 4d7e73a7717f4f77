/* Context mixing by online logistic regression. Each context selects one weight, a logit; their sum
 * is squashed into the probability of a 1; and each is then updated by gradient descent, at a rate
 * that falls with its summed squared error, as in AdaGrad. That is cheaper than a mixing network
 * over counters, and packs nearly as well.
 *
 * All of lib/mix is integer arithmetic that bytecost-formats(5) specifies. No constant of the
 * model can change without a new version of the .tpk format. */
#ifndef MIX_LOGISTIC_H
#define MIX_LOGISTIC_H

#include "base/error.h"
#include "base/hash.h"
#include "base/machine.h"
#include "mix/ans.h"

/* Zero-initialize for an untrained weight. */
struct weight {
    uint32_t logit;         /* signed, in 65536ths; unsigned here so that it may wrap */
    uint32_t squared_error; /* summed; it sets the learning rate */
};

/* The more weights share an error, the less each should move. */
enum rate_schedule { RATE_SINGLE, RATE_CANDIDATE, RATE_RESIDUAL, RATE_SCHEDULES };

/* A rate is in 16384ths. It stays under 2^15, so that its product with an error fits. */
struct rate_curve {
    int32_t fall, delay, floor;
};

KERNEL_BODY struct rate_curve rate_curve_of(enum rate_schedule schedule)
{
    static const struct rate_curve curves[RATE_SCHEDULES] = {
        {65536, 3, 8192}, {24576, 6, 256}, {32768, 8, 128}};

    return curves[schedule];
}

enum { MOST_LOGIT = 11 * 256, ERROR_BITS = 24, MOST_ERROR = (1 << ERROR_BITS) - 1, RATE_BITS = 10 };

extern struct squash_tables {
    uint16_t probabilities[2 * MOST_LOGIT + 1];     /* by logit, in 256ths */
    uint16_t rates[RATE_SCHEDULES][1 << RATE_BITS]; /* by squared error */
} squash_tables;

/* Fills the tables, once. Any thread may call it. */
void squash_tables_init(void);

KERNEL_BODY int32_t clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* How many bits a value below 2^31 has, or `most` if that is less. */
KERNEL_BODY uint32_t bit_length(uint32_t value, uint32_t most)
{
    return MIN(31 - (uint32_t)__builtin_clz(2 * value + 1), most);
}

/* A finer scale, with two steps to each doubling: 0, 1, 2, 3, 4, 6, 8, 12 and so on. */
KERNEL_BODY uint32_t log_bucket(uint32_t value, uint32_t most)
{
    uint32_t shift = bit_length(value >> 2, 30);

    return MIN(2 * shift + (value >> shift), most);
}

/* Codes a bit with the probability that `count` weights give, and updates them. `sum` is the logit
 * of any others. Returns the error, which is above 0 if the bit is 1. */
KERNEL_BODY int32_t logistic_code(struct ans *ans, uint32_t sum, struct weight *const *weights,
                                  size_t count, enum rate_schedule schedule, bool bit)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        sum += weights[i]->logit;
    int32_t logit = clamp((int32_t)sum >> 8, -MOST_LOGIT, MOST_LOGIT);
    int32_t probability = squash_tables.probabilities[MOST_LOGIT + logit];
    int32_t error = (ans_code_bit(ans, (uint32_t)probability, bit) ? ANS_ONE : 0) - probability;
    uint32_t square = (uint32_t)error * (uint32_t)error >> 16;

#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        struct weight *weight = weights[i];
        int32_t rate =
            squash_tables.rates[schedule][weight->squared_error >> (ERROR_BITS - RATE_BITS)];

        weight->logit += (uint32_t)((error * rate + (1 << 13)) >> 14);
        weight->squared_error = MIN(weight->squared_error + square, MOST_ERROR);
    }
    return error;
}

KERNEL_BODY bool logistic_code_bit(struct ans *ans, struct weight *const *weights, size_t count,
                                   enum rate_schedule schedule, bool bit)
{
    return logistic_code(ans, 0, weights, count, schedule, bit) > 0;
}

/* Weights that are updated at once. An error of 0 leaves one as it is. */
enum { VECTOR_WEIGHTS = 8 };

typedef int32_t weight_lanes __attribute__((vector_size(4 * VECTOR_WEIGHTS)));

typedef uint32_t wrapping_lanes __attribute__((vector_size(4 * VECTOR_WEIGHTS)));

struct weight_vector {
    wrapping_lanes logits;
    weight_lanes squared_errors;
};

/* The operands of the division are so small that its whole part is exact in floats. */
KERNEL_BODY void logistic_update_vector(struct weight_vector *weights, const weight_lanes *errors,
                                        const weight_lanes *squares, enum rate_schedule schedule)
{
    typedef float floats __attribute__((vector_size(sizeof(weight_lanes))));
    struct rate_curve curve = rate_curve_of(schedule);
    weight_lanes steps = (weights->squared_errors >> (ERROR_BITS - RATE_BITS)) + curve.delay;
    weight_lanes rates =
        __builtin_convertvector((float)curve.fall / __builtin_convertvector(steps, floats),
                                weight_lanes) +
        curve.floor;
    weight_lanes excess = weights->squared_errors + *squares - MOST_ERROR;

    weights->logits += (wrapping_lanes)((*errors * rates + (1 << 13)) >> 14);
    weights->squared_errors = (excess & excess >> 31) + MOST_ERROR;
}

#endif

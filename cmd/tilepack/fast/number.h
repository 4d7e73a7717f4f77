/* Numbers as binary decisions: an Elias gamma code whose bits are learnt. */
#ifndef TILEPACK_FAST_NUMBER_H
#define TILEPACK_FAST_NUMBER_H

#include "mix/logistic.h"

enum { NUMBER_BITS = 20 }; /* the most below the leading 1 */

struct number_model {
    struct weight longer[NUMBER_BITS];      /* [length so far] */
    struct weight bits[NUMBER_BITS + 1][4]; /* [length][the top two bits so far, or 0 after them] */
};

/* As ans_code_bit, for a value below 2^21 - 1. */
static inline uint32_t number_code(struct ans *ans, struct number_model *model, uint32_t value)
{
    uint32_t length = 0, result = 1;

    for (value++; length < NUMBER_BITS; length++)
        if (!logistic_code_bit(ans, &(struct weight *){&model->longer[length]}, 1, RATE_CANDIDATE,
                               value >> length > 1))
            break;
    for (uint32_t place = length; place--;) {
        struct weight *weight = &model->bits[length][result < 4 ? result : 0];

        result =
            2 * result + logistic_code_bit(ans, &weight, 1, RATE_CANDIDATE, value >> place & 1);
    }
    return result - 1;
}

/* Zigzag: 0, -1, 1, -2 and so on become 0, 1, 2, 3. */
static inline uint32_t zigzag(int32_t value)
{
    return (uint32_t)value << 1 ^ (uint32_t)(value >> 31);
}

static inline int32_t unzigzag(uint32_t value)
{
    return (int32_t)(value >> 1 ^ -(value & 1));
}

#endif

#include "mix/logistic.h"

#include <pthread.h>

struct squash_tables squash_tables;

static void fill_tables(void)
{
    const uint64_t one = (uint64_t)1 << 32, decay = 4278222805; /* e^(-1/256) */
    uint64_t odds = one;

    for (int logit = 0; logit <= MOST_LOGIT; logit++, odds = odds * decay >> 32) {
        uint64_t probability = (one << ANS_BITS) / (one + odds);

        squash_tables.probabilities[MOST_LOGIT + logit] = (uint16_t)probability;
        squash_tables.probabilities[MOST_LOGIT - logit] = (uint16_t)(ANS_ONE - probability);
    }
    for (enum rate_schedule schedule = 0; schedule < RATE_SCHEDULES; schedule++) {
        struct rate_curve curve = rate_curve_of(schedule);

        for (int step = 0; step < 1 << RATE_BITS; step++)
            squash_tables.rates[schedule][step] =
                (uint16_t)(curve.fall / (step + curve.delay) + curve.floor);
    }
}

void squash_tables_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_tables);
}

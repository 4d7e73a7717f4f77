#include "mix/logistic.h"

#include <pthread.h>

struct squash_tables squash_tables;

static void fill_tables(void)
{
    /* A rate is in 16384ths. It stays under 2^15, so that its product with an error fits. */
    static const struct {
        int fall, delay, floor;
    } schedules[RATE_SCHEDULES] = {{65536, 3, 8192}, {24576, 6, 256}, {32768, 8, 128}};
    const uint64_t one = (uint64_t)1 << 32, decay = 4278222805; /* e^(-1/256) */
    uint64_t odds = one;

    for (int logit = 0; logit <= MOST_LOGIT; logit++, odds = odds * decay >> 32) {
        uint64_t probability = (one << ANS_BITS) / (one + odds);

        squash_tables.probabilities[MOST_LOGIT + logit] = (uint16_t)probability;
        squash_tables.probabilities[MOST_LOGIT - logit] = (uint16_t)(ANS_ONE - probability);
    }
    for (size_t schedule = 0; schedule < RATE_SCHEDULES; schedule++)
        for (int step = 0; step < 1 << RATE_BITS; step++)
            squash_tables.rates[schedule][step] =
                (uint16_t)(schedules[schedule].fall / (step + schedules[schedule].delay) +
                           schedules[schedule].floor);
}

void squash_tables_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_tables);
}

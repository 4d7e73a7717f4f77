#include "codec/estimate.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/workers.h"
#include "codec/codec.h"
#include "codec/sample.h"

struct estimator {
    struct backend backend;
    int threads;
    struct estimate results[MOST_STREAMS];
    struct coder coders[MOST_STREAMS]; /* when measuring exactly */

    struct sample *sample;              /* NULL when measuring exactly */
    struct unit *filling[MOST_STREAMS]; /* at the end, each stream's short last unit */
};

static bool add_exactly(struct estimator *estimator, size_t stream, struct span bytes, bool last)
{
    struct coder *coder = &estimator->coders[stream];

    return (coder->ops || coder_open(coder, &raw_deflate, &estimator->backend, UNBOUNDED)) &&
           coder_pump(coder, bytes, last, counting_sink(&estimator->results[stream].packed));
}

static bool add_to_unit(struct estimator *estimator, size_t stream, struct span bytes)
{
    struct unit *unit = estimator->filling[stream];

    if (!unit && !(unit = estimator->filling[stream] = allocate(1, sizeof *unit)))
        return false;
    unit->stream = stream;
    while (bytes.size) {
        size_t size = MIN(bytes.size, UNIT - unit->size);

        memcpy(unit->bytes + HISTORY + unit->size, bytes.bytes, size);
        span_skip(&bytes, size);
        if ((unit->size += size) < UNIT)
            break;
        if (!sample_offer(estimator->sample, unit))
            return false;
        memcpy(unit->bytes, unit->bytes + UNIT, HISTORY);
        unit->history = HISTORY;
        unit->size = 0;
    }
    return true;
}

struct estimator *estimator_open(int level, const struct estimate_settings *settings)
{
    bool sampling = settings->sample;
    struct estimator *estimator = allocate(1, sizeof *estimator);

    if (!estimator || (sampling && !(estimator->sample = allocate(1, sizeof *estimator->sample)))) {
        free(estimator);
        return NULL;
    }
    estimator->backend.level = level;
    estimator->threads = settings->threads;
    if (sampling)
        sample_start(estimator->sample, (size_t)(settings->sample / UNIT), settings->seed);
    return estimator;
}

bool estimator_add(struct estimator *estimator, size_t stream, struct span bytes)
{
    estimator->results[stream].bytes += bytes.size;
    return estimator->sample ? add_to_unit(estimator, stream, bytes)
                             : add_exactly(estimator, stream, bytes, false);
}

/* The units of the sample are numbered first, and then the streams' last ones. */
static bool deflate_unit(void *context, size_t number)
{
    struct estimator *estimator = context;
    size_t count = estimator->sample->count;
    struct unit *unit =
        number < count ? estimator->sample->units[number] : estimator->filling[number - count];
    struct coder coder;

    if (!unit)
        return true;
    bool good = coder_open(&coder, &raw_deflate, &estimator->backend, UNBOUNDED) &&
                raw_deflate_prime(
                    &coder, (struct span){unit->bytes + HISTORY - unit->history, unit->history}) &&
                coder_pump(&coder, (struct span){unit->bytes + HISTORY, unit->size}, true,
                           counting_sink(&unit->packed));
    coder_close(&coder);
    return good;
}

static bool finish_sampled(struct estimator *estimator)
{
    if (!workers_each(estimator->sample->count + MOST_STREAMS, estimator->threads, deflate_unit,
                      estimator))
        return false;
    for (size_t stream = 0; stream < MOST_STREAMS; stream++)
        if (estimator->filling[stream]) {
            estimator->results[stream].packed = estimator->filling[stream]->packed;
            sample_estimate(estimator->sample, stream, &estimator->results[stream]);
        }
    return true;
}

static bool add_unit_exactly(struct estimator *estimator, const struct unit *unit)
{
    return !unit || add_exactly(estimator, unit->stream,
                                (struct span){unit->bytes + HISTORY, unit->size}, false);
}

/* If the sample has dropped nothing, it still holds the streams whole and in order. */
static bool finish_exactly(struct estimator *estimator)
{
    bool good = true;

    for (size_t i = 0; good && estimator->sample && i < estimator->sample->count; i++)
        good = add_unit_exactly(estimator, estimator->sample->units[i]);
    for (size_t stream = 0; good && stream < MOST_STREAMS; stream++)
        if (estimator->results[stream].bytes || !stream)
            good = add_unit_exactly(estimator, estimator->filling[stream]) &&
                   add_exactly(estimator, stream, (struct span){0}, true);
    return good;
}

bool estimator_finish(struct estimator *estimator, struct estimate results[MOST_STREAMS])
{
    const struct sample *sample = estimator->sample;
    bool good = sample && sample->count < sample->offered ? finish_sampled(estimator)
                                                          : finish_exactly(estimator);

    memcpy(results, estimator->results, sizeof estimator->results);
    return good;
}

void estimator_close(struct estimator *estimator)
{
    if (!estimator)
        return;
    for (size_t stream = 0; stream < MOST_STREAMS; stream++) {
        if (estimator->coders[stream].ops)
            coder_close(&estimator->coders[stream]);
        free(estimator->filling[stream]);
    }
    if (estimator->sample)
        sample_free(estimator->sample);
    free(estimator->sample);
    free(estimator);
}

bool deflate_size(struct reader *reader, int level, const struct estimate_settings *settings,
                  struct estimate *result)
{
    /* A sample takes much memory and all the threads, so there is one at a time. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    bool sampling = settings->sample && reader_left(reader) > settings->sample;
    struct estimate results[MOST_STREAMS];

    if (sampling)
        pthread_mutex_lock(&turn);
    struct estimator *estimator =
        estimator_open(level, sampling ? settings : &(struct estimate_settings){0});
    bool good = estimator;
    for (struct span block; good && reader_next(reader, &block);)
        good = estimator_add(estimator, 0, block);
    good = good && !reader->failed && estimator_finish(estimator, results);
    estimator_close(estimator);
    if (sampling)
        pthread_mutex_unlock(&turn);
    if (good)
        *result = results[0];
    return good;
}

double estimate_error_pct(const struct estimate *estimate)
{
    return estimate->bytes ? ceil(10000 * estimate->error / (double)estimate->bytes) / 100 : 0;
}

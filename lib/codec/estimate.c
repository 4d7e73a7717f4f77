#include "codec/estimate.h"

#include <math.h>
#include <pthread.h>

#include "base/error.h"
#include "base/workers.h"
#include "codec/codec.h"
#include "codec/deflate/join.h"

/* An exact size takes a thread for every few pieces. More than this many would only wait for the
 * blocks, which are cut in order, and are better left to other inputs. */
enum { BYTES_PER_THREAD = 4 * DEFLATE_PIECE, MOST_THREADS = 8 };

/* A piece on its own ends its last deflate block early, which costs part of a block's header: from
 * 0 to 65 bytes on real models, by how the blocks fall. Half of that is taken off, and the possible
 * error goes into the interval. */
enum { FLUSH_BYTES = 32, FLUSH_ERROR_BYTES = 42 };

/* Nor do its blocks start where those of the whole stream would. Where the statistics change along
 * a piece, that can be worth this share of its drift. */
#define DRIFT_ERROR_SHARE 0.4

/* Deflate's best: a match of 258 bytes in two bits. */
enum { BEST_RATIO = 1032 };

struct job {
    int level, threads;
    struct estimate *results;

    struct sample *sample;
    size_t replayed; /* of its pieces */
    int stage;
    double packed[MOST_DRAWN + MOST_STREAMS];
};

static bool pack_streams(struct streams streams, struct job *job)
{
    struct coder coders[MOST_STREAMS] = {0};
    struct backend backend = {.level = job->level};
    bool good = coder_open(coders, &raw_deflate, &backend, UNBOUNDED);
    struct span bytes;
    size_t stream;

    while (good && (good = streams.next(streams.context, &stream, &bytes)) && bytes.size) {
        job->results[stream].bytes += bytes.size;
        good =
            (coders[stream].ops ||
             coder_open(&coders[stream], &raw_deflate, &backend, UNBOUNDED)) &&
            coder_pump(&coders[stream], bytes, false, counting_sink(&job->results[stream].packed));
    }
    for (stream = 0; stream < MOST_STREAMS; stream++)
        if (coders[stream].ops) {
            good = good && coder_pump(&coders[stream], (struct span){0}, true,
                                      counting_sink(&job->results[stream].packed));
            coder_close(&coders[stream]);
        }
    return good;
}

static bool measure_exactly(struct streams streams, struct job *job)
{
    struct deflate_counter counters[MOST_STREAMS];

    if (!deflate_can_count(job->level))
        return pack_streams(streams, job);
    if (!deflate_count_streams(streams, job->level, MIN(job->threads, MOST_THREADS), counters))
        return false;
    for (size_t i = 0; i < MOST_STREAMS; i++)
        job->results[i] =
            (struct estimate){counters[i].position, .packed = deflate_counted(&counters[i])};
    return true;
}

static bool deflate_split(void *context, const struct piece *piece, void *packed)
{
    const struct job *job = context;

    return deflate_piece(job->level, buffer_span(&piece->memory), piece->history, piece->last,
                         packed);
}

static bool add_split(void *context, struct piece *piece, const void *packed)
{
    struct estimate *result = &((struct job *)context)->results[piece->stream];

    result->bytes += piece_bytes(piece).size;
    result->packed += *(const uint64_t *)packed;
    return true;
}

static bool deflate_drawn(void *context, size_t number)
{
    struct job *job = context;
    const struct drawn *drawn = &job->sample->drawn[number];
    uint64_t packed;

    if (drawn->stage != job->stage)
        return true;
    if (!deflate_piece(job->level, buffer_span(&drawn->piece.memory), drawn->piece.history, true,
                       &packed))
        return false;
    job->packed[number] = (double)packed;
    return true;
}

/* Returns whether the streams together are known well enough. */
static bool estimate_streams(struct job *job)
{
    struct total all = {0};
    uint64_t all_bytes = 0;

    for (size_t stream = 0; stream < MOST_STREAMS; stream++) {
        struct total total = sample_packed(job->sample, stream, job->stage, job->packed);
        uint64_t bytes = job->sample->bytes[stream], pieces = bytes / GUESS_BLOCK;
        double packed =
            fmax(total.value - (double)(pieces * FLUSH_BYTES), (double)bytes / BEST_RATIO);
        double bias = (double)(pieces * FLUSH_ERROR_BYTES) +
                      DRIFT_ERROR_SHARE * GUESS_BLOCK * job->sample->drifts[stream];

        job->results[stream] =
            (struct estimate){bytes, (uint64_t)llround(packed), hypot(total.error, bias)};
        all.error = hypot(all.error, job->results[stream].error);
        all_bytes += bytes;
    }
    return sample_is_enough(all, all_bytes);
}

static bool next_drawn(void *context, size_t *stream, struct span *bytes)
{
    struct job *job = context;

    for (*bytes = (struct span){0}; !bytes->size && job->replayed < job->sample->count;) {
        const struct piece *piece = &job->sample->drawn[job->replayed++].piece;

        *stream = piece->stream;
        *bytes = piece_bytes(piece);
    }
    return true;
}

static bool measure_sample(struct job *job)
{
    if (job->sample->whole)
        return measure_exactly((struct streams){next_drawn, job}, job);
    for (; job->stage < SAMPLE_STAGES; job->stage++) {
        if (!workers_each(job->sample->count, job->threads, deflate_drawn, job))
            return false;
        if (estimate_streams(job))
            break;
    }
    return true;
}

static int busy_threads;

/* Inputs that are measured side by side share the threads, and so also the memory that goes with
 * each. This waits until so many more can be busy; a negative number gives them back. */
static void claim_threads(int count, int limit)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

    pthread_mutex_lock(&lock);
    while (busy_threads + count > limit)
        pthread_cond_wait(&changed, &lock);
    busy_threads += count;
    if (count < 0)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static int threads_for_exact(int level, uint64_t size, int limit)
{
    uint64_t useful = deflate_can_count(level) ? MIN(size / BYTES_PER_THREAD, MOST_THREADS) : 1;

    return MIN(MAX((int)useful, 1), limit);
}

/* `size` is that of all the streams, or more. */
static bool measure_streams(struct streams streams, uint64_t size, int level,
                            const struct estimate_settings *settings,
                            struct estimate results[MOST_STREAMS])
{
    bool exact = size <= MAX(settings->sample.size, settings->split) ||
                 (!settings->sample.size && !settings->split);
    struct job job = {level,
                      exact ? threads_for_exact(level, size, settings->threads) : settings->threads,
                      .results = results};
    struct block_job split = {
        .size = (size_t)settings->split,
        .history = WINDOW,
        .measure = deflate_split,
        .collect = add_split,
        .context = &job,
        .result_size = sizeof(uint64_t),
    };
    bool good;

    memset(results, 0, MOST_STREAMS * sizeof *results);
    claim_threads(job.threads, settings->threads);
    if (exact) {
        good = measure_exactly(streams, &job);
    } else if (settings->split) {
        good = pieces_run(streams, &split, job.threads);
    } else {
        job.sample = sample_draw(streams, settings->sample, GUESS_BLOCK, WINDOW, job.threads);
        good = job.sample && measure_sample(&job);
        sample_free(job.sample);
    }
    claim_threads(-job.threads, settings->threads);
    return good;
}

bool deflate_sizes(struct streams streams, int level, const struct estimate_settings *settings,
                   struct estimate results[MOST_STREAMS])
{
    return measure_streams(streams, UNBOUNDED, level, settings, results);
}

static bool next_block(void *context, size_t *stream, struct span *bytes)
{
    struct reader *reader = context;

    *stream = 0;
    *bytes = (struct span){0};
    return reader_next(reader, bytes) || !reader->failed;
}

struct streams reader_stream(struct reader *reader)
{
    return (struct streams){next_block, reader};
}

bool deflate_size(struct reader *reader, int level, const struct estimate_settings *settings,
                  struct estimate *result)
{
    struct estimate results[MOST_STREAMS];
    bool good =
        measure_streams(reader_stream(reader), reader_left(reader), level, settings, results);

    *result = results[0];
    return good;
}

double estimate_error_pct(double error, uint64_t bytes)
{
    return bytes ? ceil(10000 * error / (double)bytes) / 100 : 0;
}

#include "pack.h"

#include <math.h>
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "base/workers.h"
#include "codec/codec.h"
#include "io/progress.h"
#include "segment.h"

/* A payload of up to this size is held back, in case plain zstd does better. */
enum { HELD_LIMIT = 4 << 20 };
enum { MOST_THREADS = 6, WAITING = 8, SAMPLE_SIZE = 128 << 20 };

struct packer {
    struct first_pass first_pass;
    struct planner planner;
    struct wpk_header header;
    struct command_history history;
    struct buffer held, head;
    bool begun;
    struct sink sink;
    struct chunks chunks;

    /* For an estimate. One segment is taken in each `spacing` of the bytes that are no copies. */
    uint64_t spacing, passed;
    double ratios, samples, last_ratio, jumps;
    uint64_t copies_packed;
};

static bool begin(struct packer *packer)
{
    uint8_t header[WPK_HEADER_SIZE];

    packer->begun = true;
    wpk_write_header(&packer->header, header);
    return chunks_begin(&packer->chunks, &wpk_framing, (struct span){header, sizeof header},
                        packer->sink) &&
           sink_write(chunks_sink(&packer->chunks), packer->held.data, packer->held.size);
}

static bool put(struct packer *packer, const struct buffer *bytes)
{
    if (!packer->begun && packer->held.size + bytes->size <= HELD_LIMIT)
        return buffer_append(&packer->held, bytes->data, bytes->size);
    return (packer->begun || begin(packer)) &&
           sink_write(chunks_sink(&packer->chunks), bytes->data, bytes->size);
}

static bool write_head(struct packer *packer, const struct segment *segment)
{
    const struct command *commands = segment->commands.data;
    size_t count = segment->commands.size / sizeof *commands;

    packer->head.size = 0;
    bool good = varint_append(&packer->head, count);
    for (size_t i = 0; good && i < count; i++)
        good = command_write(&packer->history, &commands[i], &packer->head);
    return good && (!segment->frame.size || varint_append(&packer->head, segment->frame.size));
}

static bool take_segment(void *context, void *item, void *scratch, bool *more)
{
    struct packer *packer = context;
    struct segment *segment = item;
    uint64_t before;

    (void)scratch;
    do {
        if (!segment_plan(&packer->planner, segment))
            return false;
        progress_add(segment->size);
        before = packer->passed;
        packer->passed += segment->uncopied;
    } while (packer->spacing && segment->uncopied &&
             before / packer->spacing == packer->passed / packer->spacing);
    *more = segment->size;
    return true;
}

static bool run_segment(void *context, void *segment, void *space)
{
    return segment_encode(&((struct packer *)context)->first_pass, segment, space);
}

static bool write_segment(void *context, void *item)
{
    struct packer *packer = context;
    const struct segment *segment = item;

    return write_head(packer, segment) && put(packer, &packer->head) &&
           put(packer, &segment->frame) && put(packer, &segment->coded);
}

static bool run_segments(struct packer *packer, int threads,
                         bool (*give)(void *context, void *segment))
{
    threads = MIN(threads, MOST_THREADS);
    struct work work = {
        .take = take_segment,
        .run = run_segment,
        .give = give,
        .release_task = segment_free,
        .release_scratch = segment_space_free,
        .context = packer,
        .task_size = sizeof(struct segment),
        .scratch_size = sizeof(struct segment_space),
        .backlog = (size_t)threads + WAITING,
    };

    packer->planner = (struct planner){.first_pass = &packer->first_pass};
    return workers_run(&work, threads);
}

static bool write_kept(struct packer *packer)
{
    const struct kept_range *ranges = packer->first_pass.repeats.kept.data;
    size_t count = packer->first_pass.repeats.kept.size / sizeof *ranges;
    bool good = varint_append(&packer->head, count);

    for (size_t i = 0; good && i < count; i++) {
        packer->header.kept += ranges[i].end - ranges[i].offset;
        good = varint_append(&packer->head, ranges[i].offset - (i ? ranges[i - 1].end : 0)) &&
               varint_append(&packer->head, ranges[i].end - ranges[i].offset);
    }
    return good && put(packer, &packer->head);
}

struct rival {
    struct coder coder;
    struct buffer frame;
    size_t limit;
    bool lost;
};

static bool keep_frame(void *context, struct span bytes)
{
    struct rival *rival = context;

    rival->lost = rival->frame.size + bytes.size >= rival->limit;
    return !rival->lost && buffer_append(&rival->frame, bytes.bytes, bytes.size);
}

/* So no small result is larger than zstd's own, but for the framing. */
static bool try_plain(struct packer *packer)
{
    struct source *source = packer->first_pass.regions.source;
    struct reader reader = {source, .end = source->size, .quiet = true};
    struct rival rival = {.limit = packer->held.size};
    struct sink sink = {keep_frame, &rival};
    bool good =
        reader_allocate(&reader, CODEC_BLOCK) &&
        coder_open(&rival.coder, &codec_zstd.encoder, &(struct backend){.level = 3}, source->size);

    for (struct span block; good && reader_next(&reader, &block);)
        good = coder_pump(&rival.coder, block, !reader_left(&reader), sink);
    good = good && !reader.failed &&
           (source->size || coder_pump(&rival.coder, (struct span){reader.block, 0}, true, sink));
    if (good) {
        struct buffer held = packer->held;

        packer->held = rival.frame;
        rival.frame = held;
        packer->header.plain = true;
        packer->header.kept = packer->header.longest_segment = 0;
    }
    coder_close(&rival.coder);
    buffer_free(&rival.frame);
    reader_free(&reader);
    return good || rival.lost;
}

static bool write_all(struct packer *packer, int threads)
{
    uint8_t digest[WPK_DIGEST_SIZE];

    store_le(digest, sizeof digest, packer->first_pass.repeats.digest);
    return write_kept(packer) && run_segments(packer, threads, write_segment) &&
           (packer->begun || (try_plain(packer) && begin(packer))) &&
           sink_write(chunks_sink(&packer->chunks), digest, sizeof digest) &&
           chunks_end(&packer->chunks);
}

static bool run_first_pass(struct packer *packer, struct source *source, struct source *base,
                           int threads)
{
    struct first_pass *first_pass = &packer->first_pass;

    progress_expect(source->size + (base ? base->size : 0));
    if (!regions_find(&first_pass->regions, source) ||
        (base && (!regions_find(&first_pass->base, base) ||
                  !regions_match(&first_pass->regions, &first_pass->base))) ||
        !repeats_find(&first_pass->repeats, &first_pass->regions, base ? &first_pass->base : NULL,
                      threads))
        return false;
    packer->header =
        (struct wpk_header){.has_base = base,
                            .size = source->size,
                            .longest_segment = (uint32_t)MIN(source->size, SEGMENT_LIMIT),
                            .base_size = base ? base->size : 0,
                            .base_digest = first_pass->repeats.base_digest};
    return true;
}

static void release(struct packer *packer)
{
    if (!packer)
        return;
    regions_free(&packer->first_pass.regions);
    regions_free(&packer->first_pass.base);
    repeats_free(&packer->first_pass.repeats);
    buffer_free(&packer->held);
    buffer_free(&packer->head);
    free(packer);
}

bool wpk_pack(struct source *source, struct source *base, int threads, struct sink sink)
{
    struct packer *packer = allocate(1, sizeof *packer);

    if (packer)
        packer->sink = sink;
    bool good =
        packer && run_first_pass(packer, source, base, threads) && write_all(packer, threads);
    release(packer);
    return good;
}

/* A segment is taken as often as it is large, so each ratio counts the same. */
static bool add_sample(void *context, void *item)
{
    struct packer *packer = context;
    const struct segment *segment = item;

    if (!write_head(packer, segment))
        return false;
    if (!segment->uncopied) {
        packer->copies_packed += packer->head.size;
        return true;
    }
    double ratio = (double)(packer->head.size + segment->frame.size + segment->coded.size) /
                   (double)segment->uncopied;
    packer->jumps +=
        packer->samples++ > 0 ? (ratio - packer->last_ratio) * (ratio - packer->last_ratio) : 0;
    packer->ratios += packer->last_ratio = ratio;
    return true;
}

/* The variance of a systematic sample comes from the differences between neighbours. What lies
 * between two of them may be unlike both, which counts as one more, of a quarter. */
static bool estimate_from_sample(struct packer *packer, uint64_t uncopied, int threads,
                                 struct estimate *estimate)
{
    packer->spacing = MAX(uncopied / (SAMPLE_SIZE / (SEGMENT_LIMIT / 2)), SEGMENT_LIMIT);
    packer->passed = packer->spacing / 2;
    if (!run_segments(packer, threads, add_sample))
        return false;
    double count = packer->samples,
           payload = packer->ratios / count * (double)uncopied + (double)packer->copies_packed;
    estimate->packed = (uint64_t)(payload * (1 + 6.0 / UINT16_MAX)) + WPK_HEADER_SIZE;
    estimate->error = 2 * sqrt((packer->jumps + 0.25 * 0.25) / 2) / count * (double)uncopied;
    return true;
}

bool wpk_estimate(struct source *source, struct source *base, int threads,
                  struct estimate *estimate)
{
    struct packer *packer = allocate(1, sizeof *packer);
    bool good = packer && run_first_pass(packer, source, base, threads);
    uint64_t uncopied = source->size;

    *estimate = (struct estimate){.bytes = source->size};
    for (size_t i = 0; good && i < packer->first_pass.repeats.copies.size / sizeof(struct copy);
         i++)
        uncopied -= ((struct copy *)packer->first_pass.repeats.copies.data)[i].size;
    if (good)
        packer->sink = counting_sink(&estimate->packed);
    good =
        good && (uncopied > SAMPLE_SIZE ? estimate_from_sample(packer, uncopied, threads, estimate)
                                        : write_all(packer, threads));
    release(packer);
    return good;
}

/* Numbers are decoded on all threads. Literals and copies may need what came before, so they are
 * filled in as the segments are written. */
#include "wpk/v1/unpack.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"
#include "codec/codec.h"
#include "io/spool.h"
#include "wpk/contents.h"
#include "wpk/decode.h"

enum { WAITING_TASKS = 2, SPOOL_MEMORY = 2 << 20 };

struct unpacker {
    struct v1_reader wpk;
    struct source *base, *kept;
    struct sink sink;
    XXH3_state_t *digest;
    ZSTD_DCtx *zstd;
    struct buffer history, literals;
    uint64_t written;
    size_t next_kept;
};

struct unpack_task {
    struct v1_segment head;
    struct buffer coded, bytes; /* the former starts with the frame */
};

static bool take_segment(void *context, void *item, void *scratch, bool *more)
{
    struct v1_reader *wpk = &((struct unpacker *)context)->wpk;
    struct unpack_task *task = item;
    const struct v1_segment *head = &task->head;

    (void)scratch;
    return !(*more = wpk->offset < wpk->header.size) ||
           (v1_read_head(wpk, &task->head, NULL, NULL) &&
            huge_reserve(&task->coded, head->frame + head->coded + BODY_SLACK) &&
            payload_read(&wpk->payload, task->coded.data, head->frame + head->coded));
}

static bool decode_numbers(void *context, void *item, void *room)
{
    const struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    struct decode_space *space = room;
    const struct v1_command *commands = task->head.commands.data;
    const uint8_t *coded = (uint8_t *)task->coded.data + task->head.frame;
    size_t size = task->head.size <= SEGMENT_LIMIT ? (size_t)task->head.size : 0;

    if (!huge_reserve(&task->bytes, size))
        return false;
    task->bytes.size = size;
    for (size_t i = 0, at = 0; i < task->head.count;
         coded += commands[i].coded, at += (size_t)commands[i++].size) {
        struct command block = {.offset = task->head.offset + at,
                                .size = (size_t)commands[i].size,
                                .kind = commands[i].kind,
                                .type = commands[i].type,
                                .coded = commands[i].coded};

        if (block.kind == DELTA &&
            (!buffer_reserve(&space->old, block.size) ||
             !source_read_all(unpacker->base, commands[i].source, space->old.data, block.size)))
            return false;
        if (v1_is_coded(&commands[i]) &&
            !decode_block(space, &block, coded, space->old.data, (uint8_t *)task->bytes.data + at))
            return false;
    }
    return true;
}

/* Keeps what later copies need of the next bytes. */
static bool keep(struct unpacker *unpacker, struct span bytes)
{
    const struct kept_place *ranges = unpacker->wpk.kept.data;
    uint64_t start = unpacker->written, end = unpacker->written += bytes.size;

    for (; unpacker->next_kept < unpacker->wpk.kept.size / sizeof *ranges; unpacker->next_kept++) {
        const struct kept_place *range = &ranges[unpacker->next_kept];
        uint64_t from = MAX(range->offset, start), to = MIN(range->end, end);

        if (from < to &&
            !spool_append(unpacker->kept, bytes.bytes + (from - start), (size_t)(to - from)))
            return false;
        if (range->end > end)
            break;
    }
    return true;
}

static bool write_out(void *context, struct span bytes)
{
    struct unpacker *unpacker = context;

    XXH3_64bits_update(unpacker->digest, bytes.bytes, bytes.size);
    return sink_write(unpacker->sink, bytes.bytes, bytes.size);
}

static bool keep_and_write(void *context, struct span bytes)
{
    struct unpacker *unpacker = context;

    return (bytes.size <= unpacker->wpk.header.size - unpacker->written ||
            fail_damaged("it is longer than it declares")) &&
           keep(unpacker, bytes) && write_out(unpacker, bytes);
}

static bool find_copy(const struct unpacker *unpacker, const struct v1_command *copy,
                      struct reader *reader)
{
    const struct kept_place *ranges = unpacker->wpk.kept.data;
    size_t low = 0, high = unpacker->wpk.kept.size / sizeof *ranges;

    *reader = (struct reader){unpacker->base, copy->source, copy->source + copy->size,
                              .exact = true, .quiet = true};
    if (copy->kind == BASE_COPY)
        return true;
    while (low < high)
        if (ranges[(low + high) / 2].offset <= copy->source)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    if (!low || reader->end > ranges[low - 1].end)
        return fail_damaged("a copy is outside the retained ranges");
    reader->source = unpacker->kept;
    reader->offset += ranges[low - 1].place - ranges[low - 1].offset;
    reader->end = reader->offset + copy->size;
    return true;
}

static bool decode_literals(struct unpacker *unpacker, const struct unpack_task *task)
{
    return huge_reserve(&unpacker->literals, task->head.literals) &&
           decode_frame(&unpacker->zstd, (struct span){task->coded.data, task->head.frame},
                        buffer_span(&unpacker->history), unpacker->literals.data,
                        task->head.literals);
}

static bool write_segment(void *context, void *item)
{
    struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    const struct v1_command *commands = task->head.commands.data;
    struct buffer bytes = task->bytes;
    struct reader reader;

    if (!bytes.size) {
        unpacker->history.size = 0;
        return find_copy(unpacker, commands, &reader) &&
               reader_drain(&reader, (struct sink){keep_and_write, unpacker});
    }
    if (task->head.literals && !decode_literals(unpacker, task))
        return false;
    for (size_t i = 0, at = 0, used = 0; i < task->head.count; at += (size_t)commands[i++].size) {
        uint8_t *own = (uint8_t *)bytes.data + at;
        size_t size = (size_t)commands[i].size;

        if (commands[i].kind == LITERAL)
            memcpy(own, (uint8_t *)unpacker->literals.data + (used += size) - size, size);
        else if (!v1_is_coded(&commands[i]) &&
                 (!find_copy(unpacker, &commands[i], &reader) ||
                  !source_read_all(reader.source, reader.offset, own, size)))
            return false;
        if (!keep(unpacker, (struct span){own, size}))
            return false;
    }
    task->bytes = unpacker->history;
    unpacker->history = bytes;
    return write_out(unpacker, buffer_span(&bytes));
}

static void release_task(void *item)
{
    struct unpack_task *task = item;

    buffer_free(&task->head.commands);
    buffer_free(&task->coded);
    buffer_free(&task->bytes);
}

static bool unpack_plain(struct unpacker *unpacker)
{
    struct payload *payload = &unpacker->wpk.payload;
    struct coder coder;
    bool good = coder_open(&coder, &codec_zstd.decoder,
                           &(struct backend){.untimed = true, .window_bits = PLAIN_WINDOW_BITS},
                           UINT64_MAX);

    for (bool flushed = true; good && !coder.done;) {
        struct out_span room = {coder.output, CODER_OUTPUT};

        if (flushed && !payload->ahead.size &&
            !(good = chunks_next(&payload->chunks, &payload->ahead) &&
                     (payload->ahead.size || fail_damaged("it ends before its last byte"))))
            break;
        size_t before = payload->ahead.size;
        enum step step = coder.ops->step(&coder, &payload->ahead, false, &room);
        coder.consumed += before - payload->ahead.size;
        coder.done = step == STEP_DONE;
        flushed = room.size;
        good = (step != STEP_FAILED ||
                (!error_is(ERROR_MEMORY) && fail_damaged("its zstd frame does not decode"))) &&
               keep_and_write(unpacker, (struct span){coder.output, CODER_OUTPUT - room.size});
    }
    coder_close(&coder);
    return good;
}

static bool unpack(struct unpacker *unpacker, int threads)
{
    struct work work = {
        .take = take_segment,
        .run = decode_numbers,
        .give = write_segment,
        .release_task = release_task,
        .release_scratch = decode_space_free,
        .context = unpacker,
        .task_size = sizeof(struct unpack_task),
        .scratch_size = sizeof(struct decode_space),
        .backlog = (size_t)threads + WAITING_TASKS,
    };
    uint64_t digest;

    return (unpacker->wpk.header.plain ? unpack_plain(unpacker) : workers_run(&work, threads)) &&
           v1_reader_finish(&unpacker->wpk, &digest) &&
           ((unpacker->written == unpacker->wpk.header.size &&
             digest == XXH3_64bits_digest(unpacker->digest)) ||
            fail_damaged("the unpacked bytes do not match the checksum of the original"));
}

bool v1_unpack(struct source *packed, struct source *base, int threads, struct sink sink,
               bool *header_held)
{
    struct unpacker *unpacker = allocate(1, sizeof *unpacker);
    struct reader reader = {.source = packed, .end = packed->size};

    if (!unpacker)
        return false;
    unpacker->base = base;
    unpacker->sink = sink;
    bool good = (unpacker->kept = spool_create(SPOOL_MEMORY)) &&
                (unpacker->digest = digest_create(0)) && reader_allocate(&reader, READER_BLOCK) &&
                (*header_held = v1_reader_open(&unpacker->wpk, &reader)) &&
                unpack(unpacker, threads);
    reader_free(&reader);
    source_close(unpacker->kept);
    XXH3_freeState(unpacker->digest);
    ZSTD_freeDCtx(unpacker->zstd);
    buffer_free(&unpacker->wpk.kept);
    buffer_free(&unpacker->history);
    buffer_free(&unpacker->literals);
    free(unpacker);
    return good;
}

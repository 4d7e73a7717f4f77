/* Numbers are decoded on all threads. Literals and copies may need what came before, so they are
 * filled in as the segments are written. */
#include "wpk/unpack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "base/workers.h"
#include "codec/codec.h"
#include "io/progress.h"
#include "io/spool.h"
#include "stats/digest.h"

/* A task holds two segments' worth, so these bound the memory. */
enum { MOST_THREADS = 3, WAITING = 2 };
enum { KEPT_MEMORY = 2 << 20, LARGE_PAGE = 2 << 20 };

struct unpacker {
    struct wpk_reader wpk;
    struct source *base, *kept;
    struct sink sink;
    XXH3_state_t *digest;
    ZSTD_DCtx *zstd;
    struct buffer history, literals;
    uint64_t written;
    size_t next_kept;
};

struct unpack_task {
    struct segment_head head;
    struct buffer coded, bytes; /* the former starts with the frame */
};

/* The old contents are lost. To fault in small pages would take a fifth of the time for 20 MB. */
static bool make_room(struct buffer *buffer, size_t size)
{
    if (size <= buffer->capacity || size < LARGE_PAGE / 4)
        return buffer_reserve(buffer, size);
    free(buffer->data);
    buffer->capacity = (size + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
    if (!(buffer->data = aligned_alloc(LARGE_PAGE, buffer->capacity))) {
        buffer->capacity = 0;
        return fail(NO_MEMORY);
    }
    machine_prefer_large_pages(buffer->data, buffer->capacity);
    return true;
}

static bool take_segment(void *context, void *item, void *scratch, bool *more)
{
    struct wpk_reader *wpk = &((struct unpacker *)context)->wpk;
    struct unpack_task *task = item;
    const struct segment_head *head = &task->head;

    (void)scratch;
    return !(*more = wpk->offset < wpk->header.size) ||
           (wpk_read_head(wpk, &task->head, NULL, NULL) &&
            make_room(&task->coded, head->frame + head->coded + 1) &&
            payload_read(&wpk->payload, task->coded.data, head->frame + head->coded));
}

static bool decode_numbers(void *context, void *item, void *room)
{
    const struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    struct workspace *space = room;
    const struct command *commands = task->head.commands.data;
    const uint8_t *coded = (uint8_t *)task->coded.data + task->head.frame;

    task->bytes.size = task->head.size <= SEGMENT_LIMIT ? (size_t)task->head.size : 0;
    if (!make_room(&task->bytes, task->bytes.size))
        return false;
    for (size_t i = 0, at = 0; i < task->head.count;
         coded += commands[i].coded, at += (size_t)commands[i++].size) {
        const struct number_type *type = &number_types[commands[i].type];
        size_t size = (size_t)commands[i].size;

        if (commands[i].kind < FLOATS)
            continue;
        if (commands[i].kind == DELTA &&
            (!buffer_reserve(&space->raw, size) ||
             !source_read_all(unpacker->base, commands[i].source, space->raw.data, size)))
            return false;
        error_set("is damaged: the %s at byte %" PRIu64 " of the original do not decode",
                  type->name, task->head.offset + at);
        if (!command_facts[commands[i].kind].coding->decode(
                space, (struct span){coded, commands[i].coded},
                &(struct block){type, (uint8_t *)task->bytes.data + at, size / type->size,
                                .old = space->raw.data}))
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
            DAMAGED("it is longer than it declares")) &&
           keep(unpacker, bytes) && write_out(unpacker, bytes);
}

static bool find_copy(const struct unpacker *unpacker, const struct command *copy,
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
        return DAMAGED("it copies bytes that it did not have kept");
    reader->source = unpacker->kept;
    reader->offset += ranges[low - 1].place - ranges[low - 1].offset;
    reader->end = reader->offset + copy->size;
    return true;
}

/* zstd's older formats heed no limit on memory, so the magic is checked here. */
static bool decode_literals(struct unpacker *unpacker, const struct unpack_task *task)
{
    struct span frame = {task->coded.data, task->head.frame};

    if (!make_room(&unpacker->literals, task->head.literals))
        return false;
    size_t size =
        ZSTD_DCtx_refPrefix(unpacker->zstd, unpacker->history.data, unpacker->history.size);
    if (!ZSTD_isError(size) && span_starts_with(frame, "\x28\xb5\x2f\xfd", 4) &&
        ZSTD_findFrameCompressedSize(frame.bytes, frame.size) == frame.size)
        size = ZSTD_decompressDCtx(unpacker->zstd, unpacker->literals.data, task->head.literals,
                                   frame.bytes, frame.size);
    return size == task->head.literals || (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation
                                               ? fail(NO_MEMORY)
                                               : DAMAGED("a zstd frame does not decode"));
}

static bool write_segment(void *context, void *item)
{
    struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    const struct command *commands = task->head.commands.data;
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
        else if (commands[i].kind < FLOATS &&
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

static void release_space(void *space)
{
    workspace_free(space);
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
                     (payload->ahead.size || DAMAGED("it ends before its last byte"))))
            break;
        size_t before = payload->ahead.size;
        enum step step = coder.ops->step(&coder, &payload->ahead, false, &room);
        coder.consumed += before - payload->ahead.size;
        coder.done = step == STEP_DONE;
        flushed = room.size;
        good = (step != STEP_FAILED ||
                (!error_is_memory() && DAMAGED("its zstd frame does not decode"))) &&
               keep_and_write(unpacker, (struct span){coder.output, CODER_OUTPUT - room.size});
    }
    coder_close(&coder);
    return good;
}

static bool add_to_digest(void *digest, struct span bytes)
{
    XXH3_64bits_update(digest, bytes.bytes, bytes.size);
    return true;
}

static bool check_base(struct unpacker *unpacker)
{
    const struct wpk_header *header = &unpacker->wpk.header;
    struct source *base = unpacker->base;

    if (!header->has_base)
        return true;
    if (!base)
        return fail("was packed against a base of %" PRIu64 " bytes; name that with --base",
                    header->base_size);
    progress_expect(base->size);
    XXH3_64bits_reset(unpacker->digest);
    if (base->size == header->base_size &&
        !reader_drain(&(struct reader){base, .end = base->size},
                      (struct sink){add_to_digest, unpacker->digest}))
        return fail("its base: %s", error_cause());
    return (base->size == header->base_size &&
            XXH3_64bits_digest(unpacker->digest) == header->base_digest) ||
           fail("was packed against another base than this one; the right one has %" PRIu64
                " bytes, and the XXH3 %016" PRIx64,
                header->base_size, header->base_digest);
}

static bool unpack(struct unpacker *unpacker, struct reader *reader, int threads)
{
    threads = MIN(threads, MOST_THREADS);
    struct work work = {
        .take = take_segment,
        .run = decode_numbers,
        .give = write_segment,
        .release_task = release_task,
        .release_scratch = release_space,
        .context = unpacker,
        .task_size = sizeof(struct unpack_task),
        .scratch_size = sizeof(struct workspace),
        .backlog = (size_t)threads + WAITING,
    };
    uint64_t digest;

    if (!wpk_reader_open(&unpacker->wpk, reader) || !check_base(unpacker))
        return false;
    XXH3_64bits_reset(unpacker->digest);
    return (unpacker->wpk.header.plain ? unpack_plain(unpacker) : workers_run(&work, threads)) &&
           wpk_reader_finish(&unpacker->wpk, &digest) &&
           ((unpacker->written == unpacker->wpk.header.size &&
             digest == XXH3_64bits_digest(unpacker->digest)) ||
            DAMAGED("what it gives back does not have the original's checksum"));
}

bool wpk_unpack(struct reader *reader, struct source *base, int threads, struct sink sink)
{
    struct unpacker *unpacker = allocate(1, sizeof *unpacker);

    if (!unpacker)
        return false;
    unpacker->base = base;
    unpacker->sink = sink;
    bool good =
        (unpacker->kept = spool_create(KEPT_MEMORY)) &&
        (((unpacker->digest = XXH3_createState()) && (unpacker->zstd = ZSTD_createDCtx())) ||
         fail(NO_MEMORY)) &&
        unpack(unpacker, reader, threads);
    source_close(unpacker->kept);
    XXH3_freeState(unpacker->digest);
    ZSTD_freeDCtx(unpacker->zstd);
    buffer_free(&unpacker->wpk.kept);
    buffer_free(&unpacker->history);
    buffer_free(&unpacker->literals);
    free(unpacker);
    return good;
}

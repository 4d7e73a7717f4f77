/* Segments are decoded on all threads, as far as what they refer to has been written. The rest of
 * each is decoded in its turn, just before it is written. */
#include "wpk/unpack/unpack.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/search.h"
#include "wpk/contents.h"
#include "wpk/decode.h"
#include "wpk/unpack/kept.h"
#include "wpk/v1/unpack.h"

/* A thread has a segment packed and unpacked, the values that it refers to, and its literals. */
enum { THREAD_MEMORY = 5 * SEGMENT_LIMIT, FIXED_MEMORY = 4 * KEPT_MEMORY, WAITING_TASKS = 2 };

struct unpacker {
    struct wpk_reader *reader;
    struct unpacking *unpacking;
    struct kept *kept;
    struct panels panels;
    XXH3_state_t *digest;
    _Atomic uint64_t written;  /* it grows only after the bytes have been kept */
    struct decode_space space; /* for the thread whose turn it is */
};

struct unpack_task {
    struct source earlier; /* the original, as far as this segment may refer to it */
    struct unpacker *unpacker;
    struct packed_segment packed;
    struct buffer bytes;
    bool is_decoded[COMMAND_LIMIT];
};

int threads_within(struct budget budget, uint64_t fixed, uint64_t each)
{
    uint64_t fitting = budget.memory > fixed ? (budget.memory - fixed) / each : 0;

    return (int)MAX(MIN(fitting, (uint64_t)budget.threads), 1);
}

static bool read_earlier(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct unpack_task *task = (struct unpack_task *)source;
    uint64_t start = task->packed.segment.offset;
    size_t before = offset < start ? (size_t)MIN(size, start - offset) : 0;

    if (before < size)
        memcpy((uint8_t *)bytes + before, (uint8_t *)task->bytes.data + (offset + before - start),
               size - before);
    return kept_read(task->unpacker->kept, start, offset, bytes, before);
}

static bool take_segment(void *context, void *item, void *scratch, bool *more)
{
    static const struct source_ops ops = {.read = read_earlier};
    struct unpack_task *task = item;

    (void)scratch;
    task->unpacker = context;
    task->earlier.ops = &ops;
    task->earlier.size = task->unpacker->reader->header.size;
    return wpk_reader_next(task->unpacker->reader, &task->packed, more);
}

static uint8_t *place_of(const struct unpack_task *task, const struct command *command)
{
    return (uint8_t *)task->bytes.data + (command->offset - task->packed.segment.offset);
}

/* Decodes all the literals of the segment. */
static bool decode_literals(struct unpack_task *task, struct decode_space *space)
{
    const struct segment *segment = &task->packed.segment;
    bool in_place = segment->literals == segment->size;
    struct buffer *literals = in_place ? &task->bytes : &space->literals;

    if (!huge_reserve(&space->old, segment->dictionary) ||
        !huge_reserve(literals, segment->literals) ||
        !source_read_all(&task->earlier, segment->offset - segment->dictionary, space->old.data,
                         segment->dictionary) ||
        !decode_frame(&space->zstd, segment->frame,
                      (struct span){space->old.data, segment->dictionary}, literals->data,
                      segment->literals))
        return false;
    for (size_t i = 0; i < segment_count(segment); i++) {
        const struct command *command = segment_command(segment, i);

        if (command->kind == LITERAL && !in_place)
            memcpy(place_of(task, command), (uint8_t *)literals->data + command->start,
                   command->size);
        task->is_decoded[i] |= command->kind == LITERAL;
    }
    return true;
}

static bool decode_command(struct unpack_task *task, const struct command *command,
                           struct decode_space *space)
{
    const struct command_facts *facts = &command_facts[command->kind];
    struct referents referents = {.original = &task->earlier,
                                  .base = task->unpacker->unpacking->base,
                                  .panels = &task->unpacker->panels};
    uint8_t *bytes = place_of(task, command);

    if (command->kind == LITERAL)
        return decode_literals(task, space);
    if (command->kind == ZEROS)
        return memset(bytes, 0, command->size);
    if (!facts->has_body)
        return reference_read(referents, command->from, command->type, command_count(command),
                              bytes);
    return (!facts->refers || (huge_reserve(&space->old, command_old_size(command)) &&
                               reference_read(referents, command->from, command->type,
                                              command_old_count(command), space->old.data))) &&
           decode_block(space, command, (uint8_t *)task->packed.body.data + command->start,
                        space->old.data, bytes);
}

/* The bytes of the original that a command needs. If it needs none, the range is empty and at 0. */
static struct lost_range needed_by(const struct segment *segment, const struct command *command)
{
    if (command->kind == LITERAL && segment->dictionary)
        return (struct lost_range){segment->offset - segment->dictionary, segment->offset};
    if (command_facts[command->kind].refers && !command->from.in_base)
        return (struct lost_range){command->from.source, command_source_end(command)};
    return (struct lost_range){0};
}

/* A salvage leaves all to decode_in_turn, which knows what has been lost. */
static bool decode_ahead(void *context, void *item, void *space)
{
    const struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    const struct segment *segment = &task->packed.segment;

    memset(task->is_decoded, false, segment_count(segment));
    if (!huge_reserve(&task->bytes, segment->size))
        return false;
    for (size_t i = 0; !unpacker->reader->salvaging && i < segment_count(segment); i++) {
        const struct command *command = segment_command(segment, i);

        if (task->is_decoded[i] || needed_by(segment, command).end > unpacker->written)
            continue;
        if (!decode_command(task, command, space))
            return false;
        task->is_decoded[i] = true;
    }
    return true;
}

static bool note_lost(struct unpacking *unpacking, struct lost_range range)
{
    struct lost_range *ranges = unpacking->lost.data;
    size_t count = unpacking->lost.size / sizeof *ranges;

    if (!count || ranges[count - 1].end != range.offset)
        return buffer_append(&unpacking->lost, &range, sizeof range);
    ranges[count - 1].end = range.end;
    return true;
}

static bool meets_lost(const struct unpacking *unpacking, struct lost_range range)
{
    const struct lost_range *ranges = unpacking->lost.data;
    size_t count = unpacking->lost.size / sizeof *ranges;

    count = range.end ? count_up_to(range.end - 1, ranges, count, sizeof *ranges) : 0;
    return count && ranges[count - 1].end > range.offset;
}

static bool salvage_command(struct unpack_task *task, const struct command *command)
{
    struct unpacker *unpacker = task->unpacker;
    bool lacks_input = (task->packed.body_is_lost && command_facts[command->kind].has_body) ||
                       (command->from.in_base && !unpacker->unpacking->base) ||
                       meets_lost(unpacker->unpacking, needed_by(&task->packed.segment, command));

    if (!lacks_input && decode_command(task, command, &unpacker->space))
        return true;
    memset(place_of(task, command), 0, command->size);
    return (lacks_input || !error_is(ERROR_MEMORY)) &&
           note_lost(unpacker->unpacking,
                     (struct lost_range){command->offset, command->offset + command->size});
}

static bool write_out(void *context, struct span bytes)
{
    struct unpacker *unpacker = context;

    if (!unpacker->unpacking->lost.size)
        XXH3_64bits_update(unpacker->digest, bytes.bytes, bytes.size);
    unpacker->written += bytes.size;
    return sink_write(unpacker->unpacking->sink, bytes.bytes, bytes.size);
}

/* A salvage writes zeros for what is missing, so it must not believe just any size. A whole file
 * takes more than 16 bytes for each segment, and a remnant of any length may claim 16 GiB. */
static bool is_credible(const struct wpk_reader *reader, uint64_t size)
{
    return !reader->salvaging || size >> 34 == 0 ||
           size / SEGMENT_LIMIT * 16 <= reader->packed->size ||
           fail_damaged("it declares %" PRIu64 " bytes, far more than it can hold", size);
}

/* Writes zeros for the segments that a salvage has passed over. */
static bool fill_up_to(struct unpacker *unpacker, uint64_t end)
{
    static const uint8_t zeros[16 << 10];
    bool good = unpacker->written >= end ||
                (is_credible(unpacker->reader, end) &&
                 note_lost(unpacker->unpacking, (struct lost_range){unpacker->written, end}));

    while (good && unpacker->written < end)
        good = write_out(unpacker,
                         (struct span){zeros, (size_t)MIN(sizeof zeros, end - unpacker->written)});
    return good;
}

static bool decode_in_turn(void *context, void *item)
{
    struct unpacker *unpacker = context;
    struct unpack_task *task = item;
    const struct segment *segment = &task->packed.segment;
    bool good = fill_up_to(unpacker, segment->offset);

    for (size_t i = 0; good && i < segment_count(segment); i++)
        good = task->is_decoded[i] ||
               (unpacker->reader->salvaging
                    ? salvage_command(task, segment_command(segment, i))
                    : decode_command(task, segment_command(segment, i), &unpacker->space));
    return good && kept_pass(unpacker->kept, segment, task->bytes.data) &&
           write_out(unpacker, (struct span){task->bytes.data, segment->size});
}

static void release_task(void *item)
{
    struct unpack_task *task = item;

    packed_segment_free(&task->packed);
    buffer_free(&task->bytes);
}

static bool unpack_segments(struct unpacker *unpacker, int threads)
{
    struct wpk_reader *reader = unpacker->reader;
    struct work work = {
        .take = take_segment,
        .run = decode_ahead,
        .give = decode_in_turn,
        .release_task = release_task,
        .release_scratch = decode_space_free,
        .context = unpacker,
        .task_size = sizeof(struct unpack_task),
        .scratch_size = sizeof(struct decode_space),
        .backlog = (size_t)threads + WAITING_TASKS,
    };

    if (!workers_run(&work, threads) ||
        (!reader->lacks_header && !fill_up_to(unpacker, reader->header.size)))
        return false;
    reader->damaged |= unpacker->unpacking->lost.size && !reader->lacks_base;
    return unpacker->unpacking->lost.size || reader->lacks_header ||
           XXH3_64bits_digest(unpacker->digest) == reader->header.digest ||
           fail_damaged("the unpacked bytes do not match the checksum of the original");
}

/* Version 1 cannot go on after damage, so a salvage loses all the rest. */
static bool unpack_version_1(struct unpacker *unpacker, int threads)
{
    struct wpk_reader *reader = unpacker->reader;
    struct sink sink = unpacker->unpacking->sink;
    bool header_held = false;

    if (v1_unpack(reader->packed, unpacker->unpacking->base, threads,
                  reader->salvaging ? (struct sink){write_out, unpacker} : sink, &header_held))
        return true;
    reader->damaged |= error_is(ERROR_DAMAGE);
    return reader->salvaging && header_held && (error_is(ERROR_DAMAGE) || reader->lacks_base) &&
           fill_up_to(unpacker, reader->header.size);
}

bool wpk_unpack(struct wpk_reader *reader, struct unpacking *unpacking)
{
    struct unpacker *unpacker = allocate(1, sizeof *unpacker);
    int threads = threads_within(unpacking->budget, FIXED_MEMORY,
                                 THREAD_MEMORY + (unpacking->base ? PREFIX_LIMIT : 0));

    if (!unpacker)
        return false;
    unpacker->reader = reader;
    unpacker->unpacking = unpacking;
    unpacker->panels = PANELS_EMPTY;
    bool good = (unpacker->kept = kept_create()) && (unpacker->digest = digest_create(0)) &&
                (reader->version == 1 ? unpack_version_1 : unpack_segments)(unpacker, threads);
    kept_free(unpacker->kept);
    panels_free(&unpacker->panels);
    XXH3_freeState(unpacker->digest);
    decode_space_free(&unpacker->space);
    free(unpacker);
    return good;
}

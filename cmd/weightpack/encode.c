/* Coding a segment: each block in the way that makes it smallest, and zstd for the rest. */
#include <stdlib.h>

#include "base/error.h"
#include "frames.h"
#include "segment.h"

enum { TINY_FILE = 1 << 20, SMALL_FILE = 16 << 20, WORTH_HISTORY = 16 << 10 };

/* About what a command costs beyond its coding. */
enum { COMMAND_COST = 12 };

struct encoding {
    const struct first_pass *first_pass;
    struct segment *segment;
    struct segment_space *space;
};

/* zstd gets the whole block only if it does as well on two samples from the middle. The first is so
 * short that zstd's tables weigh on it, and it may lose 1%. */
static bool try_zstd(struct segment_space *space, struct span bytes, size_t coded, bool *wins)
{
    static const size_t sizes[] = {16 << 10, ZSTD_BLOCKSIZE_MAX, SIZE_MAX};

    *wins = true;
    for (size_t i = 0, size = 0; *wins && size < bytes.size; i++) {
        size = MIN(bytes.size, sizes[i]);
        if (!frame_compress(space->zstd, TRIAL, (struct span){0},
                            (struct span){bytes.bytes + (bytes.size - size) / 2, size},
                            &space->trial))
            return false;
        *wins =
            (double)space->trial.size * (double)bytes.size <=
            (!i && size < bytes.size ? 1.01 : 1) * (double)(coded + COMMAND_COST) * (double)size;
    }
    return true;
}

/* Masks and pairs decline a block themselves if a slower coding would do much better. */
static bool needs_rival(const struct command *command)
{
    return command->kind != MASKS && command->kind != PAIRS &&
           (command->kind != DELTA || command->coded >= command->size / 4);
}

/* Leaves the best coding at the end of `out`. */
static bool code_numbers(const struct encoding *encoding, struct command *command, uint8_t *bytes)
{
    static const uint8_t kinds[] = {DELTA, FLOATS, MASKS, FIELDS, PAIRS, STEPS, PALETTE};
    struct segment_space *space = encoding->space;
    struct buffer *out = &encoding->segment->coded;
    const struct number_type *type = &number_types[command->type];
    size_t start = out->size, size = (size_t)command->size;
    struct block block = {type, bytes, size / type->size, .row = command->row};
    bool zstd_wins;

    if (command->source != NOWHERE && coding_delta.suits(type)) {
        if (!buffer_reserve(&space->old, size) ||
            !source_read_all(encoding->first_pass->base.source, command->source, space->old.data,
                             size))
            return false;
        block.old = space->old.data;
    }
    for (size_t i = 0; i < LENGTH(kinds) && needs_rival(command); i++) {
        const struct coding *coding = command_facts[kinds[i]].coding;
        size_t before = out->size;

        if (!coding->suits(type) || (kinds[i] == DELTA && !block.old))
            continue;
        if (!coding->encode(&space->numbers, &block, out))
            return false;
        size_t coded = out->size - before;
        if (coded && coded < (command->kind == LITERAL ? size : command->coded)) {
            if (before > start)
                memmove((uint8_t *)out->data + start, (uint8_t *)out->data + before, coded);
            command->kind = kinds[i];
            command->coded = coded;
        }
        out->size = start + command->coded;
    }
    if (command->kind == LITERAL ||
        !try_zstd(space, (struct span){bytes, size}, command->coded, &zstd_wins))
        return command->kind == LITERAL;
    if (zstd_wins) {
        command->kind = LITERAL;
        command->coded = 0;
        out->size = start;
    }
    return true;
}

/* More effort gains little on numbers, or on few bytes. A small file has time for the most, and its
 * worst parts do not average out. */
static enum effort effort_for(size_t untyped, uint64_t file_size)
{
    if (untyped < MIN(file_size, SEGMENT_LIMIT) / 8)
        return QUICK;
    return file_size > SMALL_FILE ? SPLIT : file_size > TINY_FILE ? THOROUGH : UTMOST;
}

/* The bytes of the literals, or with `all` of whatever is no copy. They are gathered just after the
 * room for their history, since zstd is slower if the two lie apart. */
static bool compress_literals(const struct encoding *encoding, bool all, struct buffer *frame)
{
    const struct segment *segment = encoding->segment;
    const struct command *commands = segment->commands.data;
    struct segment_space *space = encoding->space;
    const uint8_t *bytes = space->bytes.data;
    struct source *source = encoding->first_pass->regions.source;
    size_t start = (size_t)segment->history, size = 0, untyped = 0;

    if (!buffer_reserve(&space->literals, start + (size_t)segment->size))
        return false;
    uint8_t *literals = (uint8_t *)space->literals.data + start;
    for (size_t i = 0; i < segment->commands.size / sizeof *commands; bytes += commands[i++].size)
        if (commands[i].kind == LITERAL || (all && commands[i].kind >= FLOATS)) {
            memcpy(literals + size, bytes, (size_t)commands[i].size);
            size += (size_t)commands[i].size;
            untyped += commands[i].type == UNTYPED ? (size_t)commands[i].size : 0;
        }
    size_t history = size >= WORTH_HISTORY ? start : 0;
    frame->size = 0;
    return !size ||
           (source_read_all(source, segment->offset - history, literals - history, history) &&
            frame_compress(space->zstd, effort_for(untyped, source->size),
                           (struct span){literals - history, history},
                           (struct span){literals, size}, frame));
}

/* Numbers may repeat others, in this segment or the one before. */
static bool try_all_as_literals(const struct encoding *encoding)
{
    struct segment *segment = encoding->segment;
    struct command *commands = segment->commands.data;
    struct buffer *trial = &encoding->space->trial, frame = segment->frame;
    size_t count = segment->commands.size / sizeof *commands;
    uint64_t recent_matches = 0, offset = segment->offset;

    for (size_t i = 0; i < count; offset += commands[i++].size)
        recent_matches +=
            commands[i].kind >= FLOATS
                ? repeats_recent_matches(&encoding->first_pass->repeats, offset, commands[i].size)
                : 0;
    if (!recent_matches || recent_matches < segment->uncopied / PROBE_SPACING / 50)
        return true;
    if (!compress_literals(encoding, true, trial))
        return false;
    if (trial->size >= frame.size + segment->coded.size)
        return true;
    segment->frame = *trial;
    *trial = frame;
    segment->coded.size = 0;
    for (size_t i = 0; i < count; i++)
        commands[i].kind = commands[i].kind >= FLOATS ? LITERAL : commands[i].kind;
    return true;
}

static void join_literals(struct buffer *list)
{
    struct command *commands = list->data;
    size_t kept = 0;

    for (size_t i = 0; i < list->size / sizeof *commands; i++)
        if (kept && commands[i].kind == LITERAL && commands[kept - 1].kind == LITERAL &&
            commands[i].name == commands[kept - 1].name)
            commands[kept - 1].size += commands[i].size;
        else
            commands[kept++] = commands[i];
    list->size = kept * sizeof *commands;
}

static bool list_commands(const struct encoding *encoding)
{
    struct segment *segment = encoding->segment;
    struct segment_space *space = encoding->space;
    const struct command *pieces = segment->pieces.data;

    for (size_t i = 0, at = 0; i < segment->pieces.size / sizeof *pieces;
         at += (size_t)pieces[i++].size) {
        bool classified = pieces[i].kind == LITERAL && pieces[i].type == UNTYPED;

        if (classified ? !segment_add_classified(&segment->commands, pieces[i],
                                                 (uint8_t *)space->bytes.data + at, space->tally)
                       : !buffer_append(&segment->commands, &pieces[i], sizeof *pieces))
            return false;
    }
    return true;
}

bool segment_encode(const struct first_pass *first_pass, struct segment *segment,
                    struct segment_space *space)
{
    struct encoding encoding = {first_pass, segment, space};

    segment->commands.size = segment->frame.size = segment->coded.size = 0;
    if (!segment->uncopied)
        return list_commands(&encoding);
    if ((!space->tally && !(space->tally = allocate(1, float_tally_size(false)))) ||
        (!space->zstd && !(space->zstd = ZSTD_createCCtx()) && !fail(NO_MEMORY)) ||
        !buffer_reserve(&space->bytes, (size_t)segment->size) ||
        !source_read_all(first_pass->regions.source, segment->offset, space->bytes.data,
                         (size_t)segment->size) ||
        !list_commands(&encoding))
        return false;
    struct command *commands = segment->commands.data;
    for (size_t i = 0, at = 0; i < segment->commands.size / sizeof *commands;
         at += (size_t)commands[i++].size)
        if (commands[i].kind == LITERAL && commands[i].type != UNTYPED &&
            !code_numbers(&encoding, &commands[i], (uint8_t *)space->bytes.data + at))
            return false;
    if (!compress_literals(&encoding, false, &segment->frame) || !try_all_as_literals(&encoding))
        return false;
    join_literals(&segment->commands);
    return true;
}

void segment_free(void *item)
{
    struct segment *segment = item;

    buffer_free(&segment->pieces);
    buffer_free(&segment->commands);
    buffer_free(&segment->frame);
    buffer_free(&segment->coded);
}

void segment_space_free(void *item)
{
    struct segment_space *space = item;

    workspace_free(&space->numbers);
    buffer_free(&space->bytes);
    buffer_free(&space->old);
    buffer_free(&space->literals);
    buffer_free(&space->trial);
    free(space->tally);
    ZSTD_freeCCtx(space->zstd);
}

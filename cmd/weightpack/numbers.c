/* Coding a block of numbers in the way that makes it smallest. */
#include "base/byteorder.h"
#include "encode.h"
#include "frames.h"
#include "wpk/decode.h"

/* About what a command costs beyond its coding. */
enum { COMMAND_COST = 12 };

/* If fewer than one value in so many has changed, the delta coding is not tried. */
enum { RARE_CHANGES = 32 };

/* A coding against a relative has no rival if it takes less than this much of what the values are
 * expected to take alone. */
#define CLEAR_GAIN 0.75f

struct contest {
    struct encode_space *space;
    struct command *command;
    struct block block;
    struct buffer *out; /* ends with the best coding so far, from `start` on */
    size_t start;
};

static bool try_coding(struct contest *contest, uint8_t kind)
{
    const struct coding *coding = command_facts[kind].coding;
    struct command *command = contest->command;
    struct buffer *out = contest->out;
    size_t before = out->size;

    if (!coding->suits(contest->block.type))
        return true;
    if (!coding->encode(&contest->space->numbers, &contest->block, out))
        return false;
    size_t coded = out->size - before;
    if (coded && coded < (command->kind == LITERAL ? command->size : command->coded)) {
        if (before > contest->start)
            memmove((uint8_t *)out->data + contest->start, (uint8_t *)out->data + before, coded);
        command->kind = kind;
        command->coded = coded;
    }
    out->size = contest->start + command->coded;
    return true;
}

/* For floats. */
static size_t count_changes(const struct block *block)
{
    const uint8_t *new = block->bytes, *old = block->old;
    uint32_t changes = 0;

    if (block->type->size == 4) {
#pragma omp simd reduction(+ : changes)
        for (size_t i = 0; i < block->count; i++)
            changes += load_le32(new + 4 * i) != load_le32(old + 4 * i);
    } else {
#pragma omp simd reduction(+ : changes)
        for (size_t i = 0; i < block->count; i++)
            changes += load_le16(new + 2 * i) != load_le16(old + 2 * i);
    }
    return changes;
}

static bool try_relative(struct contest *contest, const struct encoding *encoding)
{
    struct command *command = contest->command;
    struct buffer *old = &contest->space->old;
    struct referents referents = {.original = encoding->plan->regions.source,
                                  .base = encoding->plan->base.source,
                                  .panels = encoding->panels};

    if (!huge_reserve(old, command->size) ||
        !reference_read(referents, command->from, command->type, contest->block.count, old->data))
        return false;
    contest->block.old = old->data;
    if (memcmp(contest->block.bytes, old->data, command->size) == 0) {
        command->kind = command->from.rows || command->from.type != command->type ? CAST : COPY;
        return true;
    }
    if (!is_float_type(contest->block.type))
        return true;
    size_t changes = count_changes(&contest->block);
    return (changes > contest->block.count / CHANGES_SHARE || try_coding(contest, CHANGES)) &&
           (changes < contest->block.count / RARE_CHANGES || try_coding(contest, DELTA));
}

/* zstd gets the whole block only if it does as well on two samples from the middle. The first is so
 * short that zstd's tables weigh on it, and it may lose 1%. */
static bool try_zstd(struct contest *contest)
{
    static const size_t sizes[] = {16 << 10, ZSTD_BLOCKSIZE_MAX, SIZE_MAX};
    struct encode_space *space = contest->space;
    struct command *command = contest->command;
    size_t whole = command->size;

    for (size_t i = 0, size = 0; size < whole; i++) {
        size = MIN(whole, sizes[i]);
        if (!frame_compress(space->zstd, TRIAL, (struct span){0},
                            (struct span){contest->block.bytes + (whole - size) / 2, size},
                            &space->trial))
            return false;
        if ((double)space->trial.size * (double)whole >
            (!i && size < whole ? 1.01 : 1) * (double)(command->coded + COMMAND_COST) *
                (double)size)
            return true;
    }
    command->kind = LITERAL;
    command->coded = 0;
    contest->out->size = contest->start;
    return true;
}

bool encode_numbers(const struct encoding *encoding, struct planned_piece *piece, uint8_t *bytes)
{
    static const uint8_t kinds[] = {FLOATS, MASKS, FIELDS, PAIRS, STEPS, PALETTE};
    struct command *command = &piece->command;
    struct contest contest = {.space = encoding->space,
                              .command = command,
                              .block = {.type = &number_types[command->type],
                                        .bytes = bytes,
                                        .count = command_count(command),
                                        .row = piece->row},
                              .out = &encoding->encoded->body,
                              .start = encoding->encoded->body.size};

    if (piece->has_relative && !try_relative(&contest, encoding))
        return false;
    if (command->kind != LITERAL &&
        (float)command->coded <= CLEAR_GAIN * piece->plain_share * (float)command->size)
        return true;

    /* Masks and pairs decline a block themselves if a slower coding would do much better. */
    for (size_t i = 0; i < LENGTH(kinds) && command->kind != MASKS && command->kind != PAIRS; i++)
        if (!try_coding(&contest, kinds[i]))
            return false;
    return command->kind == LITERAL || try_zstd(&contest);
}

/* Each block of numbers gets its own coding, and one zstd frame has the rest. */
#include "encode.h"

#include <stdlib.h>

#include "frames.h"
#include "plan/trial.h"
#include "wpk/decode.h"

enum { TINY_FILE = 1 << 20, SMALL_FILE = 16 << 20, WORTH_DICTIONARY = 16 << 10 };

/* About what a command takes, beside its coding. */
enum { COMMAND_SIZE = 4 };

/* A patch must save this share. Its larger tables alone gain a little, which would tie the bytes to
 * a base that has nothing to do with them. */
enum { LEAST_PATCH_SAVING = 16 };

static size_t piece_count(const struct encode_space *space)
{
    return space->pieces.size / sizeof(struct planned_piece);
}

static struct command *command_at(const struct encode_space *space, size_t number)
{
    return &((struct planned_piece *)space->pieces.data)[number].command;
}

static uint8_t *bytes_of(const struct encoding *encoding, const struct command *command)
{
    const struct encoded *encoded = encoding->encoded;

    return (uint8_t *)encoded->bytes.data + (command->offset - encoded->planned->offset);
}

/* Numbers that are coded by themselves, which zstd might take instead. */
static bool stands_alone(const struct command *command)
{
    return command_facts[command->kind].coding && !command_facts[command->kind].refers;
}

/* More effort gains little on numbers, or on few bytes. A small file has time for the most, and its
 * worst parts do not average out. */
static enum effort effort_for(size_t untyped, size_t segment_size, uint64_t file_size)
{
    if (untyped < segment_size / 8)
        return QUICK;
    return file_size > SMALL_FILE ? SPLIT : file_size > TINY_FILE ? THOROUGH : UTMOST;
}

/* The literals from piece `first` on, and with `all` the numbers that stand alone. They are
 * gathered just after the room for their dictionary, since zstd is slower if the two lie apart. */
static bool compress_literals(const struct encoding *encoding, size_t first, bool all,
                              struct buffer *frame, size_t *dictionary)
{
    const struct planned_segment *planned = encoding->encoded->planned;
    struct encode_space *space = encoding->space;
    struct source *source = encoding->plan->regions.source;
    size_t size = 0, untyped = 0;

    if (!buffer_reserve(&space->literals, planned->dictionary + planned->size))
        return false;
    uint8_t *literals = (uint8_t *)space->literals.data + planned->dictionary;
    for (size_t i = first; i < piece_count(space); i++) {
        const struct command *command = command_at(space, i);

        if (command->kind != LITERAL && !(all && stands_alone(command)))
            continue;
        memcpy(literals + size, bytes_of(encoding, command), command->size);
        size += command->size;
        untyped += command->type == UNTYPED ? command->size : 0;
    }
    size_t before = *dictionary = size >= WORTH_DICTIONARY && !first ? planned->dictionary : 0;
    frame->size = 0;
    return !size || (source_read_all(source, planned->offset - before, literals - before, before) &&
                     frame_compress(space->zstd, effort_for(untyped, planned->size, source->size),
                                    (struct span){literals - before, before},
                                    (struct span){literals, size}, frame));
}

/* Makes literals of the numbers that stand alone, and takes their codings out of the body. */
static void give_to_zstd(const struct encode_space *space, struct buffer *body)
{
    uint8_t *bytes = body->data;

    body->size = 0;
    for (size_t i = 0, at = 0; i < piece_count(space); i++) {
        struct command *command = command_at(space, i);
        size_t coded = command->coded;

        if (stands_alone(command)) {
            command->kind = LITERAL;
            command->coded = 0;
        }
        memmove(bytes + body->size, bytes + at, command->coded);
        body->size += command->coded;
        at += coded;
    }
}

/* Numbers may repeat others, in this segment or the one before. */
static bool try_all_as_literals(const struct encoding *encoding, size_t *dictionary)
{
    struct encode_space *space = encoding->space;
    struct buffer frame = space->frame;
    uint64_t matches = 0;
    size_t coded = 0, own_dictionary;

    for (size_t i = 0; i < piece_count(space); i++) {
        const struct command *command = command_at(space, i);

        if (stands_alone(command)) {
            matches +=
                repeats_recent_matches(&encoding->plan->repeats, command->offset, command->size);
            coded += command->coded;
        }
    }
    if (!matches_are_common(matches, encoding->encoded->planned->uncopied))
        return true;
    if (!compress_literals(encoding, 0, true, &space->trial, &own_dictionary))
        return false;
    if (space->trial.size < frame.size + coded) {
        space->frame = space->trial;
        space->trial = frame;
        *dictionary = own_dictionary;
        give_to_zstd(space, &encoding->encoded->body);
    }
    return true;
}

/* Copies stay apart, so that damage to the source of one does not spread to the others. */
static bool continues(const struct command *last, const struct command *next)
{
    return last->kind == next->kind && (next->kind == LITERAL || next->kind == ZEROS);
}

/* Makes commands of the pieces, and the record's payload of those. */
static bool finish(const struct encoding *encoding, size_t dictionary)
{
    struct encode_space *space = encoding->space;
    struct encoded *encoded = encoding->encoded;
    struct command *last = NULL;

    space->commands.size = 0;
    for (size_t i = 0; i < piece_count(space); i++) {
        struct command command = *command_at(space, i);

        if (!command_facts[command.kind].has_type)
            command.type = command.from.type = 0;
        if (last && continues(last, &command))
            last->size += command.size;
        else if ((last = buffer_extend(&space->commands, sizeof command)))
            *last = command;
        else
            return false;
    }
    struct segment segment = {.offset = encoded->planned->offset,
                              .last_use = encoded->planned->last_use,
                              .dictionary = dictionary,
                              .commands = space->commands,
                              .body_checksum = wpk_checksum(buffer_span(&encoded->body)),
                              .frame = buffer_span(&space->frame)};
    return segment_append(&encoded->payload, &segment);
}

static bool start(const struct encoding *encoding)
{
    struct encode_space *space = encoding->space;
    struct encoded *encoded = encoding->encoded;

    space->pieces.size = encoded->payload.size = encoded->body.size = 0;
    encoded->bytes.size = 0;
    bool good = (space->tally || (space->tally = allocate(1, float_tally_size(false)))) &&
                (space->zstd || (space->zstd = ZSTD_createCCtx()) || fail_memory()) &&
                huge_reserve(&encoded->bytes, encoded->planned->size);
    encoded->bytes.size = encoded->planned->size;
    return good && source_read_all(encoding->plan->regions.source, encoded->planned->offset,
                                   encoded->bytes.data, encoded->bytes.size);
}

/* Adds a planned piece, in several if its classes have types, and codes the numbers. */
static bool add_piece(const struct encoding *encoding, const struct planned_piece *planned)
{
    struct encode_space *space = encoding->space;
    size_t first = piece_count(space);
    bool good = planned->command.kind == LITERAL && planned->command.type == UNTYPED
                    ? add_classified(&space->pieces, *planned,
                                     bytes_of(encoding, &planned->command), space->tally)
                    : buffer_append(&space->pieces, planned, sizeof *planned);

    for (size_t i = first; good && i < piece_count(space); i++) {
        struct planned_piece *piece = (struct planned_piece *)space->pieces.data + i;

        if (piece->command.kind == LITERAL && piece->command.type != UNTYPED)
            good = encode_numbers(encoding, piece, bytes_of(encoding, &piece->command));
    }
    return good;
}

/* Whether any of a few short stretches of the bytes is in the prefix. */
static bool has_common_bytes(struct span prefix, struct span bytes)
{
    enum { PROBES = 8, PROBE_SIZE = 32 };

    for (size_t i = 0; i < PROBES; i++)
        if (memmem(prefix.bytes, prefix.size, bytes.bytes + run_start(bytes.size, PROBE_SIZE, i),
                   PROBE_SIZE))
            return true;
    return false;
}

/* The pieces from `first` on are a run that has been coded as they are planned. A patch takes their
 * place if it is smaller. Numbers that have all moved gain nothing by one, and it is ten times as
 * slow as their codings, so they are probed first. */
static bool try_patch(const struct encoding *encoding, struct planned_patch planned, size_t first)
{
    struct encode_space *space = encoding->space;
    struct buffer *body = &encoding->encoded->body;
    struct command patch = {.offset = command_at(space, first)->offset,
                            .size = planned.size,
                            .kind = PATCH,
                            .from = {.source = planned.source, .in_base = true},
                            .prefix = planned.prefix};
    size_t coded = 0, numbers = 0, dictionary;

    for (size_t i = first; i < piece_count(space); i++) {
        coded += command_at(space, i)->coded;
        numbers += command_at(space, i)->coded ? command_at(space, i)->size : 0;
    }
    if (!huge_reserve(&space->old, patch.prefix + patch.size) ||
        !source_read_all(encoding->plan->base.source, planned.source, space->old.data,
                         patch.prefix))
        return false;
    struct span prefix = {space->old.data, patch.prefix};
    struct span bytes = {
        memcpy((uint8_t *)space->old.data + prefix.size, bytes_of(encoding, &patch), patch.size),
        patch.size};
    if (numbers > patch.size / 4 * 3 && !has_common_bytes(prefix, bytes))
        return true;
    if (!frame_patch(space->zstd, prefix, bytes, &space->trial) ||
        !compress_literals(encoding, first, false, &space->frame, &dictionary))
        return false;
    patch.coded = space->trial.size;
    size_t unpatched = coded + space->frame.size + (piece_count(space) - first - 1) * COMMAND_SIZE;
    if (patch.coded >= MIN(patch.size, unpatched - unpatched / LEAST_PATCH_SAVING))
        return true;
    body->size -= coded;
    space->pieces.size = first * sizeof(struct planned_piece);
    return buffer_append(body, space->trial.data, patch.coded) &&
           buffer_append(&space->pieces, &(struct planned_piece){.command = patch},
                         sizeof(struct planned_piece));
}

bool encode_segment(const struct encoding *encoding)
{
    const struct planned_segment *planned = encoding->encoded->planned;
    const struct planned_piece *pieces = plan_piece(encoding->plan, planned->first_piece);
    bool good = start(encoding);
    size_t dictionary;

    for (size_t i = 0; good && i < planned->piece_count; i += piece_span(&pieces[i])) {
        size_t first = piece_count(encoding->space);

        for (size_t j = 0; good && j < piece_span(&pieces[i]); j++)
            good = add_piece(encoding, &pieces[i + j]);
        good = good && (!pieces[i].patch.size || try_patch(encoding, pieces[i].patch, first));
    }
    return good && compress_literals(encoding, 0, false, &encoding->space->frame, &dictionary) &&
           try_all_as_literals(encoding, &dictionary) && finish(encoding, dictionary);
}

bool encode_plain(const struct encoding *encoding)
{
    struct encode_space *space = encoding->space;
    const struct planned_segment *planned = encoding->encoded->planned;
    struct planned_piece whole = {.command = {.offset = planned->offset, .size = planned->size}};

    return start(encoding) && buffer_append(&space->pieces, &whole, sizeof whole) &&
           frame_compress(space->zstd, TRIAL, (struct span){0},
                          buffer_span(&encoding->encoded->bytes), &space->frame) &&
           finish(encoding, 0);
}

void encoded_free(void *item)
{
    struct encoded *encoded = item;

    buffer_free(&encoded->bytes);
    buffer_free(&encoded->payload);
    buffer_free(&encoded->body);
}

void encode_space_free(void *item)
{
    struct encode_space *space = item;

    workspace_free(&space->numbers);
    buffer_free(&space->pieces);
    buffer_free(&space->commands);
    buffer_free(&space->old);
    buffer_free(&space->literals);
    buffer_free(&space->frame);
    buffer_free(&space->trial);
    free(space->tally);
    ZSTD_freeCCtx(space->zstd);
}

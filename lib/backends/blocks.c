#include "backends/blocks.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/varint.h"

enum { BLOCK = 1 << BLOCK_BITS, LONGEST_FRAME = 8 * LONGEST_VARINT };

struct state {
    struct carryover carry;
    struct buffer taken, made, packed;
    size_t given; /* of `made` */
    bool started, ended;
};

static const struct block_coder *block_coder_of(const struct backend *backend)
{
    return backend->codec->own;
}

bool blocks_open(struct coder *coder)
{
    return (coder->state = allocate(1, sizeof(struct state)));
}

void blocks_close(struct coder *coder)
{
    struct state *state = coder->state;

    if (state->carry.own)
        block_coder_of(&coder->backend)->close(state->carry.own);
    buffer_free(&state->taken);
    buffer_free(&state->made);
    buffer_free(&state->packed);
    free(state);
}

static bool take_input(struct state *state, struct span *input, size_t wanted)
{
    size_t size = MIN(input->size, wanted);
    bool good = buffer_append(&state->taken, input->bytes, size);

    span_skip(input, size);
    return good;
}

/* Returns whether all pending output has been written. */
static bool flush_output(struct state *state, struct out_span *output)
{
    size_t size = MIN(state->made.size - state->given, output->size);

    if (size)
        memcpy(output->bytes, (uint8_t *)state->made.data + state->given, size);
    *output = (struct out_span){output->bytes + size, output->size - size};
    if ((state->given += size) < state->made.size)
        return false;
    state->given = state->made.size = 0;
    return true;
}

static bool write_geometry(struct state *state, const struct tiling *geometry)
{
    uint8_t header[TILING_HEADER_SIZE];

    state->started = true;
    tile_context_start(&state->carry.position, geometry);
    if (!geometry)
        return buffer_append(&state->made, "", 1);
    tiling_write_header(geometry, header);
    return buffer_append(&state->made, header, sizeof header);
}

enum step blocks_encode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    struct state *state = coder->state;

    while (flush_output(state, output) && !state->ended) {
        if (!take_input(state, input, BLOCK - state->taken.size))
            return STEP_FAILED;
        state->ended = last && !input->size;
        if (!input->size && !last)
            return STEP_MORE;
        struct span plain = {state->taken.data, state->taken.size};
        state->packed.size = 0;
        if ((!state->started && !write_geometry(state, coder->backend.hint)) ||
            !block_coder_of(&coder->backend)
                 ->pack(&state->carry, &plain, state->ended, &state->packed) ||
            !varint_append(&state->made, 2 * plain.size + state->ended) ||
            !varint_append(&state->made, state->packed.size) ||
            !buffer_append(&state->made, state->packed.data, state->packed.size))
            return STEP_FAILED;
        state->taken.size -= plain.size;
        memmove(state->taken.data, plain.bytes + plain.size, state->taken.size);
    }
    return state->ended && !state->made.size ? STEP_DONE : STEP_MORE;
}

/* Unpacks what has been taken if that is a whole block; else says how many more bytes to take. */
static bool unpack_block(struct coder *coder, size_t *wanted)
{
    struct state *state = coder->state;
    const struct block_coder *blocks = block_coder_of(&coder->backend);
    struct span bytes = {state->taken.data, state->taken.size};
    size_t lead = state->started ? 0 : bytes.size && *bytes.bytes ? TILING_HEADER_SIZE : 1;
    struct tiling geometry = {0};
    uint64_t plain, packed;

    *wanted = 1;
    if (bytes.size <= lead)
        return true;
    span_skip(&bytes, lead);
    if (!varint_take(&bytes, &plain) || !varint_take(&bytes, &packed))
        return state->taken.size < LONGEST_FRAME || fail("a block's sizes are damaged");
    if (plain / 2 > BLOCK || packed > 4 * BLOCK)
        return fail("a block is too large");
    if ((*wanted = (size_t)packed - bytes.size))
        return true;
    if (lead > 1 && !tiling_read_header((struct span){state->taken.data, lead}, &geometry))
        return false;
    if (lead)
        tile_context_start(&state->carry.position, lead > 1 ? &geometry : NULL);
    state->started = true;
    state->ended = plain % 2;
    state->taken.size = 0;
    uint8_t *to = buffer_extend(&state->made, (size_t)(plain / 2));
    bool good = to && blocks->unpack(&state->carry, bytes, to, (size_t)(plain / 2));
    coder->peak_memory = sizeof *state + state->taken.capacity + state->made.capacity +
                         blocks->decoder_memory + state->carry.own_size;
    return good;
}

enum step blocks_decode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    struct state *state = coder->state;
    size_t wanted;

    (void)last;
    while (flush_output(state, output) && !state->ended) {
        if (!unpack_block(coder, &wanted))
            return STEP_FAILED;
        if (wanted && !input->size)
            return STEP_MORE;
        if (!take_input(state, input, wanted))
            return STEP_FAILED;
    }
    return state->ended && !state->made.size ? STEP_DONE : STEP_MORE;
}

void blocks_version(char *text, size_t size)
{
    snprintf(text, size, "%s", VERSION);
}

struct encode_cost blocks_encode_cost(const struct backend *backend, uint64_t size)
{
    const struct block_coder *blocks = block_coder_of(backend);

    return (struct encode_cost){blocks->nanoseconds_per_byte,
                                (blocks->mebibytes << 20) + 8 * MIN(size, BLOCK),
                                .reach = blocks->copies ? BLOCK : 0};
}

/* Brotli, as `brotli -w 22` makes it from a file. */
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "codec/codec.h"

enum { WINDOW_BITS = 22, LARGEST_HINT = 1 << 30 };

/* When an allocation fails, the library's encoder exits. So ours never returns a failure to it: it
 * jumps out, and keeps a list by which all that the encoder held can be freed. */
struct held {
    struct held *next, *previous;
    alignas(max_align_t) char bytes[];
};

struct encoder {
    BrotliEncoderState *state;
    struct held *first;
    jmp_buf escape;
};

static void *hold(void *context, size_t size)
{
    struct encoder *encoder = context;
    struct held *held = malloc(sizeof *held + size);

    if (!held)
        longjmp(encoder->escape, 1);
    *held = (struct held){.next = encoder->first};
    if (held->next)
        held->next->previous = held;
    encoder->first = held;
    return held->bytes;
}

static void release(void *context, void *memory)
{
    struct encoder *encoder = context;

    if (!memory)
        return;
    struct held *held = (void *)((char *)memory - offsetof(struct held, bytes));
    *(held->previous ? &held->previous->next : &encoder->first) = held->next;
    if (held->next)
        held->next->previous = held->previous;
    free(held);
}

static bool open_encoder(struct coder *coder)
{
    struct encoder *encoder = coder->state = allocate(1, sizeof *encoder);

    if (!encoder)
        return false;
    if (setjmp(encoder->escape))
        return fail_memory();
    BrotliEncoderState *state = encoder->state =
        BrotliEncoderCreateInstance(hold, release, encoder);
    BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, (uint32_t)coder->backend.level);
    BrotliEncoderSetParameter(
        state, BROTLI_PARAM_LGWIN,
        (uint32_t)(coder->backend.window_bits ? coder->backend.window_bits : WINDOW_BITS));
    BrotliEncoderSetParameter(state, BROTLI_PARAM_SIZE_HINT,
                              (uint32_t)MIN(coder->size, LARGEST_HINT));
    return true;
}

static bool open_decoder(struct coder *coder)
{
    coder->state = BrotliDecoderCreateInstance(coder_allocate, coder_release, coder);
    return coder->state || fail_memory();
}

static enum step encode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    /* The command learns of the end from a short read, so never along with a full block. */
    bool finish = last && (coder->size % CODEC_BLOCK || !input->size);
    struct encoder *encoder = coder->state;

    if (setjmp(encoder->escape)) {
        error_set_memory();
        return STEP_FAILED;
    }
    if (!BrotliEncoderCompressStream(
            encoder->state, finish ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_PROCESS,
            &input->size, &input->bytes, &output->size, &output->bytes, NULL)) {
        error_set("the encoder failed");
        return STEP_FAILED;
    }
    return BrotliEncoderIsFinished(encoder->state) ? STEP_DONE : STEP_MORE;
}

/* The library takes any window, so a limit has to be held against the stream's first bits, which
 * RFC 7932 explains in section 9.1. */
static int window_bits_of(uint8_t first)
{
    int large = first >> 1 & 7, small = first >> 4 & 7;

    return !(first & 1) ? 16 : large ? 17 + large : small ? 8 + small : 17;
}

static enum step decode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    if (coder->backend.window_bits && !coder->consumed && input->size &&
        window_bits_of(*input->bytes) > coder->backend.window_bits) {
        error_set("its window is larger than it declares");
        return STEP_FAILED;
    }
    BrotliDecoderResult result = BrotliDecoderDecompressStream(
        coder->state, &input->size, &input->bytes, &output->size, &output->bytes, NULL);

    (void)last;
    if (result != BROTLI_DECODER_RESULT_ERROR)
        return result == BROTLI_DECODER_RESULT_SUCCESS ? STEP_DONE : STEP_MORE;
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(coder->state);
    if (code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES &&
        code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES)
        error_set_memory();
    else
        error_set("the decoder failed: %s", BrotliDecoderErrorString(code));
    return STEP_FAILED;
}

static void close_encoder(struct coder *coder)
{
    struct encoder *encoder = coder->state;

    for (struct held *held = encoder->first, *next; held; held = next) {
        next = held->next;
        free(held);
    }
    free(encoder);
}

static void close_decoder(struct coder *coder)
{
    BrotliDecoderDestroyInstance(coder->state);
}

static void version(char *text, size_t size)
{
    uint32_t number = BrotliEncoderVersion();

    snprintf(text, size, "%u.%u.%u", number >> 24, number >> 12 & 0xfff, number & 0xfff);
}

static struct encode_cost encode_cost(const struct backend *backend, uint64_t size)
{
    static const double nanoseconds[] = {2, 3, 4, 5, 7, 15, 20, 35, 50, 100, 700, 1700};
    uint64_t window = MIN(size, (uint64_t)1 << WINDOW_BITS);

    return (struct encode_cost){nanoseconds[backend->level],
                                (40 << 20) + (backend->level < 10 ? 8 : 50) * window,
                                .reach = (1 << (backend->level < 2 ? 18 : WINDOW_BITS)) - 16};
}

const struct codec codec_brotli = {
    .name = "brotli",
    .max_level = 11,
    .dict_bytes = 122784, /* RFC 7932, appendix A */
    .library = "libbrotli",
    .version = version,
    .encode_cost = encode_cost,
    .encoder = {open_encoder, encode, .close = close_encoder},
    .decoder = {open_decoder, decode, .close = close_decoder},
};

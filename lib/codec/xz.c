/* LZMA2, as `xz -T1` makes it: one block with a CRC64. The buffer API would write more. */
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "codec/codec.h"

struct state {
    lzma_stream stream;
    lzma_allocator allocator;
};

static void *allocate_items(void *coder, size_t items, size_t size)
{
    return coder_allocate(coder, items * size);
}

static lzma_stream *create(struct coder *coder)
{
    struct state *state = coder->state = allocate(1, sizeof *state);

    if (!state)
        return NULL;
    state->allocator = (lzma_allocator){allocate_items, coder_release, coder};
    state->stream = (lzma_stream){.allocator = &state->allocator};
    return &state->stream;
}

static bool check(lzma_ret result)
{
    if (result == LZMA_MEM_ERROR)
        return fail_memory();
    if (result == LZMA_DATA_ERROR || result == LZMA_FORMAT_ERROR)
        return fail("the xz stream is damaged");
    return result == LZMA_OK || fail("liblzma error %d", (int)result);
}

static uint32_t preset(const struct backend *backend)
{
    return (uint32_t)backend->level | (backend->variant ? LZMA_PRESET_EXTREME : 0);
}

static bool open_encoder(struct coder *coder)
{
    lzma_stream *stream = create(coder);
    lzma_options_lzma settings;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &settings}, {LZMA_VLI_UNKNOWN, NULL}};

    if (lzma_lzma_preset(&settings, preset(&coder->backend)))
        return fail("liblzma lacks that level");
    if (coder->backend.probe)
        settings.dict_size =
            (uint32_t)MIN(settings.dict_size, MAX(coder->size, LZMA_DICT_SIZE_MIN));
    return stream && check(lzma_stream_encoder(stream, filters, LZMA_CHECK_CRC64));
}

static bool open_decoder(struct coder *coder)
{
    lzma_stream *stream = create(coder);

    return stream && check(lzma_stream_decoder(stream, UINT64_MAX, 0));
}

static enum step step(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    lzma_stream *stream = coder->state;

    stream->next_in = input->bytes;
    stream->avail_in = input->size;
    stream->next_out = output->bytes;
    stream->avail_out = output->size;
    lzma_ret result = lzma_code(stream, last ? LZMA_FINISH : LZMA_RUN);
    *input = (struct span){stream->next_in, stream->avail_in};
    *output = (struct out_span){stream->next_out, stream->avail_out};
    return result == LZMA_STREAM_END ? STEP_DONE : check(result) ? STEP_MORE : STEP_FAILED;
}

static void close_stream(struct coder *coder)
{
    lzma_end(coder->state);
    free(coder->state);
}

static void version(char *text, size_t size)
{
    snprintf(text, size, "%s", lzma_version_string());
}

static struct encode_cost encode_cost(const struct backend *backend, uint64_t size)
{
    lzma_options_lzma settings = {0};

    (void)size;
    (void)lzma_lzma_preset(&settings, preset(backend));
    return (struct encode_cost){
        .nanoseconds_per_byte = backend->variant     ? 450
                                : backend->level < 4 ? 80
                                                     : 280,
        .memory = lzma_easy_encoder_memusage(preset(backend)) +
                  lzma_easy_decoder_memusage(preset(backend)),
        .reach = settings.dict_size,
    };
}

static enum step decode_streams(struct coder *coder, struct span *input, bool last,
                                struct out_span *output)
{
    if (coder->done && !coder_skip_zeros(input))
        return STEP_DONE;
    if (coder->done && !check(lzma_stream_decoder(coder->state, UINT64_MAX, 0)))
        return STEP_FAILED;
    return step(coder, input, last, output);
}

const struct coder_ops xz_file_decoder = {open_decoder, decode_streams, close_stream,
                                          .concatenates = true};

const struct codec codec_xz = {
    .name = "xz",
    .max_level = 9,
    .variant = "e",
    .library = "liblzma",
    .version = version,
    .encode_cost = encode_cost,
    .encoder = {open_encoder, step, .close = close_stream},
    .decoder = {open_decoder, step, .close = close_stream},
};

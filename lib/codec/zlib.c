/* Deflate, as compress2() makes it. */
#define ZLIB_CONST
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "codec/codec.h"
#include "codec/deflate/count.h"

enum { DEFAULT_MEMORY_LEVEL = 8 };

static void *allocate_items(void *coder, unsigned items, unsigned size)
{
    return coder_allocate(coder, (size_t)items * size);
}

static bool create(struct coder *coder)
{
    z_stream *stream = coder->state = allocate(1, sizeof *stream);

    if (stream)
        *stream = (z_stream){.zalloc = allocate_items, .zfree = coder_release, .opaque = coder};
    return stream;
}

static bool check(int result)
{
    /* Z_BUF_ERROR only says that there was nothing to do. */
    return result >= Z_OK || result == Z_BUF_ERROR || fail("%s", zError(result));
}

static bool open_window(struct coder *coder, int window_bits)
{
    return create(coder) &&
           check(deflateInit2((z_stream *)coder->state, coder->backend.level, Z_DEFLATED,
                              window_bits, DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY));
}

static bool open_encoder(struct coder *coder)
{
    return open_window(coder, MAX_WBITS);
}

static bool open_raw_encoder(struct coder *coder)
{
    return open_window(coder, -MAX_WBITS);
}

static bool open_decoder(struct coder *coder)
{
    return create(coder) && check(inflateInit((z_stream *)coder->state));
}

static bool open_raw_decoder(struct coder *coder)
{
    return create(coder) && check(inflateInit2((z_stream *)coder->state, -MAX_WBITS));
}

static bool open_gzip_decoder(struct coder *coder)
{
    return create(coder) && check(inflateInit2((z_stream *)coder->state, MAX_WBITS + 16));
}

static enum step advance(z_stream *stream, int (*function)(z_stream *, int), struct span *input,
                         bool finish, struct out_span *output)
{
    /* zlib counts in 32 bits. */
    unsigned offered = (unsigned)MIN(input->size, UINT_MAX);

    stream->next_in = input->bytes;
    stream->avail_in = offered;
    stream->next_out = output->bytes;
    stream->avail_out = (unsigned)output->size;
    int result = function(stream, finish && offered == input->size ? Z_FINISH : Z_NO_FLUSH);
    *input = (struct span){stream->next_in, input->size - (offered - stream->avail_in)};
    *output = (struct out_span){stream->next_out, stream->avail_out};
    return result == Z_STREAM_END ? STEP_DONE : check(result) ? STEP_MORE : STEP_FAILED;
}

static enum step encode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    return advance(coder->state, deflate, input, last, output);
}

static enum step decode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    (void)last;
    return advance(coder->state, inflate, input, false, output);
}

static enum step decode_members(struct coder *coder, struct span *input, bool last,
                                struct out_span *output)
{
    if (coder->done && !coder_skip_zeros(input))
        return STEP_DONE;
    if (coder->done && !check(inflateReset(coder->state)))
        return STEP_FAILED;
    return decode(coder, input, last, output);
}

static void close_encoder(struct coder *coder)
{
    deflateEnd(coder->state);
    free(coder->state);
}

static void close_decoder(struct coder *coder)
{
    inflateEnd(coder->state);
    free(coder->state);
}

static bool pack_piece(int level, struct span bytes, size_t history, bool last, uint64_t *packed)
{
    const uint8_t *dictionary = bytes.bytes;
    struct coder coder;

    span_skip(&bytes, history);
    *packed = 0;
    bool good =
        coder_open(&coder, &raw_deflate, &(struct backend){.level = level}, bytes.size) &&
        (!history || check(deflateSetDictionary(coder.state, dictionary, (unsigned)history))) &&
        coder_pump(&coder, bytes, last, counting_sink(packed));
    for (bool more = !last; good && more;) {
        z_stream *stream = coder.state;

        stream->next_out = coder.output;
        stream->avail_out = CODER_OUTPUT;
        good = check(deflate(stream, Z_SYNC_FLUSH));
        *packed += CODER_OUTPUT - stream->avail_out;
        more = !stream->avail_out;
    }
    coder_close(&coder);
    return good;
}

bool deflate_piece(int level, struct span bytes, size_t history, bool last, uint64_t *packed)
{
    struct deflate_counter counter = {.level = level, .position = history};

    if (!deflate_can_count(level))
        return pack_piece(level, bytes, history, last, packed);
    bool good = deflate_count(&counter, bytes, 0, last ? DEFLATE_FINISH : DEFLATE_SYNC_FLUSH);
    *packed = deflate_counted(&counter);
    return good;
}

static void version(char *text, size_t size)
{
    snprintf(text, size, "%s", zlibVersion());
}

static struct encode_cost encode_cost(const struct backend *backend, uint64_t size)
{
    (void)size;
    return (struct encode_cost){backend->level < 8 ? 10 + 4 * backend->level : 150, 1 << 20,
                                .reach = backend->level ? MAX_DISTANCE : 0};
}

const struct coder_ops raw_deflate = {open_raw_encoder, encode, .close = close_encoder};
const struct coder_ops raw_inflate = {open_raw_decoder, decode, .close = close_decoder};

const struct coder_ops gzip_file_decoder = {open_gzip_decoder, decode_members, close_decoder,
                                            .concatenates = true};

const struct codec codec_zlib = {
    .name = "zlib",
    .max_level = 9,
    .library = "zlib",
    .version = version,
    .encode_cost = encode_cost,
    .encoder = {open_encoder, encode, .close = close_encoder},
    .decoder = {open_decoder, decode, .close = close_decoder},
};

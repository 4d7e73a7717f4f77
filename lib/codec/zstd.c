/* Zstandard, as `zstd --single-thread --no-check` makes it from a file. */
#include <stdio.h>
#include <zstd.h>

#include "base/error.h"
#include "codec/codec.h"

enum { LONG_WINDOW_LOG = 27 }; /* that of `zstd --long` */
enum { LONGEST_HEADER = 18 };

static bool check(size_t result)
{
    return !ZSTD_isError(result) || fail("%s", ZSTD_getErrorName(result));
}

/* zstd fits its window and tables to the size that it is promised. */
static bool open_encoder(struct coder *coder)
{
    ZSTD_CCtx *context = coder->state = ZSTD_createCCtx();

    if (!context)
        return fail_memory();
    if (coder->backend.variant &&
        !(check(ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1)) &&
          check(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, LONG_WINDOW_LOG))))
        return false;
    if (coder->backend.window_bits &&
        !check(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, coder->backend.window_bits)))
        return false;
    return check(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, coder->backend.level)) &&
           check(ZSTD_CCtx_setPledgedSrcSize(context, coder->size));
}

static bool open_decoder(struct coder *coder)
{
    int bits = coder->backend.window_bits;

    coder->state = ZSTD_createDCtx();
    if (!coder->state)
        return fail_memory();
    return check(
        ZSTD_DCtx_setParameter(coder->state, ZSTD_d_windowLogMax, bits ? bits : LONG_WINDOW_LOG));
}

static enum step conclude(size_t result, bool may_end, struct span *input, const ZSTD_inBuffer *in,
                          struct out_span *output, const ZSTD_outBuffer *out)
{
    *input = (struct span){input->bytes + in->pos, input->size - in->pos};
    *output = (struct out_span){output->bytes + out->pos, output->size - out->pos};
    return !check(result) ? STEP_FAILED : may_end && !result ? STEP_DONE : STEP_MORE;
}

/* The command feeds one zstd block at a time, and the last together with the order to end. */
static enum step encode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    size_t block = ZSTD_CStreamInSize() - (size_t)(coder->consumed % ZSTD_CStreamInSize());
    ZSTD_inBuffer in = {input->bytes, MIN(input->size, block), 0};
    ZSTD_outBuffer out = {output->bytes, output->size, 0};
    bool end = last && in.size == input->size;
    size_t result =
        ZSTD_compressStream2(coder->state, &out, &in, end ? ZSTD_e_end : ZSTD_e_continue);

    return conclude(result, end, input, &in, output, &out);
}

/* Given a whole small frame at once, zstd decodes in place and allocates no window. Giving the
 * header byte by byte makes it the streaming decoder whose memory we report. It also hides the
 * signatures of zstd's old formats, whose decoders heed no limit on the window. */
static enum step decode(struct coder *coder, struct span *input, bool last, struct out_span *output)
{
    ZSTD_inBuffer in = {input->bytes,
                        coder->consumed < LONGEST_HEADER ? MIN(input->size, 1) : input->size, 0};
    ZSTD_outBuffer out = {output->bytes, output->size, 0};
    size_t result = ZSTD_decompressStream(coder->state, &out, &in);

    (void)last;
    coder->peak_memory = MAX(coder->peak_memory, ZSTD_sizeof_DCtx(coder->state));
    return conclude(result, true, input, &in, output, &out);
}

static enum step decode_frames(struct coder *coder, struct span *input, bool last,
                               struct out_span *output)
{
    return coder->done && !coder_skip_zeros(input) ? STEP_DONE : decode(coder, input, last, output);
}

static void close_encoder(struct coder *coder)
{
    ZSTD_freeCCtx(coder->state);
}

static void close_decoder(struct coder *coder)
{
    ZSTD_freeDCtx(coder->state);
}

static void version(char *text, size_t size)
{
    snprintf(text, size, "%s", ZSTD_versionString());
}

/* Levels 20 to 22 widen the window from 8 to 128 MiB. The tables grow with it: level 19 takes
 * about 90 MiB, and level 22 about 780. */
static struct encode_cost encode_cost(const struct backend *backend, uint64_t size)
{
    int level = backend->level;
    int window_log = level < 3    ? 18 + level
                     : level < 9  ? 21
                     : level < 17 ? 22
                     : level < 20 ? 23
                                  : level + 5;
    uint64_t window = MIN(size, (uint64_t)1 << (level < 20 ? 23 : level + 5));
    uint64_t history = backend->variant ? MIN(size, (uint64_t)1 << LONG_WINDOW_LOG) : window;

    return (struct encode_cost){
        level < 16 ? level : 14 * level,
        (1 << 20) + history + MIN((level < 10 ? 3 : 24) * window, 700 << 20),
        .reach = (uint64_t)1 << (backend->variant ? LONG_WINDOW_LOG : window_log)};
}

const struct coder_ops zstd_file_decoder = {open_decoder, decode_frames, close_decoder,
                                            .concatenates = true};

const struct codec codec_zstd = {
    .name = "zstd",
    .min_level = 1,
    .max_level = 22,
    .variant = "-ldm",
    .library = "libzstd",
    .version = version,
    .encode_cost = encode_cost,
    .encoder = {open_encoder, encode, .close = close_encoder},
    .decoder = {open_decoder, decode, close_decoder, .concatenates = true},
};

/* Takes a band through the kernels: strip by strip, and a block of steps at a time. */
#include "photo.h"

#include <stdlib.h>

#include "base/huge.h"
#include "image/samples.h"
#include "mix/logistic.h"
#include "model.h"

enum { BLOCK_SAMPLES = BLOCK_STEPS * MOST_CHANNELS * LANES };

_Static_assert(2 * (BLOCK_SAMPLES + LANES) <= BAND_OVERREAD, "a block may read a word per sample");

struct photo_coder {
    struct photo_model model;
    struct photo_rans rans;
    const struct band *band;
    alignas(32) uint16_t samples[BLOCK_SAMPLES];
    uint16_t spare[BLOCK_SAMPLES];
    struct strip_edge edges[];
};

static size_t strip_steps(const struct shape *shape)
{
    return LEAD_IN + shape->width + STRIP_LAG;
}

static size_t coder_size(const struct shape *shape)
{
    return sizeof(struct photo_coder) +
           (strip_steps(shape) + STRIP_LAG) * shape->channels * sizeof(struct strip_edge);
}

uint64_t photo_decode_memory(const struct shape *shape)
{
    return coder_size(shape) + huge_memory(MOST_CONTEXTS * SLOTS * sizeof(uint32_t));
}

/* A perfect shuffle, or its inverse. Four of them transpose a matrix of 16 rows. */
KERNEL_BODY void shuffle(uint16_t *restrict to, const uint16_t *restrict from, size_t half,
                         bool inverse)
{
    if (inverse) {
#pragma omp simd
        for (size_t i = 0; i < half; i++) {
            to[i] = from[2 * i];
            to[half + i] = from[2 * i + 1];
        }
    } else {
#pragma omp simd
        for (size_t i = 0; i < half; i++) {
            to[2 * i] = from[i];
            to[2 * i + 1] = from[half + i];
        }
    }
}

/* From [lane][step][channel] to [step][channel][lane]; a decoder goes the other way. */
KERNEL_BODY void transpose_block(struct photo_coder *coder, size_t steps)
{
    size_t half = steps * coder->model.channel_count * LANES / 2;

    for (int twice = 0; twice < 2; twice++) {
        shuffle(coder->spare, coder->samples, half, coder->rans.decoding);
        shuffle(coder->samples, coder->spare, half, coder->rans.decoding);
    }
}

FOR_AVX2 static void transpose_avx2(struct photo_coder *coder, size_t steps)
{
    transpose_block(coder, steps);
}

static void transpose(struct photo_coder *coder, size_t steps)
{
    if (machine_has_avx2())
        transpose_avx2(coder, steps);
    else
        transpose_block(coder, steps);
}

/* Between the band and the block, for the lanes that are not idle. */
static bool copy_samples(struct photo_coder *coder, const struct photo_block *block, size_t top,
                         size_t first_step)
{
    const struct band *band = coder->band;
    size_t channels = band->shape.channels;

    for (size_t lane = 0; lane < LANES; lane++) {
        size_t begin = (size_t)block->begin[lane], end = (size_t)block->end[lane];

        if (begin == end)
            continue;
        size_t x = first_step + begin - LEAD_IN - SKEW * lane, count = (end - begin) * channels;
        uint16_t *samples = &coder->samples[(lane * block->steps + begin) * channels];
        uint8_t *stored = band_row(band, top + lane) + x * band_pixel_bytes(band);

        if (coder->rans.decoding)
            samples_store(stored, samples, count, &band->shape);
        else if (!samples_load(samples, stored, count, &band->shape))
            return false;
    }
    return true;
}

static bool code_block(struct photo_coder *coder, size_t top, size_t first_step)
{
    const struct shape *shape = &coder->band->shape;
    bool avx2 = X86_KERNELS && machine_has_avx2(), decoding = coder->rans.decoding;
    struct photo_block block = {
        .steps = MIN(BLOCK_STEPS, strip_steps(shape) - first_step),
        .samples = coder->samples,
        .edges = &coder->edges[first_step * shape->channels],
    };

    for (size_t lane = 0; lane < MIN(LANES, shape->height - top); lane++) {
        int32_t begin = (int32_t)(LEAD_IN + SKEW * lane) - (int32_t)first_step;

        block.begin[lane] = (int16_t)clamp(begin, 0, (int32_t)block.steps);
        block.end[lane] = (int16_t)clamp(begin + (int32_t)shape->width, 0, (int32_t)block.steps);
    }
    if (!photo_rans_prepare(&coder->rans, BLOCK_SAMPLES) ||
        (!decoding && !copy_samples(coder, &block, top, first_step)))
        return false;
    if (!decoding)
        transpose(coder, block.steps);
    (avx2 ? photo_block_avx2 : photo_block_plain)(&coder->model, &block, &coder->rans);
    if (decoding)
        transpose(coder, block.steps);
    return !decoding || copy_samples(coder, &block, top, first_step);
}

static bool code_band(struct photo_coder *coder)
{
    const struct shape *shape = &coder->band->shape;

    for (size_t top = 0; top < shape->height; top += LANES)
        for (size_t step = 0; step < strip_steps(shape); step += BLOCK_STEPS)
            if (!code_block(coder, top, step))
                return false;
    return true;
}

/* Values get as many fraction bits as leave two bits spare, for differences and overshoot. At a
 * depth of 16 there are none, and predictions wrap around. */
static struct photo_coder *open_coder(const struct band *band)
{
    static const int16_t first_weights[MOST_TAPS] = {12288, 4096, 2048};
    struct photo_coder *coder = allocate_aligned(coder_size(&band->shape));
    int32_t depth = (int32_t)bit_length(band->shape.maxval, 16);

    if (!coder)
        return NULL;
    memset(coder, 0, coder_size(&band->shape));
    coder->band = band;
    struct photo_model *model = &coder->model;
    model->channel_count = band->shape.channels;
    model->scale = (unsigned)clamp(14 - depth, 0, MOST_SCALE);
    model->levels = 2 * (16 - model->scale) + 1;
    model->spare_bits = (unsigned)(16 - depth);
    model->lowest = depth < 16 ? 0 : INT16_MIN;
    model->highest = (int16_t)MIN(band->shape.maxval << model->scale, INT16_MAX);
    for (size_t channel = 0; channel < MOST_CHANNELS; channel++)
        for (size_t tap = 0; tap < MOST_TAPS; tap++)
            for (size_t lane = 0; lane < LANES; lane++)
                model->channels[channel].weights[tap][lane] = first_weights[tap];
    return coder;
}

static size_t count_contexts(const struct photo_coder *coder)
{
    const struct photo_model *model = &coder->model;

    return (size_t)photo_first_context(model, model->channel_count - 1) + model->levels;
}

static bool close_coder(struct photo_coder *coder, bool good)
{
    if (coder)
        photo_rans_close(&coder->rans);
    free(coder);
    return good;
}

bool photo_encode(const struct band *band, struct ans *ans)
{
    const struct shape *shape = &band->shape;
    size_t strips = (shape->height + LANES - 1) / LANES;
    size_t keys = strips * strip_steps(shape) * shape->channels * LANES;
    struct photo_coder *coder = open_coder(band);

    return close_coder(
        coder, coder && photo_rans_open_encoder(&coder->rans, count_contexts(coder), keys) &&
                   code_band(coder) && photo_rans_finish_encoder(&coder->rans, ans));
}

bool photo_decode(const struct band *band, struct ans *ans)
{
    struct photo_coder *coder = open_coder(band);

    return close_coder(coder,
                       coder && photo_rans_open_decoder(&coder->rans, count_contexts(coder), ans) &&
                           code_band(coder) && photo_rans_finish_decoder(&coder->rans));
}

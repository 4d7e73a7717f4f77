#include "image/samples.h"

#include "base/error.h"
#include "base/machine.h"

KERNEL_BODY bool load(uint16_t *restrict samples, const uint8_t *restrict stored, size_t count,
                      uint32_t maxval)
{
    uint16_t excess = 0;

    if (maxval > 255) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            samples[i] = (uint16_t)(stored[2 * i] << 8 | stored[2 * i + 1]);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            samples[i] = stored[i];
    }
    if (maxval != 255 && maxval != 65535) {
#pragma omp simd reduction(| : excess)
        for (size_t i = 0; i < count; i++)
            excess |= samples[i] > (uint16_t)maxval;
    }
    return !excess;
}

KERNEL_BODY void store(uint8_t *restrict stored, const uint16_t *restrict samples, size_t count,
                       uint32_t maxval)
{
    if (maxval > 255) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            stored[2 * i] = (uint8_t)(samples[i] >> 8);
            stored[2 * i + 1] = (uint8_t)samples[i];
        }
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            stored[i] = (uint8_t)samples[i];
    }
}

FOR_AVX2 static bool load_avx2(uint16_t *samples, const uint8_t *stored, size_t count,
                               uint32_t maxval)
{
    return load(samples, stored, count, maxval);
}

FOR_AVX2 static void store_avx2(uint8_t *stored, const uint16_t *samples, size_t count,
                                uint32_t maxval)
{
    store(stored, samples, count, maxval);
}

bool samples_load(uint16_t *samples, const uint8_t *stored, size_t count, const struct shape *shape)
{
    bool valid = machine_has_avx2() ? load_avx2(samples, stored, count, shape->maxval)
                                    : load(samples, stored, count, shape->maxval);

    return valid || fail("a sample is larger than the maxval, %u", shape->maxval);
}

size_t samples_store(uint8_t *stored, const uint16_t *samples, size_t count,
                     const struct shape *shape)
{
    if (machine_has_avx2())
        store_avx2(stored, samples, count, shape->maxval);
    else
        store(stored, samples, count, shape->maxval);
    return count * shape_sample_bytes(shape);
}

bool samples_read(struct reader *reader, uint16_t *samples, size_t count, const struct shape *shape,
                  const char *what)
{
    size_t size = shape_sample_bytes(shape);

    for (size_t run; count; samples += run, count -= run) {
        const uint8_t *stored = reader->ahead.bytes;
        uint8_t straddling[2];

        run = MIN(count, reader->ahead.size / size);
        if (run) {
            span_skip(&reader->ahead, run * size);
        } else {
            if (!reader_need(reader, straddling, size, what))
                return false;
            stored = straddling;
            run = 1;
        }
        if (!samples_load(samples, stored, run, shape))
            return false;
    }
    return true;
}

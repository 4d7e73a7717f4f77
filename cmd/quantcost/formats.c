/* Everything is a double here, which holds any input exactly. Adding and subtracting a large power
 * of two rounds to the nearest, ties to even, and needs no branch or library call. */
#include "formats.h"

#include <math.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

const struct format_facts formats[] = {
    [KEEP] = {.name = "keep"},
    [F32] = {"f32", .bits = 32},
    [F16] = {"f16", .bits = 16},
    [BF16] = {"bf16", .bits = 16},
    [F8_E4M3] = {"f8_e4m3", 8, BY_TENSOR, 4},
    [I8] = {"i8", 8, BY_TENSOR, 4},
    [I8_ROW] = {"i8-row", 8, BY_ROW, 4},
    [Q8_0] = {"q8_0", 8, BY_BLOCK, 2},
    [Q4_0] = {"q4_0", 4, BY_BLOCK, 2},
};

struct precision {
    unsigned mantissa_bits;
    double least_normal, largest;
};

static const struct precision precisions[] = {
    [F32] = {23, 0x1p-126, 0x1.fffffep127},
    [F16] = {10, 0x1p-14, 65504},
    [BF16] = {7, 0x1p-126, 0x1.fep127},
    [F8_E4M3] = {3, 0x1p-6, 448},
};

KERNEL_BODY uint64_t bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KERNEL_BODY double double_of(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A subnormal is first given the hidden bit, whose worth is then taken off. */
KERNEL_BODY float float_of_half(uint32_t half)
{
    uint32_t exponent = half & 0x7c00, small = -(uint32_t)(exponent == 0),
             special = -(uint32_t)(exponent == 0x7c00);
    float size = float_of_bits(((half & 0x7fff) << 13) + (112u << 23) + (special & 112u << 23) +
                               (small & 1u << 23));

    return copysignf(size - float_of_bits(small & 113u << 23), float_of_bits(half << 16));
}

KERNEL_BODY void widen(const struct float_type *type, const uint8_t *bytes, size_t count,
                       double *values)
{
    if (type->width == 8) {
        for (size_t i = 0; i < count; i++)
            values[i] = double_of(load_le(bytes + 8 * i, 8));
    } else if (type->width == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = float_of_bits(load_le32(bytes + 4 * i));
    } else if (type->exponent_bits == 8) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = float_of_bits((uint32_t)load_le16(bytes + 2 * i) << 16);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = float_of_half(load_le16(bytes + 2 * i));
    }
}

/* Magnitudes are in the order of their bits. */
KERNEL_BODY uint64_t largest_bits(size_t width, const uint8_t *bytes, size_t count)
{
    uint64_t most = 0;
    uint32_t most32 = 0;
    uint16_t most16 = 0;

    if (width == 2) {
#pragma omp simd reduction(max : most16)
        for (size_t i = 0; i < count; i++) {
            uint16_t bits = load_le16(bytes + 2 * i) & INT16_MAX;

            most16 = MAX(most16, bits);
        }
    } else if (width == 4) {
#pragma omp simd reduction(max : most32)
        for (size_t i = 0; i < count; i++) {
            uint32_t bits = load_le32(bytes + 4 * i) & INT32_MAX;

            most32 = MAX(most32, bits);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            most = MAX(most, load_le(bytes + 8 * i, 8) & INT64_MAX);
    }
    return most | most32 | most16;
}

FOR_AVX2 static uint64_t largest_bits_avx2(size_t width, const uint8_t *bytes, size_t count)
{
    return largest_bits(width, bytes, count);
}

double values_largest(const struct float_type *type, const uint8_t *bytes, size_t count)
{
    uint8_t stored[8];
    double largest;

    store_le(stored, 8,
             machine_has_avx2() ? largest_bits_avx2(type->width, bytes, count)
                                : largest_bits(type->width, bytes, count));
    widen(type, stored, 1, &largest);
    return largest;
}

/* A value that is too large stays so. */
KERNEL_BODY double round_float(double value, struct precision precision)
{
    double size = fabs(value), power = double_of(bits_of(size) & UINT64_C(0x7ff) << 52);

    power = power > precision.least_normal ? power : precision.least_normal;
    power = power < precision.largest ? power : 0x1p200;
    double shift = power * (double)(UINT64_C(1) << (52 - precision.mantissa_bits));
    size = size + shift - shift;
    return copysign(size, value);
}

KERNEL_BODY double round_steps(double value, double largest)
{
    return (value / largest * 127 + 0x1.8p52 - 0x1.8p52) / 127 * largest;
}

KERNEL_BODY void round_floats(const double *values, size_t count, struct precision precision,
                              double *rounded)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double nearest = round_float(values[i], precision);

        rounded[i] = fabs(nearest) <= precision.largest && fabs(values[i]) < 2 * precision.largest
                         ? nearest
                         : INFINITY;
    }
}

/* A scale of 0 would give NaN, where any other gives the zeros back. */
KERNEL_BODY double usable(double largest)
{
    return largest > 0 ? largest : 1;
}

KERNEL_BODY void round_scaled(const struct strip *strip, enum format format, const double *values,
                              double *rounded)
{
    double largest = usable(strip->largest);

    if (format == F8_E4M3) {
#pragma omp simd
        for (size_t i = 0; i < strip->count; i++)
            rounded[i] =
                round_float(values[i] / largest * 448, precisions[F8_E4M3]) / 448 * largest;
    } else if (format == I8) {
#pragma omp simd
        for (size_t i = 0; i < strip->count; i++)
            rounded[i] = round_steps(values[i], largest);
    } else {
#pragma omp simd
        for (size_t i = 0; i < strip->count; i++)
            rounded[i] = round_steps(values[i], usable(strip->in_row[i]));
    }
    if (strip->type->width == 8)
        return;
#pragma omp simd
    for (size_t i = 0; i < strip->count; i++)
        rounded[i] = (float)rounded[i];
}

/* As ggml's reference code, in single precision. The scale is stored as an f16. */
KERNEL_BODY void round_block(enum format format, const double *values, double *rounded)
{
    int32_t most = 0, first = QUANT_BLOCK;
    float own[QUANT_BLOCK];
    int32_t bits[QUANT_BLOCK];

#pragma omp simd
    for (int i = 0; i < QUANT_BLOCK; i++)
        own[i] = (float)values[i];
    memcpy(bits, own, sizeof bits);
#pragma omp simd reduction(max : most)
    for (int i = 0; i < QUANT_BLOCK; i++)
        most = MAX(most, bits[i] & INT32_MAX);
#pragma omp simd reduction(min : first)
    for (int32_t i = 0; i < QUANT_BLOCK; i++)
        first = MIN(first, (bits[i] & INT32_MAX) == most ? i : QUANT_BLOCK);
    float step = format == Q8_0 ? fabsf(own[first]) / 127 : (most ? own[first] : 0) / -8;
    double stored = fabsf(step) < 65520 ? round_float(step, precisions[F16]) : NAN;
    float inverse = stored != 0 && !isnan(stored) ? 1 / step : 0;

    if (isnan(stored))
        memset(own, 0, sizeof own);
    if (format == Q8_0) {
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK; i++) /* the largest float under a half makes it roundf */
            rounded[i] = (int32_t)(own[i] * inverse + copysignf(0x1.fffffep-2f, own[i])) * stored;
    } else {
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK; i++) {
            int32_t code = (int32_t)(own[i] * inverse + 8.5f);

            rounded[i] = (MIN(code, 15) - 8) * stored;
        }
    }
}

KERNEL_BODY void add_errors(const struct strip *strip, const double *values, const double *rounded,
                            struct errors *errors)
{
    double unit = strip->unit;
    uint64_t changed = 0;

#pragma omp simd reduction(| : changed)
    for (size_t i = 0; i < strip->count; i++) {
        double error = fabs(values[i] - rounded[i]), worst = errors->worst[i];

        errors->squares[i] += (error * unit) * (error * unit);
        errors->worst[i] = error > worst ? error : worst;
        changed |= bits_of(values[i]) ^ bits_of(rounded[i]);
    }
    errors->changed_bits |= changed;
}

/* A float format keeps infinities and NaNs, but not all of a NaN's payload. */
static void set_aside_specials(double *values, size_t count, struct errors errors[FORMATS])
{
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            continue;
        for (enum format format = F32; format <= BF16; format++)
            errors[format].changed_bits |= bits_of(values[i])
                                           << (12 + precisions[format].mantissa_bits);
        values[i] = 0;
    }
}

KERNEL_BODY void measure(const struct strip *strip, const bool wanted[FORMATS],
                         struct errors errors[FORMATS])
{
    double values[STRIP], rounded[STRIP], unit = strip->unit;

    widen(strip->type, strip->bytes, strip->count, values);
    if (!strip->finite)
        set_aside_specials(values, strip->count, errors);
#pragma omp simd
    for (size_t i = 0; i < strip->count; i++)
        errors[KEEP].squares[i] += (values[i] * unit) * (values[i] * unit);
    for (enum format format = F32; format < FORMATS; format++) {
        if (!wanted[format])
            continue;
        if (formats[format].scaling == UNSCALED)
            round_floats(values, strip->count, precisions[format], rounded);
        else if (formats[format].scaling != BY_BLOCK)
            round_scaled(strip, format, values, rounded);
        else
            for (size_t at = 0; at < strip->count; at += QUANT_BLOCK)
                round_block(format, values + at, rounded + at);
        add_errors(strip, values, rounded, &errors[format]);
    }
}

FOR_AVX2 static void measure_avx2(const struct strip *strip, const bool wanted[FORMATS],
                                  struct errors errors[FORMATS])
{
    measure(strip, wanted, errors);
}

void strip_measure(const struct strip *strip, const bool wanted[FORMATS],
                   struct errors errors[FORMATS])
{
    if (machine_has_avx2())
        measure_avx2(strip, wanted, errors);
    else
        measure(strip, wanted, errors);
}

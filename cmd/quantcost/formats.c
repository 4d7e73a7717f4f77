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

/* As if the exponent had no upper limit. */
KERNEL_BODY double round_float(double value, struct precision precision)
{
    double power = double_of(bits_of(value) & UINT64_C(0x7ff) << 52);

    power = power > precision.least_normal ? power : precision.least_normal;
    double shift = power * (double)(UINT64_C(3) << (51 - precision.mantissa_bits));
    return double_of(bits_of(value + shift - shift) | (bits_of(value) & UINT64_C(1) << 63));
}

KERNEL_BODY double round_steps(double value, double largest)
{
    return (value / largest * 127 + 0x1.8p52 - 0x1.8p52) * (1.0 / 127) * largest;
}

KERNEL_BODY void round_floats(const struct strip *strip, struct precision precision,
                              const double *values, double *rounded)
{
#pragma omp simd
    for (size_t i = 0; i < strip->count; i++)
        rounded[i] = round_float(values[i], precision);
    if (strip->nearby <= precision.largest)
        return;
    for (size_t i = 0; i < strip->count; i++)
        if (!(fabs(rounded[i]) <= precision.largest))
            rounded[i] = INFINITY;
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
                round_float(values[i] / largest * 448, precisions[F8_E4M3]) * (1.0 / 448) * largest;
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

/* The first value of the largest magnitude. As signed integers the bits of the largest positive
 * float are highest, and as unsigned ones those of the most negative. */
KERNEL_BODY float block_extreme(const float own[QUANT_BLOCK])
{
    uint32_t bits[QUANT_BLOCK], negative = UINT32_C(1) << 31;
    int32_t positive = 0;

    memcpy(bits, own, sizeof bits);
    for (int i = 0; i < QUANT_BLOCK; i++) {
        positive = MAX(positive, (int32_t)bits[i]);
        negative = MAX(negative, bits[i]);
    }
    int32_t depth = (int32_t)(negative & INT32_MAX);
    if (positive != depth)
        return float_of_bits(positive > depth ? (uint32_t)positive : negative);
    for (int i = 0; depth && i < QUANT_BLOCK; i++)
        if ((int32_t)(bits[i] & INT32_MAX) == depth)
            return own[i];
    return 0;
}

/* As ggml's reference code, in single precision. The scale is stored as an f16. */
KERNEL_BODY void round_block(enum format format, const double *values, double *rounded)
{
    float own[QUANT_BLOCK];

#pragma omp simd
    for (int i = 0; i < QUANT_BLOCK; i++)
        own[i] = (float)values[i];
    float extreme = block_extreme(own);
    float step = format == Q8_0 ? fabsf(extreme) / 127 : extreme / -8;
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
    if (!isfinite(strip->nearby))
        set_aside_specials(values, strip->count, errors);
#pragma omp simd
    for (size_t i = 0; i < strip->count; i++)
        errors[KEEP].squares[i] += (values[i] * unit) * (values[i] * unit);
    for (enum format format = F32; format < FORMATS; format++) {
        /* A value's own type changes nothing. */
        if (!wanted[format] ||
            (format <= BF16 && strcmp(formats[format].name, strip->type->name) == 0))
            continue;
        if (formats[format].scaling == UNSCALED)
            round_floats(strip, precisions[format], values, rounded);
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

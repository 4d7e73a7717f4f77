/* Errors are taken in doubles, which hold any input exactly. */
#include "formats.h"

#include <math.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

const struct format_facts formats[] = {
    [KEEP] = {.name = "keep"},
    [F32] = {.name = "f32", .bits = 32},
    [F16] = {.name = "f16", .bits = 16},
    [BF16] = {.name = "bf16", .bits = 16},
    [F8_E4M3] = {.name = "f8_e4m3", .bits = 8, .scaling = BY_TENSOR, .scale_bytes = 4},
    [I8] = {.name = "i8", .bits = 8, .scaling = BY_TENSOR, .scale_bytes = 4},
    [I8_ROW] = {.name = "i8-row", .bits = 8, .scaling = BY_ROW, .scale_bytes = 4},
    [Q8_0] = {.name = "q8_0", .bits = 8, .scaling = BY_BLOCK, .scale_bytes = QUANT_SCALE_BYTES},
    [Q4_0] = {.name = "q4_0", .bits = 4, .scaling = BY_BLOCK, .scale_bytes = QUANT_SCALE_BYTES},
};

static const struct float_type *const unscaled_types[] = {[F32] = &float_types[FLOAT_F32],
                                                          [F16] = &float_types[FLOAT_F16],
                                                          [BF16] = &float_types[FLOAT_BF16]};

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

KERNEL_BODY void widen(const struct float_type *type, const uint8_t *bytes, size_t count,
                       double *values)
{
    uint8_t singles[STRIP * sizeof(float)];

    if (type == unscaled_types[F16]) {
        convert_floats(type, bytes, count, unscaled_types[F32], singles);
        type = unscaled_types[F32];
        bytes = singles;
    }
    if (type->width == 8) {
        for (size_t i = 0; i < count; i++)
            values[i] = double_of(load_le(bytes + 8 * i, 8));
    } else if (type->width == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = float_of_bits(load_le32(bytes + 4 * i));
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = float_of_bits((uint32_t)load_le16(bytes + 2 * i) << 16);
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

/* To three bits of mantissa. Adding and subtracting a large power of two rounds to the nearest,
 * ties to even, and needs no branch or library call. */
KERNEL_BODY double round_e4m3(double value)
{
    const double least_normal = 0x1p-6;
    double power = double_of(bits_of(value) & UINT64_C(0x7ff) << 52);

    power = power > least_normal ? power : least_normal;
    double shift = power * 0x1.8p49;
    return double_of(bits_of(value + shift - shift) | (bits_of(value) & UINT64_C(1) << 63));
}

KERNEL_BODY double round_steps(double value, double largest)
{
    return (value / largest * 127 + 0x1.8p52 - 0x1.8p52) * (1.0 / 127) * largest;
}

/* A value that overflows comes back infinite. One that was not finite counts as 0. */
KERNEL_BODY void round_floats(const struct strip *strip, const struct float_type *type,
                              const double *values, double *rounded)
{
    uint8_t converted[STRIP * sizeof(float)];

    convert_floats(strip->type, strip->bytes, strip->count, type, converted);
    widen(type, converted, strip->count, rounded);
    for (size_t i = 0; !isfinite(strip->nearby) && i < strip->count; i++)
        if (values[i] == 0)
            rounded[i] = values[i];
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
            rounded[i] = round_e4m3(values[i] / largest * 448) * (1.0 / 448) * largest;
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

KERNEL_BODY void round_blocks(const struct strip *strip, unsigned bits, double *rounded)
{
    uint8_t blocks[STRIP / QUANT_BLOCK * (QUANT_BLOCK + QUANT_SCALE_BYTES)];
    float singles[STRIP];
    bool fits = convert_to_blocks(strip->type, strip->bytes, strip->count, bits, blocks);

    convert_from_blocks(bits, blocks, strip->count, singles);
#pragma omp simd
    for (size_t i = 0; i < strip->count; i++)
        rounded[i] = singles[i];
    if (!fits)
        rounded[0] = NAN;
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
        for (enum format format = F32; format <= BF16; format++) {
            const struct float_type *type = unscaled_types[format];
            size_t mantissa_bits = 8 * type->width - 1 - type->exponent_bits;

            errors[format].changed_bits |= bits_of(values[i]) << (12 + mantissa_bits);
        }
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
        if (!wanted[format] || (format <= BF16 && unscaled_types[format] == strip->type))
            continue;
        if (formats[format].scaling == UNSCALED)
            round_floats(strip, unscaled_types[format], values, rounded);
        else if (formats[format].scaling == BY_BLOCK)
            round_blocks(strip, formats[format].bits, rounded);
        else
            round_scaled(strip, format, values, rounded);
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

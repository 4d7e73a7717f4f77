/* The conversions against the definition of rounding, and the transposition against a plain one. */
#include <math.h>

#include "base/error.h"
#include "stats/convert.h"
#include "stats/transpose.h"
#include "unit.h"

enum { CODES = 1 << 16, GROUP = 48 };

static const struct float_type *const single = &float_types[FLOAT_F32];

static double value_of(const struct float_type *type, unsigned code)
{
    int mantissa = 15 - (int)type->exponent_bits, bias = (1 << (type->exponent_bits - 1)) - 1;
    int exponent = (int)(code >> mantissa), fraction = (int)code & ((1 << mantissa) - 1);

    return ldexp(fraction + (exponent ? 1 << mantissa : 0), MAX(exponent, 1) - bias - mantissa);
}

/* A whole group takes the vector kernel, and one value the plain one. */
static void expect(const struct float_type *from, double value, const struct float_type *to,
                   unsigned code, unsigned infinity)
{
    uint8_t values[GROUP * 8], converted[GROUP * 2];
    uint64_t bits;

    for (size_t i = 0; i < GROUP; i++) {
        memcpy(&bits, &value, sizeof bits);
        store_le(values + i * from->width, from->width,
                 from == single ? bits_of_float((float)value) : bits);
        value = -value;
    }
    for (size_t count = 1; count <= GROUP; count += GROUP - 1) {
        CHECK(convert_floats(from, values, count, to, converted) == (code != infinity));
        for (size_t i = 0; i < count; i++)
            CHECK(load_le16(converted + 2 * i) == (code | (i % 2) << 15));
    }
}

static void check_rounding(const struct float_type *type, unsigned infinity)
{
    const struct float_type *wide = float_type_named("f64");

    for (unsigned code = 0; code < infinity; code++) {
        double middle = (value_of(type, code) + value_of(type, code + 1)) / 2;

        expect(single, value_of(type, code), type, code, infinity);
        expect(single, nextafterf((float)middle, 0), type, code, infinity);
        expect(single, middle, type, code + code % 2, infinity);
        expect(single, nextafterf((float)middle, INFINITY), type, code + 1, infinity);
        if (code % 7 == 0) {
            expect(wide, nextafter(middle, 0), type, code, infinity);
            expect(wide, nextafter(middle, INFINITY), type, code + 1, infinity);
        }
    }
}

/* Every code comes back, a signalling NaN too, and a NaN that loses its payload is still one. */
static void check_widening(const struct float_type *type, unsigned infinity)
{
    static uint8_t codes[2 * CODES], singles[4 * CODES], back[2 * CODES];

    for (size_t code = 0; code < CODES; code++)
        store_le16(codes + 2 * code, (uint16_t)code);
    CHECK(convert_floats(type, codes, CODES, single, singles));
    for (size_t code = 0; code < infinity; code++)
        CHECK(float_of_bits(load_le32(singles + 4 * code)) == value_of(type, (unsigned)code));
    CHECK(convert_floats(single, singles, CODES, type, back));
    CHECK(memcmp(codes, back, sizeof back) == 0);
    store_le32(singles, FLOAT_INFINITY + 1);
    CHECK(convert_floats(single, singles, GROUP, type, back) && load_le16(back) > infinity);
}

static void check_transposition(size_t width)
{
    enum { MOST = 100, PITCH = MOST * 16 + 3 };
    static uint8_t from[MOST * PITCH], to[MOST * PITCH];
    struct matrix_view view = {
        .bytes = from, .rows = draw(MOST), .columns = draw(MOST), .width = width, .pitch = PITCH};

    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)draw(256);
    matrix_transpose(view, to, PITCH);
    for (size_t row = 0; row < view.rows; row++)
        for (size_t column = 0; column < view.columns; column++)
            CHECK(memcmp(to + column * PITCH + row * width, from + row * PITCH + column * width,
                         width) == 0);
}

int main(void)
{
    check_rounding(&float_types[FLOAT_F16], HALF_INFINITY);
    check_rounding(&float_types[FLOAT_BF16], BFLOAT_INFINITY);
    check_widening(&float_types[FLOAT_F16], HALF_INFINITY);
    check_widening(&float_types[FLOAT_BF16], BFLOAT_INFINITY);
    for (size_t i = 0; i < 50; i++)
        check_transposition((size_t)1 << i % 5);
    return 0;
}

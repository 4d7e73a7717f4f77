#include "wpk/types.h"

#include <string.h>

#include "base/dtype.h"
#include "base/error.h"

const struct number_type number_types[] = {
    {"1 byte", 1, .side = ""},
    {"2 bytes", 2, .side = "0"},
    {"4 bytes", 4, .side = "012"},
    {"8 bytes", 8, .side = "0123456"},
    {"i8", 1, .side = ""},
    {"u8", 1, .side = ""},
    {"f16", 2, 10, .side = "0"},
    {"bf16", 2, 7, .side = "0"},
    {"f32", 4, 23, .side = "012"},
    {"q4_0", 18, .side = "01"},
    {"q4_1", 20, .side = "0123"},
    {"q5_0", 22, .side = "01", .high_bits = HIGH_OF_Q5},
    {"q5_1", 24, .side = "0123", .high_bits = HIGH_OF_Q5},
    {"q8_0", 34, .side = "01"},
    {"q4_k", 144, .side = "0123444455556666"},
    {"q5_k", 176, .side = "0123444455556666", .high_bits = HIGH_OF_Q5_K},
    {"q6_k", 210, .side = "000000000000000012", .side_at = 192, .high_bits = HIGH_OF_Q6_K},
};

/* An iq4_nl block is laid out as one of q4_0. */
uint8_t number_type_of(const char *dtype)
{
    unsigned bits = dtype_bits(dtype);

    if (dtype && strcmp(dtype, "iq4_nl") == 0)
        dtype = "q4_0";
    for (size_t i = 0; dtype && i < TYPE_COUNT; i++)
        if (strcmp(number_types[i].name, dtype) == 0)
            return (uint8_t)i;
    return bits == 4 || bits == 8 ? 0 : bits == 16 ? 1 : bits == 32 ? 2 : bits == 64 ? 3 : UNTYPED;
}

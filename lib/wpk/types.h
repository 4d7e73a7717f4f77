/* The types of numbers that a .wpk file knows. Their order is part of the format. */
#ifndef WPK_TYPES_H
#define WPK_TYPES_H

#include <stddef.h>
#include <stdint.h>

enum { UNTYPED = 255, TYPE_COUNT = 17, LONGEST_RECORD = 274 };

/* How a block keeps the bits of its values that are above the low four. */
enum high_bits { NO_HIGH_BITS, HIGH_OF_Q5, HIGH_OF_Q5_K, HIGH_OF_Q6_K };

struct number_type {
    const char *name;
    size_t size;            /* of a value, or of a block of them */
    unsigned mantissa_bits; /* of a float */
    enum high_bits high_bits;

    /* The bytes of a block that are not values: a digit for the table of each, and their start. */
    const char *side;
    size_t side_at;
};

extern const struct number_type number_types[TYPE_COUNT];

/* The number of a dtype, which may be NULL, or UNTYPED. */
uint8_t number_type_of(const char *dtype);

#endif
